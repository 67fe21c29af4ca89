package schema

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/policy"
)

// node is a schema of draft 7, which is the one that editors know best.
type node struct {
	Schema      string   `json:"$schema,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
	Types       []string `json:"type,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Examples    []string `json:"examples,omitempty"`
	Items       *node    `json:"items,omitempty"`
	AllOf       []node   `json:"allOf,omitempty"`
	AnyOf       []node   `json:"anyOf,omitempty"`
	Not         *node    `json:"not,omitempty"`
	If          *node    `json:"if,omitempty"`
	Else        *node    `json:"else,omitempty"`

	Required   []string        `json:"required,omitempty"`
	Properties map[string]node `json:"properties,omitempty"`
	// Patterns describe keys by a regular expression.
	Patterns map[string]node `json:"patternProperties,omitempty"`
	// Additional is false wherever it is set.
	Additional  *bool           `json:"additionalProperties,omitempty"`
	Names       *node           `json:"propertyNames,omitempty"`
	Definitions map[string]node `json:"definitions,omitempty"`
}

const (
	draft = "http://json-schema.org/draft-07/schema#"
	// wholeCluster is the definition that also asks for the required keys, unless a base file may have them.
	wholeCluster = "wholeCluster"
)

func ref(name string) node { return node{Ref: "#/definitions/" + name} }

// described wraps a reference, beside which draft 7 ignores everything.
func (n node) described(text string) node {
	if n.Ref != "" {
		n = node{AllOf: []node{n}}
	}
	n.Description = text
	return n
}

// JSON is the schema of a whole stack file.
func (m *Model) JSON() ([]byte, error) {
	definitions := map[string]node{"encrypted": {
		Description: "What `pulumi config set --secret` writes.",
		Types:       []string{"object"}, Required: []string{"secure"}, Properties: map[string]node{"secure": {Types: onlyText}}, Additional: new(false),
	}}
	for _, f := range forms {
		plain := node{Types: slices.Concat(f.types, []string{"null"}), Pattern: f.pattern}
		if f.example != "" {
			plain.Examples = []string{f.example}
		}
		definitions[f.name] = plain
	}
	for b := range m.paths() {
		definitions[b.Name()] = m.object(b)
	}
	for _, k := range fileKeys {
		definitions[m.blocks[0].Name()].Properties[k.name] = m.value(k.of, false).described(k.meaning)
	}
	definitions[wholeCluster] = node{
		AllOf: []node{ref(m.blocks[0].Name())},
		If:    &node{Required: []string{spec.ExtendsKey}}, Else: new(m.requirements(m.blocks[0])),
	}
	data, err := json.MarshalIndent(node{
		Schema: draft, Title: "A Slipway stack file", Types: []string{"object"},
		Properties: map[string]node{
			"config": m.config(), "environment": {}, "secretsprovider": {Types: onlyText}, "encryptedkey": {Types: onlyText}, "encryptionsalt": {Types: onlyText},
		},
		Additional: new(false), Definitions: definitions,
	}, "", " ")
	return append(data, '\n'), err
}

// BaseJSON is the schema of a file that a stack extends. It refers to the stack file's, by a path from its own.
func (m *Model) BaseJSON(stackSchema string) ([]byte, error) {
	settings := node{Ref: stackSchema + ref(m.blocks[0].Name()).Ref}
	data, err := json.MarshalIndent(node{Schema: draft, Title: "Settings that Slipway's stacks share", AllOf: []node{settings}}, "", " ")
	return append(data, '\n'), err
}

// requirements has the required keys of a block and of the blocks in it. It leaves lists to plainValue, since no
// entry of one is merged with a base file's.
func (m *Model) requirements(b *block) node {
	n := node{Properties: map[string]node{}}
	for _, k := range b.allKeys() {
		if k.required {
			n.Required = append(n.Required, k.name)
		}
		inner := m.block(innermost(k.of))
		if inner == nil || k.of.Kind() == reflect.Slice {
			continue
		}
		required := m.requirements(inner)
		if len(required.Required)+len(required.Properties) == 0 {
			continue
		}
		if k.of.Kind() == reflect.Map {
			required = node{Patterns: map[string]node{".*": required}}
		}
		// An encrypted block is a mapping too.
		n.Properties[k.name] = node{If: &node{Required: []string{"secure"}}, Else: &required}
	}
	return n
}

// config leaves the keys of other namespaces alone, as the program does.
func (m *Model) config() node {
	cluster := ref(wholeCluster).described("The cluster.")
	known := []string{stackfile.ClusterKey, policy.ProductionKey}
	return node{
		Types: []string{"object"},
		Properties: map[string]node{
			stackfile.ClusterKey: cluster, "cluster": cluster,
			policy.ProductionKey: ref("boolean").described("Whether the policy pack's rules are mandatory."),
		},
		Names: &node{AnyOf: []node{{Enum: append(known, stackfile.VSphereKeys()...)}, {Not: &node{Pattern: "^(slipway|vsphere|policy):"}}}},
	}
}

func (m *Model) object(b *block) node {
	n := node{Types: []string{"object", "null"}, Properties: map[string]node{}, Additional: new(false)}
	for _, k := range b.allKeys() {
		value := m.value(k.of, k.secret || m.isSecret(b))
		if slices.ContainsFunc(b.keys, func(other key) bool { return other.name == k.name+spec.PercentSuffix }) {
			value = node{AnyOf: []node{value, {Types: onlyText, Pattern: `^\d+ *%$`}}}
		}
		n.Properties[k.name] = value.described(k.meaning)
	}
	n.Pattern = shortForms[b.Type]
	if n.Pattern != "" {
		n.Types = append(n.Types, "string")
	}
	return n
}

// value takes an encrypted one only for a secret setting.
func (m *Model) value(t reflect.Type, secret bool) node {
	if secret {
		return node{AnyOf: []node{m.plainValue(t, secret), ref("encrypted")}}
	}
	return m.plainValue(t, secret)
}

func (m *Model) plainValue(t reflect.Type, secret bool) node {
	if f, ok := forms[t]; ok {
		return ref(f.name)
	}
	switch t.Kind() {
	case reflect.String:
		return node{AnyOf: []node{{Enum: m.choices(t)}, {Types: []string{"null"}}}}
	case reflect.Pointer:
		return m.plainValue(t.Elem(), secret)
	case reflect.Slice:
		item := m.value(t.Elem(), secret)
		if entry := m.block(t.Elem()); entry != nil {
			item = node{AllOf: []node{item, m.requirements(entry)}}
		}
		return node{AnyOf: []node{{Types: []string{"array"}, Items: &item}, item}}
	case reflect.Map:
		// A flag's value can be a list.
		if t == reflect.TypeOf(spec.Program{}.Args) {
			return node{Types: []string{"object", "null"}, Patterns: map[string]node{".*": m.value(reflect.SliceOf(t.Elem()), secret)}}
		}
		return node{Types: []string{"object", "null"}, Patterns: map[string]node{".*": m.value(t.Elem(), secret)}}
	}
	return ref(t.Name())
}
