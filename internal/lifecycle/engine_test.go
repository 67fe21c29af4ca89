package lifecycle_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// engine does with the real provider what Pulumi does: it checks, diffs and then creates or updates each resource, in any
// order that the edges allow, stops at the first failure, commits only what finished, and deletes at the very end.
type engine struct {
	*world
	state map[resourceKey]stored
	// replaced resources wait for their deletion.
	replaced []stored
	// clones are the vSphere plugin's resources.
	clones map[machine.Slot]machine.Name
	// keys is the identity in state, and recovery the override of the update that runs.
	keys     string
	recovery *wire.Recovery
	// asked is the rest of that override, and approve what a command does with the update's preview.
	asked   override.Override
	approve func(forecast.Forecast) error
	// agreed is what the pipeline last set out to build.
	agreed agreement
	// watcher outlasts the watcher's turns.
	watcher simWatcher
	// plan is the planner's output.
	plan planner.Plan
	// apiAddress is what the APIEndpoint is given.
	apiAddress machine.APIAddress
	// blockMoves is set by what may give the control plane new addresses, until an update converges.
	blockMoves      bool
	continueOnError bool

	// providers are those of this run.
	providers   []p.Provider
	interrupted bool
	// wasKilled says how the last run has ended.
	wasKilled bool
}

// resourceKey has a slot only for a Machine or a Node.
type resourceKey struct {
	kind string
	slot machine.Slot
}

func (k resourceKey) String() string { return fmt.Sprint(k.kind, " ", k.slot.Pool, k.slot.Index) }

func (k resourceKey) urn() resource.URN {
	return resource.NewURN("model", "slipway", "", tokens.Type(k.kind), fmt.Sprint(k.slot.Pool, k.slot.Index))
}

type stored struct {
	key             resourceKey
	inputs, outputs property.Map
}

type step struct {
	key   resourceKey
	after []resourceKey
	run   func() error
}

var errInterrupted = errors.New("interrupted")

func encode[T any](t *testing.T, value T) property.Map {
	plain, err := wire.Convert[map[string]any](value)
	must.Succeed(t, err)
	return resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(plain))
}

// up runs one update, killed after so many calls unless that is 0.
func (e *engine) up(fuse int) error { return e.run("up", fuse, e.update) }

func (e *engine) run(command string, fuse int, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	e.fuse, e.killed, e.kill = fuse, false, cancel
	e.providers, e.interrupted, e.interrupt = nil, false, e.signalCancellation
	e.initialized = e.initialized || slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Status.RunsInit && vm.done })
	e.logf("%s", command)
	err := work(ctx)
	e.logf("%s ends: %v", command, err)
	e.wasKilled = e.killed
	e.fuse, e.killed, e.beforeEndpoint = 0, false, false
	return err
}

func (e *engine) signalCancellation() {
	e.interrupted = true
	for _, instance := range e.providers {
		must.Succeed(e.t, instance.Cancel(context.Background()))
	}
	synctest.Wait()
}

// start configures an instance of the provider. A destroy runs no program, and so checks nothing.
func (e *engine) start(around outside, config property.Map, program bool) p.Provider {
	instance := provider.NewFor(around)
	if program {
		_, err := instance.CheckConfig(context.Background(), p.CheckRequest{Inputs: config})
		must.Succeed(e.t, err)
	}
	must.Succeed(e.t, instance.Configure(context.Background(), p.ConfigureRequest{Args: config}))
	e.providers = append(e.providers, instance)
	return instance
}

// operator is for the tests that call one step of the lifecycle by itself.
func (e *engine) operator() *lifecycle.Operator {
	return &lifecycle.Operator{
		Cluster: e.cluster, Identity: identity, APIAddress: e.apiAddress, ClusterVMs: e.world, API: e.world, Etcd: e.world,
		Progress: func(context.Context, string) {},
	}
}

func (e *engine) has(kind string) bool {
	_, found := e.state[resourceKey{kind: kind}]
	return found
}

// forgetNode leaves state as if the update had been killed before it recorded a machine's Node.
func (e *engine) forgetNode(vm *simVM) { delete(e.state, resourceKey{wire.NodeType, vm.Name.Slot}) }

// diff checks a resource and compares it with state. From then on only the checked inputs count.
func (e *engine) diff(ctx context.Context, instance p.Provider, key resourceKey, inputs property.Map) (property.Map, p.DiffResponse, error) {
	old, exists := e.state[key]
	checked, err := instance.Check(ctx, p.CheckRequest{Urn: key.urn(), Inputs: inputs, State: old.inputs})
	if err != nil || !exists {
		return checked.Inputs, p.DiffResponse{HasChanges: true}, err
	}
	diff, err := instance.Diff(ctx, p.DiffRequest{Urn: key.urn(), Inputs: checked.Inputs, State: old.outputs})
	return checked.Inputs, diff, err
}

