package schema

import (
	"reflect"

	"github.com/slipway/slipway/internal/config/spec"
)

// form is how a single value is written.
type form struct {
	name string
	// types are JSON's. The pattern applies to text, and lets empty text, which counts as left out, pass.
	types   []string
	pattern string
	example string
}

var (
	onlyText = []string{"string"}
	text     = form{name: "text", types: []string{"string", "integer", "boolean"}}
)

var forms = map[reflect.Type]form{
	reflect.TypeFor[string]():    text,
	reflect.TypeFor[spec.Text](): text,
	reflect.TypeFor[int]():       {name: "number", types: []string{"integer", "string"}, pattern: `^\d*$`},
	reflect.TypeFor[bool]():      {name: "boolean", types: []string{"boolean", "string"}, pattern: `^(true|false|yes|no|on|off)?$`},

	reflect.TypeFor[spec.Size]():     {"size", onlyText, `^(\d+(\.\d+)? *[MGTmgt][Ii]?[Bb]?)?$`, "8Gi"},
	reflect.TypeFor[spec.Duration](): {"time", onlyText, `^(\d+(\.\d+)? *[dhms][a-z]* *)*$`, "15m"},
	reflect.TypeFor[spec.Version]():  {"version", onlyText, `^([Vv]?\d+\.\d+\.\d+(\+[0-9A-Za-z.-]+)?)?$`, "v1.36.8"},
	reflect.TypeFor[spec.Address]():  {"address", onlyText, `^[0-9A-Fa-f.:]*$`, "10.20.0.1"},
	reflect.TypeFor[spec.Prefix]():   {"CIDR", onlyText, `^([0-9A-Fa-f.:]+/\d+)?$`, "10.20.0.0/24"},
	reflect.TypeFor[spec.Range]():    {"range", onlyText, `^([0-9A-Fa-f.:]+(/\d+| *- *[0-9A-Fa-f.:]+)?)?$`, "10.20.0.20-10.20.0.49"},
	reflect.TypeFor[spec.Values]():   {name: "mapping", types: []string{"object"}},
}

// shortForms are for the blocks that can also be written as text.
var shortForms = map[reflect.Type]string{
	reflect.TypeFor[spec.Taint](): `^[^:]+:[A-Za-z-]+$`,
}
