package planner

import (
	"maps"
	"net/netip"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// heldByOthers adds to what vCenter shows the addresses that new guests have found in use.
func (in Input) heldByOthers() map[netip.Addr]string {
	held := map[netip.Addr]string{}
	for _, vm := range in.VMs {
		if !vm.HasJoined() {
			maps.Copy(held, conflictsOf(vm))
		}
	}
	maps.Copy(held, in.Neighbours.Held)
	return held
}

// conflictsOf returns the addresses that a guest has found in use, with their holders. A guest is believed only
// about its own addresses.
func conflictsOf(vm machine.VM) map[netip.Addr]string {
	held := map[netip.Addr]string{}
	reported := guest.Conflicts(vm.Guestinfo)
	for _, address := range vm.Mark.Addresses() {
		if mac := reported[address]; mac != "" {
			held[address] = "the MAC address " + mac
		}
	}
	return held
}

// checkEndpoint keeps a cluster from starting on somebody else's endpoint. It spares one that already runs
// there, which must remain possible to repair.
func (in Input) checkEndpoint() spec.Problems {
	switch {
	case in.Live():
	case in.Neighbours.Endpoint != "":
		return spec.Problems{machine.EndpointHeld(in.Cluster, in.Neighbours.Endpoint)}
	case in.Neighbours.PoweredOffCluster != "":
		return spec.Problems{{
			Field: "endpoint.host",
			Message: "may be that of " + in.Neighbours.PoweredOffCluster + ", which has addresses from the same list, is powered off, " +
				"and whose marks do not say which endpoint it has",
			Remedy: "give this cluster network.addresses and an endpoint.host of its own, or power that one on",
		}}
	}
	return nil
}
