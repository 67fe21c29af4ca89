package components

import (
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/config/spec"
)

// hideSettings turns the JSON of a block of settings into inputs. Those that are declared secret become Pulumi secrets,
// and no more than those, so that a preview still shows the rest.
func hideSettings(value any, of reflect.Type) pulumi.Input {
	switch value := value.(type) {
	case []any:
		list := pulumi.Array{}
		for _, entry := range value {
			list = append(list, hideSettings(entry, of.Elem()))
		}
		return list
	case map[string]any:
		fields := pulumi.Map{}
		for key, field := range value {
			if inner, secret := spec.Declaration(of, key); secret {
				fields[key] = pulumi.ToSecret(field)
			} else {
				fields[key] = hideSettings(field, inner)
			}
		}
		return fields
	}
	return pulumi.Any(value)
}

// hideObject makes a secret of all of a manifest's object but what names its resource.
func hideObject(object unstructured.Unstructured) pulumi.Map {
	inputs := hideBut(object.Object, "apiVersion", "kind")
	if metadata, ok := object.Object["metadata"].(map[string]any); ok {
		inputs["metadata"] = hideBut(metadata, "name", "namespace")
	}
	return inputs
}

func hideBut(fields map[string]any, shown ...string) pulumi.Map {
	inputs := pulumi.Map{}
	for key, value := range fields {
		inputs[key] = pulumi.ToSecret(value)
		if value == nil || slices.Contains(shown, key) {
			inputs[key] = pulumi.Any(value)
		}
	}
	return inputs
}

// hiddenOutputs is for a provider. Its outputs repeat its inputs as they were at its last change, when one that is
// secret today may not have been.
func hiddenOutputs(names ...string) pulumi.ResourceOption {
	return pulumi.AdditionalSecretOutputs(names)
}
