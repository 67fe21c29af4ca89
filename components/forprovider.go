package components

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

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
	fields, err := fieldsToPlanner(shared)
	return hideSettings(fields, reflect.TypeFor[Spec]()).(pulumi.Map), err
}
