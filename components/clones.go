package components

import (
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
)

// cloneTurn holds a new worker's VM back while bootstrap.concurrentClones others are being made, and made passes the
// turn on once the engine has answered for the VM. The wait is the program's: in the provider it would hold one of the
// engine's slots, and edges between VMs would stay in state. It ends because the plugin has a deadline for each clone.
func (m *machines) cloneTurn(owner *machineResource) (turn pulumi.ResourceOption, made func(pulumi.CustomResource)) {
	var held atomic.Bool
	ctx, bounded := m.ctx.Context(), !m.ctx.DryRun() && !m.pool.IsControlPlane() && !m.pool.Balancer
	// The machine is the last thing that a VM waits for, so whoever has a turn can use it.
	granted := derive[pulumi.ResourceArrayOutput](pulumix.Output[string](owner.Prepared), func(prepared string) []pulumi.Resource {
		if bounded && m.isFresh(prepared) {
			select {
			case m.clones <- struct{}{}:
				held.Store(true)
			case <-ctx.Done():
			}
		}
		return nil
	})
	return pulumi.DependsOnInputs(granted), func(vm pulumi.CustomResource) {
		// A failure must pass the turn on too.
		_, _ = inputs.Settle(ctx, vm.ID())
		_, _ = inputs.Settle(ctx, granted)
		if held.Load() {
			<-m.clones
		}
	}
}
