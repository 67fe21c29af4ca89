package spec

import (
	"reflect"
	"slices"
	"strings"
)

const (
	// Unknown stands in for a setting that comes from another resource, and that a preview does not know yet. It is the
	// text by which Pulumi's protocol marks an unknown value, so any resource that is given it shows one.
	Unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	// UnknownText takes its place on the way to the planner and back, where one unknown value would hide the whole plan.
	UnknownText = "(not known yet)"
)

// LoadPartly is Load for text in which Unknown has replaced some values. No rule that reads one of them is applied.
func LoadPartly(data []byte) (Cluster, Problems) {
	d := decoder{checker: newChecker(), placeholder: Unknown}
	c := d.load(data)
	return c, d.problems
}

// standIn keeps a placeholder wherever the type can hold one, so that the setting still counts as stated.
func standIn(target reflect.Value, placeholder string) {
	switch of := target.Type(); {
	case of.Kind() == reflect.String:
		target.SetString(placeholder)
	case placeholder != Unknown:
	case of == reflect.TypeFor[Values]():
		target.Set(reflect.ValueOf(Values{UnknownText: Unknown}))
	case isText(of):
		target.Set(reflect.Append(target, reflect.ValueOf(Unknown).Convert(of.Elem())))
	}
}

// isText is true for a list of texts too, and for values that Slipway only passes on.
func isText(of reflect.Type) bool {
	if of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	return of.Kind() == reflect.String || of == reflect.TypeFor[Values]()
}

// IsPlain reads the one declaration that keeps a setting from being a Pulumi input, because it decides which resources
// exist or what they are called. Blocks, switches, choices and subnets do so by their type, and others by the tag plain.
func IsPlain(field reflect.StructField) bool {
	return field.Tag.Get("plain") == "true" || isPlainType(field.Type)
}

func isPlainType(of reflect.Type) bool {
	if isBlock(of) {
		return true
	}
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	isChoice := of.Kind() == reflect.String && of != reflect.TypeFor[string]() && of != reflect.TypeFor[Text]()
	return isChoice || of.Kind() == reflect.Bool || of == reflect.TypeFor[Prefix]()
}

// settingAt follows a field's path to its end, or into free-form values. The type is nil if there is no such setting.
func settingAt(field string) (of reflect.Type, plain bool) {
	of = reflect.TypeFor[Cluster]()
	for rest := field; rest != "" && of != nil && of != reflect.TypeFor[Values](); {
		var key string
		key, rest = nextKey(rest)
		declared, isField := fieldOf(of, key)
		if isField && declared.Tag.Get("plain") == "true" {
			return declared.Type, true
		}
		of, _ = Declaration(of, key)
	}
	return of, of != nil && isPlainType(of)
}

// CheckUnknown refuses those of the fields that a preview cannot do without.
func CheckUnknown(fields []string) (problems Problems) {
	for _, field := range fields {
		if _, plain := settingAt(field); plain {
			problems.Add(field, "is not known in this preview, and decides which resources exist",
				"give it a plain value, or first create the resource that it comes from with `pulumi up --target`")
		}
	}
	return problems
}

// CanPlanWithout tells whether machines can be named and addressed while a setting is unknown. Texts can wait; numbers,
// sizes, versions and addresses cannot.
func CanPlanWithout(field string) bool {
	of, _ := settingAt(field)
	return of != nil && isText(of)
}

// CheckSecretInputs refuses those of the fields that were given a secret, and cannot keep it one.
func CheckSecretInputs(c Cluster, fields []string) Problems {
	problems := CheckEncrypted(c, fields)
	for i, p := range problems {
		problems[i].Message = strings.Replace(p.Message, "is encrypted", "is given a secret", 1)
		problems[i].Remedy = "if the value is no secret, pass it through Pulumi's unsecret function"
	}
	return problems
}

// Overlaps tells whether one of two fields is, or is inside, the other.
func Overlaps(a, b string) bool {
	return slices.Contains(lineage(a), b) || slices.Contains(lineage(b), a)
}