// register brings one resource about.
func (e *engine) register(ctx context.Context, instance p.Provider, key resourceKey, inputs property.Map) error {
	inputs, diff, err := e.diff(ctx, instance, key, inputs)
	if err != nil {
		return err
	}
	old, exists := e.state[key]
	if !diff.HasChanges {
		e.state[key] = stored{key, inputs, old.outputs}
		return nil
	}
	if e.interrupted {
		return errInterrupted
	}
	replaces := slices.ContainsFunc(slices.Collect(maps.Values(diff.DetailedDiff)), func(d p.PropertyDiff) bool { return d.Kind == p.UpdateReplace })
	if exists && !replaces {
		updated, err := instance.Update(ctx, p.UpdateRequest{Urn: key.urn(), Inputs: inputs, State: old.outputs})
		return e.commit(err, func() { e.state[key] = stored{key, inputs, updated.Properties} })
	}
	created, err := instance.Create(ctx, p.CreateRequest{Urn: key.urn(), Properties: inputs})
	return e.commit(err, func() {
		e.state[key] = stored{key, inputs, created.Properties}
		if exists {
			e.replaced = append(e.replaced, old)
		}
	})
}

// commit records a finished step, unless the kill came between its last effect and the write.
func (e *engine) commit(err error, record func()) error {
	if err == nil {
		err = e.call()
	}
	if err == nil {
		record()
	}
	return err
}

func (e *engine) execute(steps []step) error {
	done := map[resourceKey]bool{}
	for len(steps) > 0 {
		if e.interrupted {
			return errInterrupted
		}
		e.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		i := slices.IndexFunc(steps, func(s step) bool {
			return !slices.ContainsFunc(s.after, func(key resourceKey) bool { return !done[key] })
		})
		if i < 0 {
			e.violate("the steps wait for each other: %v", steps)
		}
		if err := steps[i].run(); err != nil {
			return fmt.Errorf("%s: %w", steps[i].key, err)
		}
		done[steps[i].key] = true
		steps = slices.Delete(steps, i, i+1)
	}
	return nil
}

// deleteOld deletes nodes, then VMs from state, then machines.
func (e *engine) deleteOld(ctx context.Context, instance p.Provider) error {
	if err := e.deleteAll(ctx, instance, wire.NodeType); err != nil {
		return err
	}
	maps.DeleteFunc(e.clones, func(slot machine.Slot, _ machine.Name) bool { return !e.wants(slot) })
	return e.deleteAll(ctx, instance, wire.MachineType)
}

// deleteAll deletes what is replaced or no longer declared. Those of one kind run concurrently in Pulumi, so here one
// that fails is tried again after the others.
func (e *engine) deleteAll(ctx context.Context, instance p.Provider, kind string) (failures error) {
	doomed := slices.DeleteFunc(slices.Clone(e.replaced), func(old stored) bool { return old.key.kind != kind })
	for key, old := range e.state {
		if key.kind == kind && !e.wants(key.slot) && !slices.Contains(e.plan.Surplus, key.slot.Pool) {
			doomed = append(doomed, old)
		}
	}
	// A seed must give the same order every time, whatever a map's.
	slices.SortStableFunc(doomed, func(a, b stored) int { return cmp.Compare(a.key.String(), b.key.String()) })
	e.random.Shuffle(len(doomed), func(i, j int) { doomed[i], doomed[j] = doomed[j], doomed[i] })
	for range 2 {
		failures = nil
		doomed = slices.DeleteFunc(doomed, func(old stored) bool {
			err := errInterrupted
			if !e.interrupted {
				err = e.commit(instance.Delete(ctx, p.DeleteRequest{Urn: old.key.urn(), Properties: old.outputs}), func() { e.drop(old) })
			}
			failures = errors.Join(failures, err)
			return err == nil
		})
	}
	return failures
}

func (e *engine) drop(old stored) {
	same := func(other stored) bool {
		return other.key == old.key && property.New(other.outputs).Equals(property.New(old.outputs))
	}
	if i := slices.IndexFunc(e.replaced, same); i >= 0 {
		e.replaced = slices.Delete(e.replaced, i, i+1)
	} else {
		delete(e.state, old.key)
	}
}
