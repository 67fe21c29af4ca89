package components_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// adopting has the planner adopt the VM of the first worker.
type adopting struct{ *engine }

func (a adopting) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id, outputs, err := a.engine.NewResource(args)
	if err == nil && args.TypeToken == wire.MachinePlanType {
		entries := outputs["plan"].ObjectValue()["pools"].ObjectValue()["general"].ArrayValue()
		entries[0].ObjectValue()["adopted"] = resource.NewProperty("kept-uuid")
	}
	return id, outputs, err
}

func TestAnAdoptedVMHasNoResourceAndItsNodeWaitsForItsMachine(t *testing.T) {
	e := new(engine)
	must.Succeed(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := components.NewCluster(ctx, "c", &components.ClusterArgs{Spec: spectest.Cluster(t)})
		return err
	}, pulumi.WithMocks("slipway", "test", adopting{e}), func(info *pulumi.RunInfo) { info.Config = vCenterConfig() }))

	e.wantNames(t, vmType, "c.cp-0", "c.cp-1", "c.cp-2", "c.general-1")
	node := e.named(t, wire.NodeType, "c.general-0")
	e.wantWaits(t, node, wire.MachineType, "c.cp-0", "c.general-0")
	if got := inputAt(t, node, "vm").StringValue(); got != "kept-uuid" {
		t.Errorf("the node's VM is %s", got)
	}
}
