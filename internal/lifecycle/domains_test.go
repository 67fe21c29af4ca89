package lifecycle_test

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

// Every control plane changes its subnet, and the balancers must learn the new ones first.
func TestAMoveIntoFailureDomainsConvergesWhereverItIsKilled(t *testing.T) {
	for _, kind := range []kind{withBalancerAPI, withHAProxy} {
		for fuse := 0; fuse < 600; fuse += 7 {
			scenarioOf(t, kind, func(e *engine) {
				endpoint := e.cluster.Endpoint
				spectest.Racks(&e.cluster)
				e.cluster.Endpoint, e.blockMoves = endpoint, true
				if kind == withHAProxy {
					e.cluster.FailureDomains = append(e.cluster.FailureDomains, spec.FailureDomain{Name: "old"})
					endpoint.HAProxy.FailureDomains = []string{"old"}
				}
				if e.up(fuse) != nil {
					e.mustConverge()
				}
				for _, vm := range e.vms {
					if pool, _ := e.cluster.Pool(vm.Name.Pool); !pool.At(vm.Name.Index).Network.Subnet.Contains(vm.Mark.Address) {
						e.violate("%s is still at %s", vm.Name, vm.Mark.Address)
					}
				}
			})
		}
	}
}
