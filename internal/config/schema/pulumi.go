package schema

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/slipway/slipway/internal/config/spec"
)

// pulumiPackage is the name that the provider's resources have in their types too.
const pulumiPackage = "slipway"

// withoutHyphen renames the keys for which Pulumi would generate TypeScript that does not compile. Package plugin takes that back.
var withoutHyphen = map[string]string{"kube-vip": "kubeVip"}

// Pulumi is the schema of the Pulumi package, from which the components' SDKs are generated. The plugin adds its version.
func (m *Model) Pulumi() ([]byte, error) {
	types := pulumiTypes{model: m, byToken: map[string]pschema.ComplexTypeSpec{}}
	resources := map[string]pschema.ResourceSpec{typeToken("Cluster"): types.cluster(), typeToken("WorkerPool"): types.workerPool()}
	versioned := pschema.RawMessage(`{"respectSchemaVersion": true}`)
	data, err := json.MarshalIndent(pschema.PackageSpec{
		Name: pulumiPackage, DisplayName: "Slipway", Description: "Kubernetes clusters on vSphere.", License: "Apache-2.0",
		Keywords:  []string{"kubernetes", "vsphere", "kubeadm", "category/infrastructure", "kind/component"},
		Language:  map[string]pschema.RawMessage{"nodejs": versioned, "python": versioned, "csharp": versioned},
		Resources: resources, Types: types.byToken,
	}, "", " ")
	return append(data, '\n'), err
}

func typeToken(name string) string { return pulumiPackage + ":index:" + name }

// pulumiTypes collects the types that the components refer to.
type pulumiTypes struct {
	model   *Model
	byToken map[string]pschema.ComplexTypeSpec
}

func (p pulumiTypes) declare(name string, of pschema.ComplexTypeSpec) pschema.TypeSpec {
	p.byToken[typeToken(name)] = of
	return pschema.TypeSpec{Ref: "#/types/" + typeToken(name)}
}

func (p pulumiTypes) object(keys []key) pschema.ObjectTypeSpec {
	object := pschema.ObjectTypeSpec{Type: "object", Properties: map[string]pschema.PropertySpec{}}
	for _, k := range keys {
		name := cmp.Or(withoutHyphen[k.name], k.name)
		// An SDK wraps a secret property in one output. For a block, one unknown value would then hide all the others.
		object.Properties[name] = pschema.PropertySpec{TypeSpec: p.typeOf(k.of, k.plain), Description: k.meaning, Secret: k.secret && !k.plain}
		if k.required {
			object.Required = append(object.Required, name)
		}
	}
	slices.Sort(object.Required)
	return object
}

// typeOf is a string for all that a stack file writes as text, but for a choice.
func (p pulumiTypes) typeOf(t reflect.Type, plain bool) pschema.TypeSpec {
	of := pschema.TypeSpec{Type: "string"}
	_, isForm := forms[t]
	switch {
	case t == reflect.TypeFor[spec.Values]():
		of = mapOf(pschema.TypeSpec{Ref: "pulumi.json#/Any"})
	case t == reflect.TypeFor[int]():
		of.Type = "integer"
	case t == reflect.TypeFor[bool]():
		of.Type = "boolean"
	case isForm:
	case t.Kind() == reflect.Pointer:
		of = p.typeOf(t.Elem(), plain)
	case t.Kind() == reflect.Slice:
		of = listOf(p.typeOf(t.Elem(), plain))
	case t.Kind() == reflect.Map:
		of = mapOf(p.typeOf(t.Elem(), plain))
	case t.Kind() == reflect.Struct:
		of = p.block(p.model.block(t))
	default:
		of = p.choice(t)
	}
	of.Plain = plain
	return of
}

func (p pulumiTypes) block(b *block) pschema.TypeSpec {
	name := b.Name()
	// SDKs name a component's arguments as they name a type's.
	if b.Type == reflect.TypeFor[spec.WorkerPool]() {
		name = "ClusterWorkerPool"
	}
	return p.declare(name, pschema.ComplexTypeSpec{ObjectTypeSpec: p.object(b.allKeys())})
}

func (p pulumiTypes) choice(t reflect.Type) pschema.TypeSpec {
	enum := pschema.ComplexTypeSpec{ObjectTypeSpec: pschema.ObjectTypeSpec{Type: "string"}}
	for _, value := range p.model.choices(t) {
		enum.Enum = append(enum.Enum, pschema.EnumValueSpec{Value: value})
	}
	return p.declare(t.Name(), enum)
}

func listOf(item pschema.TypeSpec) pschema.TypeSpec {
	return pschema.TypeSpec{Type: "array", Items: &item}
}

func mapOf(value pschema.TypeSpec) pschema.TypeSpec {
	return pschema.TypeSpec{Type: "object", AdditionalProperties: &value}
}
