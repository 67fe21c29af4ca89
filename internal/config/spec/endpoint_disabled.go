package spec

type disabledRules struct{ noSettings }

func (disabledRules) traits() EndpointTraits {
	return EndpointTraits{Type: EndpointDisabled, Hosted: true, ChoosesAddress: true}
}

// HostedEndpoint is that of an external control plane, whose address is in its kubeconfig.
func HostedEndpoint() Endpoint { return Endpoint{Type: EndpointDisabled} }
