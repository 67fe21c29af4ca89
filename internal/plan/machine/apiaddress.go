package machine

import (
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// APIAddress is where a cluster's API is served. A balancer may choose its own name, so the spec cannot always say.
type APIAddress struct {
	// Host is for nodes, and PublicHost for the kubeconfig.
	Host       string `json:"host"`
	PublicHost string `json:"publicHost"`
	Port       int    `json:"port"`
	// Names are the others that lead there.
	Names []string `json:"names,omitempty"`
	// Authority is a digest of an external control plane's CA.
	Authority string `json:"authority,omitempty"`
}

// StatedAPIAddress returns the spec's own, unless it takes a balancer or a kubeconfig to know it.
func StatedAPIAddress(endpoint spec.Endpoint) (APIAddress, bool) {
	if endpoint.Traits().ChoosesAddress {
		return APIAddress{}, false
	}
	return APIAddress{Host: endpoint.Host, PublicHost: endpoint.Host, Port: endpoint.Port}, true
}

// ForNodes returns the endpoint as kubeadm is told it, with every name that its certificate needs.
func (f APIAddress) ForNodes(endpoint spec.Endpoint) spec.Endpoint {
	endpoint.Host, endpoint.Port = f.Host, f.Port
	for _, name := range append([]string{f.PublicHost}, f.Names...) {
		if name != f.Host && !slices.Contains(endpoint.ExtraNames, name) {
			endpoint.ExtraNames = append(slices.Clip(endpoint.ExtraNames), name)
		}
	}
	return endpoint
}

// ForSlipway returns the endpoint as Slipway itself reaches it.
func (f APIAddress) ForSlipway(endpoint spec.Endpoint) spec.Endpoint {
	endpoint.Host, endpoint.Port = f.PublicHost, f.Port
	if endpoint.Effects().DeploysFromInside {
		endpoint.Host = f.Host
	}
	return endpoint
}

// PublicURL is the kubeconfig's server.
func (f APIAddress) PublicURL() string { return spec.Endpoint{Host: f.PublicHost, Port: f.Port}.URL() }

// RecordedAPIAddress returns the one that the cluster's machines were given. A control plane's counts first,
// since after a restore workers may remember another.
func RecordedAPIAddress(vms []VM) (apiAddress APIAddress, found bool) {
	for _, vm := range vms {
		if vm.Status.APIAddress == nil {
			continue
		}
		apiAddress, found = *vm.Status.APIAddress, true
		if vm.Name.IsControlPlane() && vm.HasJoined() {
			break
		}
	}
	return apiAddress, found
}
