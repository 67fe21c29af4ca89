package lifecycle_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

const holdersMAC = "00:50:56:aa:bb:cc"

// hear has the guests whose names start with a prefix report that an address is in use.
func (e *engine) hear(prefix string, address func(*simVM) string) {
	e.beforeCall = func() {
		for _, vm := range e.vms {
			if vm.PoweredOn && strings.HasPrefix(vm.name, prefix) {
				vm.Guestinfo[guestKeys+"conflicts"] = address(vm) + "=" + holdersMAC
			}
		}
	}
}

func (e *engine) virtualAddress(*simVM) string { return e.cluster.Endpoint.Host }

func TestAnAddressInUseFailsItsNodeAtOnceAndTheNextUpdateTakesAnother(t *testing.T) {
	scenario(t, func(e *engine) {
		e.editPool("a", func(p *spec.WorkerPool) { p.Replicas = new(*p.Replicas + 1) })
		var contested string
		e.hear("m-a-2-g2", func(vm *simVM) string {
			contested = vm.Mark.Address.String()
			return contested
		})
		start := time.Now()
		err := e.up(0)
		e.mustRefuse(err, contested+" is held by the MAC address "+holdersMAC)
		if time.Since(start) > time.Minute {
			e.violate("it took %s", time.Since(start))
		}
		e.mustConverge()
		if e.vm("m-a-2-g3").Mark.Address.String() == contested {
			e.violate("%s was tried again", contested)
		}
	})
}

func TestNoClusterStartsOnAVirtualAddressThatAGuestFoundInUse(t *testing.T) {
	for kind, first := range map[kind]string{withStatedHost: "m-cp-0-", withHAProxy: "m-" + spec.BalancerPool + "-"} {
		synctest.Test(t, func(t *testing.T) {
			e := newEngine(t, 1, kind)
			e.hear(first, e.virtualAddress)
			e.mustRefuse(e.up(0), "is held by the MAC address "+holdersMAC)
			for _, vm := range e.vms {
				if vm.Status.Address.IsValid() {
					e.violate("%s was sent its payload", vm.name)
				}
			}
			e.beforeCall = nil
			e.mustConverge()
		})
	}
}

func TestABalancerMayHearTheOtherOfItsPair(t *testing.T) {
	scenarioOf(t, withHAProxy, func(e *engine) {
		e.cluster.Replace = []string{"m-" + spec.BalancerPool + "-1-g1"}
		e.hear("m-"+spec.BalancerPool+"-1-g2", e.virtualAddress)
		e.mustConverge()
	})
}
