package components_test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// chooseSlots answers as the provider would if the last plan's machines all serve.
func (e *engine) chooseSlots(args resource.PropertyMap) (resource.PropertyMap, error) {
	text := args["json"].StringValue()
	e.mu.Lock()
	e.slotQuestions = append(e.slotQuestions, text)
	e.mu.Unlock()
	var question wire.SlotsQuestion
	if err := errors.Join(e.slotsError, json.Unmarshal([]byte(text), &question)); err != nil {
		return nil, err
	}
	answer, err := json.Marshal(planner.ChooseSlots(question.Input.AsPlanned()))
	return resource.PropertyMap{"json": resource.NewProperty(string(answer))}, err
}

func workerCount(n int) func(*components.Spec) {
	return spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.Replicas = &n })
}

func scaledWithin(least, most int) func(*components.Spec) {
	return spectest.Pool("general", func(p *components.WorkerPoolSpec) {
		p.Replicas, p.Autoscale = nil, &components.Autoscale{Min: least, Max: most}
	})
}

// withGaps runs a cluster whose workers have the slots 1, 3 and 4.
func withGaps(t *testing.T) *engine {
	before := spectest.Cluster(t, workerCount(3)).WithSlots(map[string][]int{"general": {1, 3, 4}})
	plan, err := planner.Make(planner.Input{Cluster: before})
	must.Succeed(t, err)
	outputs, err := wire.Convert[map[string]any](wire.MachinePlanState{Plan: wire.Plan{Plan: plan}})
	must.Succeed(t, err)
	state := stateWithIdentity()
	maps.Copy(state, resource.NewPropertyMapFromMap(map[string]any{
		"urn:pulumi:test::slipway::" + wire.MachinePlanType + "::c": map[string]any{"outputs": outputs},
	}))
	return &engine{before: &before, state: state}
}

// wantWorkers also wants the planner and the lifecycle provider to be told the same.
func (e *engine) wantWorkers(t *testing.T, stated string, want ...string) {
	t.Helper()
	workers := slices.DeleteFunc(e.names(wire.NodeType), func(name string) bool { return !strings.HasPrefix(name, "c.general-") })
	if !slices.Equal(workers, want) {
		t.Errorf("the workers are %q, want %q", workers, want)
	}
	for _, r := range []pulumi.MockResourceArgs{e.named(t, wire.MachinePlanType, "c"), e.named(t, wire.ProviderType, "c-lifecycle")} {
		if got := jsonOf(t, revealed(r.Inputs[wire.SlotsKey])); got != stated {
			t.Errorf("%s is given the slots %s, want %s", r.TypeToken, got, stated)
		}
	}
}

func TestSlotsWithoutGapsAreNeitherAskedForNorStored(t *testing.T) {
	e := (&engine{slotsError: errors.New("a new cluster must not ask")}).up(t, spectest.Cluster(t))
	e.wantWorkers(t, "null", "c.general-0", "c.general-1")
}

func TestARollFollowsTheGapsOfTheLastPlan(t *testing.T) {
	e := withGaps(t)
	e.slotsError = errors.New("a pool that keeps its size must not ask")
	e.up(t, spectest.Cluster(t, workerCount(3), spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.CPUs = 8 })))
	e.wantWorkers(t, `{"general":[1,3,4]}`, "c.general-1", "c.general-3", "c.general-4")
	wantInputs(t, e.named(t, vmType, "c.general-3"), map[string]string{"name": "prod-general-3-g2"})
	e.wantWaits(t, e.named(t, vmType, "c.general-3"), wire.NodeType, "c.general-1")
	e.wantWaits(t, e.named(t, vmType, "c.general-4"), wire.NodeType, "c.general-1", "c.general-3")
}

func TestAnAutoscaledPoolStartsAtMin(t *testing.T) {
	new(engine).up(t, spectest.Cluster(t, scaledWithin(1, 5))).wantWorkers(t, `{"general":[0]}`, "c.general-0")

	empty, none := new(engine).up(t, spectest.Cluster(t, scaledWithin(0, 5))), new(engine).up(t, spectest.Cluster(t, workerCount(0)))
	empty.wantWorkers(t, `{"general":[]}`)
	if len(empty.declared) != len(none.declared) {
		t.Errorf("it declares %d resources, and with no replicas %d", len(empty.declared), len(none.declared))
	}
}

func TestAnOverrideScalesOnlyThePoolsThatTheSettingsHave(t *testing.T) {
	t.Setenv(override.Variable, jsonOf(t, override.Override{KeepHealthy: true, Scale: map[string]override.Scale{
		"general": {Replicas: new(2), Remove: []string{"prod-general-3-g1"}}, "cp": {}, "dropped": {},
	}}))
	e := withGaps(t).up(t, spectest.Cluster(t, workerCount(3)))
	e.wantWorkers(t, `{"general":[1,4]}`, "c.general-1", "c.general-4")
	scaled := jsonOf(t, revealed(e.named(t, wire.MachinePlanType, "c").Inputs["scaled"]))
	if replicas := *e.planned.WorkerPools["general"].Replicas; scaled != `["general"]` || replicas != 2 {
		t.Errorf("the planner is told of %s, and of %d replicas", scaled, replicas)
	}
}

func TestTheQuestionForSlotsHoldsNoSecret(t *testing.T) {
	e := withGaps(t)
	e.slotsError = errors.New("vCenter does not answer")
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, scaledWithin(0, 5), func(c *components.Spec) {
		c.Registries = map[string]components.Registry{"docker.io": {Username: "user", Password: spectest.Canary}}
	})})
	must.Fail(t, err, "vCenter does not answer")
	e.wantNames(t, wire.MachinePlanType)
	if asked := strings.Join(e.slotQuestions, ""); asked == "" || strings.Contains(asked, spectest.Canary) || strings.Contains(asked, identity) {
		t.Errorf("the provider is asked %s", asked)
	}
}
