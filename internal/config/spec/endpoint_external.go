package spec

type externalRules struct{ noSettings }

func (externalRules) traits() EndpointTraits {
	return EndpointTraits{Type: EndpointExternal, UsersOwn: true, hostRemedy: "give your balancer's address or DNS name"}
}

// DirectEndpoint is an address that Slipway only talks to, such as one API server's.
func DirectEndpoint(host string, port int) Endpoint {
	return Endpoint{Type: EndpointExternal, Host: host, Port: port}
}
