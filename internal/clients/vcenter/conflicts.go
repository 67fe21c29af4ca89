package vcenter

import (
	"fmt"
	"net/netip"

	"github.com/slipway/slipway/internal/plan/machine"
)

// warnOfNeighbours reports what does not stop an update: address conflicts that already exist, and addresses that the plan skips.
func (p *preflight) warnOfNeighbours() {
	others := p.InventoryScan.Neighbours
	own := map[netip.Addr]bool{}
	runs := false
	for _, vmRef := range p.VMRefs {
		if vmRef.Mark.ClusterID != p.ID || p.ID == "" {
			continue
		}
		runs = runs || vmRef.Name.IsControlPlane()
		for _, address := range vmRef.Mark.Addresses() {
			own[address] = true
			if others.Held[address] != "" {
				p.warn(fmt.Sprintf("replace: %s shares %s with %s; take it from that VM, or name the machine here to give it another",
					vmRef.Name, address, others.Held[address]))
			}
		}
	}
	if runs && others.Endpoint != "" {
		p.warn(fmt.Sprintf("endpoint.host: %s is also held by %s, so clients may reach either; take it from that VM",
			p.Cluster.Endpoint.Host, others.Endpoint))
	}
	passed := machine.DescribeHolders(others.Held, func(address netip.Addr) bool { return !own[address] })
	if passed != "" && len(p.NewVMs) > 0 {
		p.warn("network.addresses: no machine gets those that others hold: " + passed)
	}
}
