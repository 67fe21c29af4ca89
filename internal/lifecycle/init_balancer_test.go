package lifecycle_test

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"testing/synctest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

type refusingBalancer struct{ balancer.Balancer }

func (refusingBalancer) Admit(context.Context, string, netip.Addr) error {
	return errors.New("the target group refuses the address")
}

// kubeadm init would fail on an endpoint that does not lead to it, and hide the cause.
func TestInitDoesNotStartIfTheLoadBalancerRefusesTheMachine(t *testing.T) {
	const name = "m-cp-0-g1"
	for _, delivery := range []spec.Delivery{spec.DeliverySealed, spec.DeliveryPlain} {
		t.Run(string(delivery), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := newEngine(t, 1, withBalancerAPI)
				e.cluster.Bootstrap.Delivery = delivery
				e.beforeCall = func() {
					if vm := e.vm(name); vm != nil && vm.PoweredOn {
						e.fuse = 1
						e.beforeCall = nil
					}
				}
				e.mustRefuse(e.up(0), "killed")

				o := e.operator()
				o.Balancer = refusingBalancer{}
				e.mustRefuse(o.Init(t.Context(), e.parse(name), false), "the target group refuses the address")
				if e.count(name+" runs init") > 0 {
					e.violate("init ran without the load balancer")
				}
			})
		})
	}
}
