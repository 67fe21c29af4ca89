package lifecycle_test

import (
	"context"
	"net/netip"
	"slices"
	"testing"
)

const awaited = "await the balancer"

func (b simBalancer) AwaitAdmitted(_ context.Context, pool string, address netip.Addr, _ func(string)) error {
	if !b.targets[target{pool, address}] {
		b.violate("%s is waited for, and was not admitted", address)
	}
	b.logf(awaited)
	return nil
}

func TestInitWaitsForASlowBalancer(t *testing.T) {
	scenarioOf(t, withBalancerAPI, func(e *engine) {
		if waited := slices.Index(e.history, awaited); waited < 0 || waited > slices.Index(e.history, "m-cp-0-g1 runs init") {
			e.violate("init did not wait for the balancer")
		}
	})
}
