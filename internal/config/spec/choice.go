package spec

import (
	"slices"
	"strings"
)

var (
	endpointTypes = []EndpointType{
		EndpointKubeVIP, EndpointKeepalived, EndpointHAProxy, EndpointAWS, EndpointF5, EndpointExternal, EndpointCustom, EndpointDisabled,
	}
	ipFamilies   = []IPFamily{FamilyIPv4, FamilyIPv6}
	sides        = []Side{SideInternal, SideExternal}
	cniTypes     = []CNIType{CNICilium, CNICalico, CNIFlannel, CNIChart, CNINone}
	formats      = []Format{CloudInit, Ignition}
	deliveries   = []Delivery{DeliverySealed, DeliveryPlain}
	taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
)

// canonical returns the choice that text spells, whatever its case and separators, or else text itself.
func canonical[T ~string](text string, choices []T) T {
	for _, c := range choices {
		if fold(string(c)) == fold(text) {
			return c
		}
	}
	return T(text)
}

// choice parses one of the choices. It leaves an unknown one for validation to refuse.
func choice[T ~string](choices []T) func(string) (T, error) {
	return func(text string) (T, error) { return canonical(text, choices), nil }
}

func checkChoice[T ~string](k *checker, field string, value T, choices []T) {
	if slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	message, remedy := quote(string(value))+" is not a choice", "use one of "+strings.Join(names, ", ")
	if value == "" {
		message = "is required"
	}
	if near := Nearest(string(value), names); len(near) > 0 {
		remedy = "did you mean " + near[0] + "? The choices are " + strings.Join(names, ", ")
	}
	k.fail(field, message, remedy)
}

// variant checks that a union's block is present only with the type of its name.
func (k *checker) variant(union, chosen, block string, present bool) {
	if present && block != chosen && k.sound(union+".type") {
		k.fail(child(union, block), "does not apply, because "+union+".type is "+chosen, "remove the block, or set "+union+".type to "+block)
	}
}
