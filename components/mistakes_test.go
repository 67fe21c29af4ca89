package components_test

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (e *engine) wantNothingBuilt(t *testing.T) {
	t.Helper()
	for _, r := range e.declared {
		if r.Custom {
			t.Errorf("the %s %s was declared", r.TypeToken, r.Name)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestMissingArgumentsAreErrors(t *testing.T) {
	e := new(engine)
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		must.Fail(t, errorOf(components.NewCluster(ctx, "c", nil)), "Args")
		must.Fail(t, errorOf(components.NewFoundation(ctx, "f", nil)), "FoundationArgs")
		for _, args := range []*components.EndpointArgs{nil, {}} {
			must.Fail(t, errorOf(components.NewEndpoint(ctx, "e", args)), "EndpointArgs.Foundation")
		}
		for _, args := range []*components.ControlPlaneArgs{nil, {}} {
			must.Fail(t, errorOf(components.NewControlPlane(ctx, "cp", args)), "ControlPlaneArgs.Endpoint")
		}
		for _, args := range []*components.WorkerPoolArgs{nil, {Pool: "general"}} {
			must.Fail(t, errorOf(components.NewWorkerPool(ctx, "w", args)), "WorkerPoolArgs.ControlPlane")
		}
		return nil
	}))
	e.wantNothingBuilt(t)
}

func TestPartsThatDoNotBelongTogetherAreErrors(t *testing.T) {
	args := &components.ClusterArgs{Spec: spectest.Cluster(t)}
	must.Fail(t, new(engine).run(t, func(ctx *pulumi.Context) error {
		cluster, err := components.NewCluster(ctx, "c", args)
		if err != nil {
			return err
		}
		for _, pool := range []string{"genral", "cp", ""} {
			must.Fail(t, errorOf(components.NewWorkerPool(ctx, "w", &components.WorkerPoolArgs{ControlPlane: cluster.ControlPlane, Pool: pool})), "no worker pool")
		}
		other, err := components.NewFoundation(ctx, "other", args)
		must.Fail(t, errorOf(components.NewControlPlane(ctx, "cp", &components.ControlPlaneArgs{Foundation: other, Endpoint: cluster.Endpoint})), "made from it")
		return err
	}), "asks for the ControlPlane")
}

func TestEveryMistakeIsReportedBeforeAnythingIsDeclared(t *testing.T) {
	even := spectest.Cluster(t)
	even.ControlPlane.Replicas, even.CNI.Type = new(2), components.CNIChart
	for name, c := range map[string]struct {
		args   components.ClusterArgs
		config map[string]string
		want   []string
	}{
		"an empty spec": {want: []string{"name:", "kubernetesVersion:", "endpoint.host:"}},
		"a bad spec and no vCenter": {
			components.ClusterArgs{Spec: even}, map[string]string{},
			[]string{"controlPlane.replicas", "cni.chart", "VSPHERE_SERVER", "VSPHERE_USER", "--secret vsphere:password"},
		},
		"vCenter inside the pod range": {
			components.ClusterArgs{Spec: spectest.Cluster(t), VCenter: components.VCenter{Server: "10.244.0.5"}},
			map[string]string{"vsphere:allowUnverifiedSsl": "maybe"},
			[]string{"podSubnet", "vsphere:allowUnverifiedSsl"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := &engine{config: c.config}
			_, err := e.tryCluster(t, &c.args)
			must.Fail(t, err, c.want...)
			if _, ok := errors.AsType[components.Problems](err); !ok {
				t.Errorf("got a %T, want Problems", err)
			}
			e.wantNothingBuilt(t)
		})
	}
}

func TestWhatTheLedgerRefusesReachesNoOtherResource(t *testing.T) {
	before, downgraded := spectest.Cluster(t), spectest.Cluster(t)
	downgraded.KubernetesVersion.Minor--
	e := &engine{before: &before}
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: downgraded})
	must.Fail(t, err, "downgrade")
	for _, r := range e.declared {
		if r.Custom && r.TypeToken != wire.IdentityType && r.TypeToken != wire.MachinePlanType && r.Name != "c-planner" {
			t.Errorf("the %s %s was declared", r.TypeToken, r.Name)
		}
	}
}
