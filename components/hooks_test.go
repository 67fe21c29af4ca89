package components_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const hookType = "example:index:Step"

// steps has each hook declare one resource. Their names sort in the order of the stages.
func steps(stages *[]components.Stage) components.Hooks {
	step := func(name string) components.Hook {
		return func(ctx *pulumi.Context, stage components.Stage) ([]pulumi.Resource, error) {
			*stages = append(*stages, stage)
			r, err := declare(ctx, hookType, name, nil, stage.After)
			return []pulumi.Resource{r}, err
		}
	}
	return components.Hooks{BeforeProvision: step("1-before"), EndpointAvailable: step("2-endpoint"), ControlPlaneReady: step("3-control"), ClusterReady: step("4-ready")}
}

func TestEachHookFollowsItsStageAndHoldsTheNextBack(t *testing.T) {
	e, stages := inAWS(), []components.Stage{}
	cluster := e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, behindAWS, withRoles), Hooks: steps(&stages)})

	e.wantWaits(t, e.named(t, hookType, "1-before"), wire.MachinePlanType, "c")
	for _, r := range slices.Concat(e.some(t, wire.MachineType), e.some(t, balancerType), e.some(t, roleType)) {
		e.wantWaits(t, r, hookType, "1-before")
	}
	e.wantWaits(t, e.named(t, hookType, "2-endpoint"), wire.APIEndpointType, "c")
	e.wantWaits(t, e.named(t, hookType, "2-endpoint"), vmType)
	e.wantWaits(t, e.named(t, wire.ClusterInitType, "c.cp"), hookType, "1-before", "2-endpoint")
	e.wantWaits(t, e.named(t, hookType, "3-control"), wire.NodeType, "c.cp-0", "c.cp-1", "c.cp-2")
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), hookType, "1-before", "2-endpoint", "3-control")
	e.wantWaits(t, e.named(t, hookType, "4-ready"), wire.NodeType, "c.cp-0", "c.cp-1", "c.cp-2", "c.general-0", "c.general-1")
	e.wantWaits(t, e.named(t, hookType, "4-ready"), roleType, "c-dns")
	e.wantWaits(t, e.named(t, guardType, "c"), hookType, "1-before", "2-endpoint", "3-control", "4-ready")

	if len(stages) != 4 {
		t.Fatalf("the hooks were called %d times", len(stages))
	}
	for i, stage := range stages {
		if stage.Foundation != cluster.Foundation || (stage.Endpoint == cluster.Endpoint) != (i >= 1) || (stage.ControlPlane == cluster.ControlPlane) != (i >= 2) {
			t.Errorf("stage %d has the wrong parts", i+1)
		}
	}
	for i, want := range map[int]int{2: 3, 3: 5} {
		if nodes, _ := await[[]components.Node](t, stages[i].Nodes); len(nodes) != want {
			t.Errorf("stage %d has the nodes %v, want %d", i+1, nodes, want)
		}
	}
}

func TestHooksKeepTheirOrderWithoutAControlPlaneOfOurOwn(t *testing.T) {
	e := new(engine)
	e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, hosted), Hooks: steps(new([]components.Stage))})
	e.wantWaits(t, e.named(t, hookType, "3-control"), hookType, "1-before", "2-endpoint")
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), hookType, "1-before", "2-endpoint", "3-control")
	e.wantWaits(t, e.named(t, hookType, "4-ready"), wire.NodeType, "c.general-0", "c.general-1")
}

// The hook may open the way to the API, which the program's own resources in the cluster need as well.
func TestTheClustersProviderWaitsForTheEndpointsHook(t *testing.T) {
	for _, edit := range []func(*components.Spec){behindHAProxy, hosted} {
		e := new(engine)
		e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, edit), Hooks: steps(new([]components.Stage))})
		e.wantWaits(t, e.some(t, kubernetesType)[0], hookType, "1-before", "2-endpoint")
	}
}

func TestAHooksErrorStopsTheNextStage(t *testing.T) {
	refusal := errors.New("no licence")
	fail := func(*pulumi.Context, components.Stage) ([]pulumi.Resource, error) { return nil, refusal }
	for next, hooks := range map[string]components.Hooks{
		wire.IdentityType:          {AmendFirstBoot: func(string, *components.FirstBoot) error { return refusal }},
		wire.MachineType:           {BeforeProvision: fail},
		wire.ClusterInitType:       {EndpointAvailable: fail},
		"slipway:index:WorkerPool": {ControlPlaneReady: fail},
		guardType:                  {ClusterReady: fail},
	} {
		e := new(engine)
		if _, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t), Hooks: hooks}); !errors.Is(err, refusal) {
			t.Errorf("before the %s: got %v", next, err)
		}
		e.wantNames(t, next)
	}
}

func TestAmendedFirstBootReachesItsPoolsVMsAndRollsNoOther(t *testing.T) {
	var asked []string
	cluster := spectest.Cluster(t, behindHAProxy)
	e := &engine{before: &cluster}
	e.upWith(t, components.ClusterArgs{Spec: cluster, Hooks: components.Hooks{AmendFirstBoot: func(pool string, data *components.FirstBoot) error {
		asked = append(asked, pool)
		if pool == "general" {
			data.Files = []components.FirstBootFile{{Path: "/etc/inventory.conf"}}
			data.Commands = [][]string{{"register-host"}}
		}
		return nil
	}}})
	if !slices.Equal(asked, []string{"cp", "lb", "general"}) {
		t.Errorf("the hook was asked about %v", asked)
	}
	documents := guestinfo(t, e)
	for _, vm := range e.some(t, vmType) {
		amended, userdata := strings.HasPrefix(vm.Name, "c.general-"), documents[vm.Name+" guestinfo.userdata"]
		if strings.Contains(userdata, "/etc/inventory.conf") != amended || strings.Contains(userdata, "register-host") != amended {
			t.Errorf("%s has the wrong additions", vm.Name)
		}
		if name := vm.Inputs["name"].StringValue(); strings.HasSuffix(name, "-g2") != amended {
			t.Errorf("%s is named %s", vm.Name, name)
		}
		// Without it in the mark, every update would roll the pool again.
		if _, marked := occurrences(vm.Inputs["extraConfig"], "first-boot data"); (marked == 1) != amended {
			t.Errorf("%s has the wrong shape", vm.Name)
		}
	}
}

func TestAdditionsThatCannotBootAreRefusedBeforeAnythingIsDeclared(t *testing.T) {
	e := new(engine)
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t), Hooks: components.Hooks{
		AmendFirstBoot: func(_ string, data *components.FirstBoot) error {
			data.Files = []components.FirstBootFile{{Path: "motd"}}
			return nil
		},
	}})
	must.Fail(t, err, "AmendFirstBoot", "pool cp", "Files[0]")
	e.wantNothingBuilt(t)
}
