package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/provider/wire"
)

// unlessRepairing makes the API server's address unknown in the preview of an update that must first bring it back. So nothing
// that is given the kubeconfig tries the cluster, and fails on it.
func (f *Foundation) unlessRepairing(server pulumi.StringOutput) pulumi.StringOutput {
	repaired := pulumix.Flatten(pulumix.Apply(f.machinePlan, func(state wire.MachinePlanState) pulumix.Output[string] {
		if state.Plan.Repairs.HideCluster() {
			return unknown[string]()
		}
		return pulumix.Val("")
	}))
	return pulumix.Apply2(server, repaired, func(server, _ string) string { return server }).Untyped().(pulumi.StringOutput)
}
