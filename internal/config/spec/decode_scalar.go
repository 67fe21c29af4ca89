package spec

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// decodeScalar reads a single value into the pointer, and reports false if it points to something else.
// `pulumi config set --path` guesses types, so a number may arrive as a string and a string as a number.
func decodeScalar(raw json.RawMessage, pointer any, f *family) (handled bool, err error) {
	switch into := pointer.(type) {
	case *string:
		err = unquotedDecimal(raw, "put it in quotes")
		if err == nil {
			err = read(raw, into, parseText)
		}
	case *Text:
		err = readText(raw, into)
	case *Format:
		err = read(raw, into, choice(formats))
	case *CloudMode:
		err = read(raw, into, choice(cloudModes))
	case *IPFamily:
		err = read(raw, into, choice(ipFamilies))
	case *Side:
		err = read(raw, into, choice(sides))
	case *bool:
		err = read(raw, into, parseBool)
	case **int:
		err = read(raw, into, func(text string) (*int, error) { n, err := parseInt(text); return &n, err })
	case *int:
		err = read(raw, into, nonZero(parseInt))
	case *Size:
		err = read(raw, into, nonZero(ParseSize))
	case **Duration:
		err = read(raw, into, func(text string) (*Duration, error) { d, err := ParseDuration(text); return &d, err })
	case *Duration:
		err = read(raw, into, nonZero(ParseDuration))
	case *Version:
		err = unquotedDecimal(raw, "write all three numbers, such as v1.36.8")
		if err == nil {
			err = read(raw, into, nonZero(ParseVersion))
		}
	case *Address:
		err = read(raw, into, f.parseAddress)
	case *Prefix:
		err = read(raw, into, f.parsePrefix)
	case *Range:
		err = read(raw, into, f.parseRange)
	case *EndpointType:
		err = read(raw, into, choice(EndpointTypes()))
	case *CNIType:
		err = read(raw, into, choice(cniTypes))
	case *Delivery:
		err = read(raw, into, choice(deliveries))
	default:
		return false, nil
	}
	return true, err
}

func read[T any](raw json.RawMessage, into *T, parse func(string) (T, error)) error {
	switch raw[0] {
	case '[':
		return wrongKind(raw, "a single value", "keep one value, and write it after the colon with no dash or brackets")
	case '{':
		return wrongKind(raw, "a single value", "write one value after the colon, in quotes if it holds `: `")
	}
	text, ok := stringOf(raw)
	if !ok {
		text = string(raw)
	}
	value, err := parse(text)
	if err == nil {
		*into = value
	}
	return err
}

// readText takes a string as it stands. Its errors never show the value.
func readText(raw json.RawMessage, into *Text) error {
	switch raw[0] {
	case '[':
		return wrongKind(raw, "text", "write it as one text, such as a command with spaces between its words; quote the brackets only if they are part of it, as in \"[ -e file ]\"")
	case '{':
		return wrongKind(raw, "text", "put it in quotes, or indent it under |; YAML takes apart unquoted text that holds `: ` or starts with {")
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	if _, err := parseText(text); err != nil || unquotedDecimal(raw, "") != nil {
		return mistake("is an unquoted decimal or date, whose spelling YAML loses", "put it in quotes")
	}
	*into = Text(text)
	return nil
}

// nonZero refuses a stated zero where zero means "left out", since it would silently become the default.
func nonZero[T comparable](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		var zero T
		value, err := parse(text)
		if err == nil && value == zero {
			err = mistake("cannot be zero", "use a value above zero")
		}
		return value, err
	}
}

// unquotedDecimal refuses a number with a fraction in place of text. YAML has already dropped its trailing zeros.
func unquotedDecimal(raw json.RawMessage, remedy string) error {
	text := string(raw)
	if !isNumber(raw) || !strings.Contains(text, ".") {
		return nil
	}
	return mistake("is an unquoted number, so it is ambiguous: YAML reads both "+text+" and "+text+"0 as "+text, remedy)
}

// parseText refuses what Pulumi makes of an unquoted date.
func parseText(text string) (string, error) {
	if _, err := time.Parse("2006-01-02 15:04:05 -0700 MST", text); err == nil {
		return "", mistake("is an unquoted date, which Pulumi turns into "+quote(text), "put it in quotes")
	}
	return text, nil
}

func parseInt(text string) (int, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) {
		return 0, mistake(quote(text)+" is not a whole number", "write digits only, such as 3")
	}
	if math.Abs(n) > math.MaxInt32 {
		return 0, mistake(quote(text)+" is out of range", "use a smaller number")
	}
	return int(n), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, mistake(quote(text)+" is neither true nor false", "write true or false")
}

var (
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
