package machine

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// Neighbours says which of the addresses in a cluster's settings others use. A holder is a phrase for messages,
// such as "the VM shop-cp-0-g1 of the cluster shop".
type Neighbours struct {
	// Held has the holder of each address that is in use on the cluster's own port groups.
	Held map[netip.Addr]string
	// PossiblyHeld are those that are in use on another port group, which may or may not be the same layer 2 network,
	// and those that another cluster reserves for its next roll.
	PossiblyHeld map[netip.Addr]bool
	// Endpoint is the holder of the virtual address, or of a balancer's address and port.
	Endpoint string
	// PoweredOffCluster names one that draws from the same addresses, and whose marks do not say which
	// endpoint it will take when it starts.
	PoweredOffCluster string
}

// DescribeHolders lists the first few of the addresses that pass a test, each with its holder. It is empty if none does.
func DescribeHolders(held map[netip.Addr]string, want func(netip.Addr) bool) string {
	const most = 5
	var texts []string
	for _, address := range slices.SortedFunc(maps.Keys(held), netip.Addr.Compare) {
		if want(address) {
			texts = append(texts, fmt.Sprintf("%s (%s)", address, held[address]))
		}
	}
	return ListSome(texts, most)
}

// Addresses lists a machine's static addresses.
func (m Mark) Addresses() []netip.Addr { return StaticAddresses(m.Address, m.Others) }

// StaticAddresses lists a machine's first address, unless that comes from DHCP, and then the others.
func StaticAddresses(first netip.Addr, others map[string]netip.Addr) []netip.Addr {
	rest := slices.SortedFunc(maps.Values(others), netip.Addr.Compare)
	if !first.IsValid() {
		return rest
	}
	return append([]netip.Addr{first}, rest...)
}

// HasVirtualAddress tells whether a cluster's own machines answer for the endpoint's address, so that nothing else may.
func HasVirtualAddress(endpoint spec.Endpoint) bool {
	return endpoint.IsVirtual() || endpoint.Traits().OnBalancerVMs
}

// EndpointHeld is the refusal to start a cluster on an endpoint that something else uses.
func EndpointHeld(cluster spec.Cluster, holder string) spec.Problem {
	problem := spec.Problem{
		Field:   "endpoint.host",
		Message: cluster.Endpoint.Host + " is held by " + holder,
		Remedy:  "give this cluster a free address",
	}
	if !HasVirtualAddress(cluster.Endpoint) {
		problem.Message = cluster.Endpoint.HostPort() + " is held by " + holder
		problem.Remedy = "give this cluster a host or a port of its own"
	}
	if cluster.Restore != nil {
		problem.Remedy = "take it away from that holder, since a restored cluster keeps its endpoint"
	}
	return problem
}
