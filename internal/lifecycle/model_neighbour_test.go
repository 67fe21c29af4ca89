package lifecycle_test

import (
	"context"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// neighbour is another cluster, whose stack file has the same addresses.
type neighbour struct {
	addresses []netip.Addr
	endpoint  bool
	// hidden keeps its VMs from this account, so that only its API and the guests' probes give it away.
	hidden bool
}

func (o outside) InventoryScan(context.Context, vcenter.Request) (around vcenter.InventoryScan, _ error) {
	const holder = "a VM of the neighbour"
	if n := o.engine.neighbour; !n.hidden {
		around.Neighbours = machine.Neighbours{Held: map[netip.Addr]string{}}
		for _, address := range n.addresses {
			around.Neighbours.Held[address] = holder
		}
		if n.endpoint {
			around.Neighbours.Endpoint = holder
		}
	}
	return around, nil
}

func (o outside) AskEndpoint(context.Context, spec.Endpoint, pki.Pair) string {
	if o.engine.neighbour.endpoint {
		return "the API server of the neighbour"
	}
	return ""
}

// rollNeighbour gives it a few of the addresses that are free just now.
func (e *engine) rollNeighbour() {
	e.neighbour.addresses, e.blockMoves = nil, true
	for range 3 {
		address := netip.AddrFrom4([4]byte{10, 0, 0, byte(20 + e.random.IntN(12))})
		if !slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Mark.Address == address }) {
			e.neighbour.addresses = append(e.neighbour.addresses, address)
		}
	}
	e.logf("the neighbour has %v; the endpoint: %t; hidden: %t", e.neighbour.addresses, e.neighbour.endpoint, e.neighbour.hidden)
}

func (w *world) isContested(vm *simVM) bool {
	return slices.Contains(w.neighbour.addresses, vm.Mark.Address)
}

// probe is what a guest does at each boot until it has joined.
func (w *world) probe(vm *simVM) {
	if w.isContested(vm) {
		vm.Guestinfo[guestKeys+"conflicts"] = vm.Mark.Address.String() + "=00:50:56:00:00:01"
	}
}

// checkClone holds for a new VM.
func (w *world) checkClone(vm *simVM) {
	if w.neighbour.endpoint || w.isContested(vm) && !w.neighbour.hidden {
		w.violate("%s is made at %s, although the plan could see the neighbour %+v", vm.name, vm.Mark.Address, w.neighbour)
	}
}
