package plugin

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec"
)

// stackKeys has the stack file's key for each input that the schema spells otherwise.
var stackKeys = map[string]string{"endpoint.kubeVip": "kube-vip"}

// reader turns a request's inputs into the components' arguments, and collects the mistakes in their form.
type reader struct{ problems spec.Problems }

// origin is what a value inherits from the blocks and lists around it.
type origin struct{ secret, fromResource bool }

func (o origin) with(value property.Value) origin {
	return origin{secret: o.secret || value.Secret(), fromResource: o.fromResource || len(value.Dependencies()) > 0}
}

// document keeps blocks and lists as they are. Each single value in them that is unknown, secret or from another resource
// becomes an output of its own, so that a preview can read those beside it.
func (r *reader) document(field string, block property.Map, from origin) components.Values {
	document := components.Values{}
	for key, value := range block.AllStable {
		key = cmp.Or(stackKeys[spec.ChildField(field, key)], key)
		document[key] = r.value(spec.ChildField(field, key), value, from)
	}
	return document
}

func (r *reader) value(field string, value property.Value, from origin) any {
	from = from.with(value)
	var leaf any
	switch {
	case value.IsNull():
		return nil
	case value.IsMap():
		return r.document(field, value.AsMap(), from)
	case value.IsArray():
		list := make([]any, value.AsArray().Len())
		for i, item := range value.AsArray().All {
			list[i] = r.value(spec.ItemField(field, i), item, from)
		}
		return list
	case value.IsComputed():
		leaf = pulumi.UnsafeUnknownOutput(nil)
	case value.IsString():
		leaf = value.AsString()
	case value.IsNumber():
		leaf = value.AsNumber()
	case value.IsBool():
		leaf = value.AsBool()
	default:
		r.problems.Add(field, "is a resource, an asset or an archive", "give one of the resource's outputs, or the file's text")
		return nil
	}
	switch {
	case from.secret:
		return pulumi.ToSecret(leaf)
	case from.fromResource:
		return pulumi.ToOutput(leaf)
	}
	return leaf
}

// name reads a text that resources are named by. It is empty if the key is left out.
func (r *reader) name(given property.Map, key string) string {
	switch value := given.Get(key); {
	case value.IsNull():
	case value.IsComputed() || value.Secret():
		r.problems.Add(key, "is a secret or is not known yet, and VMs are named by it", "give it a plain value")
	case !value.IsString():
		r.problems.Add(key, "is not text", "put it in quotes")
	default:
		return value.AsString()
	}
	return ""
}

// secretText reads a required key. An update that goes on after a failure leaves out the failed resource's outputs.
func (r *reader) secretText(given property.Map, key string) pulumi.StringInput {
	switch value := given.Get(key); {
	case value.IsNull():
		r.problems.Add(key, "has no value", "give one, or fix the resource that it comes from")
	case value.IsComputed():
		return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
	case !value.IsString():
		r.problems.Add(key, "is not text", "give the file's content as one string")
	default:
		return pulumi.ToSecret(value.AsString()).(pulumi.StringOutput)
	}
	return nil
}

// block is empty if the key is left out.
func (r *reader) block(given property.Map, key string) components.Values {
	switch value := given.Get(key); {
	case value.IsNull():
	case value.IsComputed():
		r.problems.Add(key, "is not known yet as a whole", "write the block out, and take single values in it from other resources")
	case !value.IsMap():
		r.problems.Add(key, "is not a mapping", "give its settings as keys and values")
	default:
		return r.document(key, value.AsMap(), origin{}.with(value))
	}
	return nil
}
