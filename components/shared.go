package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/wire"
)

// secretKeys hold every value of the type Text that the provider is given.
var secretKeys = []string{"files", "preKubeadmCommands", "postKubeadmCommands", "args", "password", "ca", "proxy"}

// forProvider is the spec without what the provider has no use for, and with its secrets marked.
func (f *Foundation) forProvider() (pulumi.Map, error) {
	shared := f.Spec
	shared.CNI, shared.IAM, shared.Addons = CNI{Type: shared.CNI.Type}, nil, nil
	shared.Bootstrap.ConcurrentClones = 0
	shared.CloudProvider = CloudProvider{Mode: shared.CloudProvider.Mode}
	if shared.CSI != nil {
		shared.CSI = &CSI{}
	}
	if f.Spec.IAM != nil {
		shared.ServiceAccounts.Issuer = f.ServiceAccountIssuer
	}
	if external := shared.ControlPlane.External; external != nil {
		shared.ControlPlane.External = &External{Timeout: external.Timeout}
	}
	fields, err := wire.Convert[map[string]any](shared)
	return hideSecrets(fields), err
}

func hideSecrets(fields map[string]any) pulumi.Map {
	hidden := pulumi.ToMap(fields)
	for key, value := range fields {
		if slices.Contains(secretKeys, key) {
			hidden[key] = pulumi.ToSecret(value)
		} else if inner, ok := value.(map[string]any); ok {
			hidden[key] = hideSecrets(inner)
		}
	}
	return hidden
}
