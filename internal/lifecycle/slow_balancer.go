package lifecycle

import (
	"context"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
)

// addInitNodeToLoadBalancer also waits for a load balancer that takes minutes to use a new address. kubeadm init has one
// attempt, and fails if the endpoint does not lead to it.
func (o *Operator) addInitNodeToLoadBalancer(ctx context.Context, vm machine.VM) error {
	if err := o.addToLoadBalancer(ctx, vm); err != nil {
		return err
	}
	slow, isSlow := o.Balancer.(balancer.Slow)
	if !isSlow {
		return nil
	}
	return slow.AwaitAdmitted(ctx, vm.Name.Pool, vm.Status.Address, func(stage string) { o.Progress(ctx, stage) })
}
