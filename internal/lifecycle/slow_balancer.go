package lifecycle

import (
	"context"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
)

// exposeInitNode also waits for a balancer that takes minutes to use a new address. kubeadm init has one attempt, and
// gives up on an endpoint that does not lead to it.
func (o *Operator) exposeInitNode(ctx context.Context, vm machine.VM) error {
	if err := o.expose(ctx, vm); err != nil {
		return err
	}
	slow, lags := o.Balancer.(balancer.Slow)
	if !lags {
		return nil
	}
	return slow.AwaitAdmitted(ctx, vm.Name.Pool, vm.Status.Address, func(stage string) { o.Progress(ctx, stage) })
}
