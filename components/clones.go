package components

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/provider/wire"
)

// alreadyCloned takes the place of a VM's source, and the vSphere plugin quotes it in its error.
const alreadyCloned = "none, because this VM exists and must not be cloned twice; to replace its node, name it in the setting replace"

// askRunID returns what the lifecycle provider writes into the Machines that it prepares in this run.
func askRunID(ctx *pulumi.Context, lifecycle pulumi.ProviderResource) (string, error) {
	var answer struct {
		ID string `pulumi:"id"`
	}
	if err := ctx.Invoke(wire.RunFunction, &struct{}{}, &answer, pulumi.Provider(lifecycle)); err != nil {
		return "", fmt.Errorf("asking pulumi-resource-slipway which VMs this update makes: %w", err)
	}
	return answer.ID, nil
}

// needsVM tells whether this very run has prepared a machine, and so has just seen that it has no VM.
func (m *machines) needsVM(owner *machineResource) pulumix.Output[bool] {
	return pulumix.ApplyErr(owner.Prepared, func(preparedIn string) (bool, error) {
		thisRun, err := m.runID()
		return preparedIn != "" && preparedIn == thisRun, err
	})
}

// withheld gives a VM that exists no source. It ignores its inputs, and so a --replace, or a state that has lost
// it, cannot boot a twin at the same address. vCenter would object only within one folder.
func (m *machines) withheld(owner *machineResource, source pulumix.Input[string]) pulumi.StringOutput {
	return pulumix.Apply2(m.needsVM(owner), source, func(needed bool, source string) string {
		if !needed {
			return alreadyCloned
		}
		return source
	}).Untyped().(pulumi.StringOutput)
}

// longestCloneTurn is well past the vSphere plugin's own deadline for a clone, which is 30 minutes.
const longestCloneTurn = time.Hour

// cloneTurns has room for bootstrap.concurrentClones turns, and holds those that are taken.
type cloneTurns chan struct{}

// take waits for a turn, and gives it back once the engine has answered for the VM, also with a failure. No turn outlasts
// longestCloneTurn, which bounds the wait.
func (turns cloneTurns) take(ctx context.Context, declared <-chan pulumi.CustomResource) {
	select {
	case turns <- struct{}{}:
	case <-ctx.Done():
		return
	}
	go func() {
		defer func() { <-turns }()
		ctx, cancel := context.WithTimeout(ctx, longestCloneTurn)
		defer cancel()
		select {
		case vm := <-declared:
			// The VM reports its own failure.
			_, _ = inputs.Settle(ctx, vm.ID())
		case <-ctx.Done():
		}
	}()
}

// cloneTurn returns the option that makes a new worker's VM wait for its turn, and a function to call with that VM.
// The wait is the program's: in the provider it would hold one of the engine's slots, and edges between VMs would stay in state.
func (m *machines) cloneTurn(owner *machineResource) (pulumi.ResourceOption, func(pulumi.CustomResource)) {
	if m.ctx.DryRun() || m.pool.IsControlPlane() || m.pool.Balancer {
		return pulumi.Composite(), func(pulumi.CustomResource) {}
	}
	declared := make(chan pulumi.CustomResource, 1)
	// The machine is the last thing that a VM waits for, so whoever has a turn can use it.
	granted := derive[pulumi.ResourceArrayOutput](m.needsVM(owner), func(needed bool) []pulumi.Resource {
		if needed {
			m.clones.take(m.ctx.Context(), declared)
		}
		return nil
	})
	return pulumi.DependsOnInputs(granted), func(vm pulumi.CustomResource) { declared <- vm }
}
