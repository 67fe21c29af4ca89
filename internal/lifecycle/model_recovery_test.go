package lifecycle_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// stack is a copy of a stack's state and of its settings.
type stack struct {
	state    map[resourceKey]stored
	replaced []stored
	clones   map[machine.Slot]machine.Name
	plan     planner.Plan
	keys     string
	cluster  spec.Cluster
	agreed   agreement
}

func (e *engine) export() stack {
	s := stack{maps.Clone(e.state), slices.Clone(e.replaced), maps.Clone(e.clones), e.plan, e.keys, e.cluster, e.agreed}
	s.cluster.WorkerPools = maps.Clone(s.cluster.WorkerPools)
	return s
}

func (e *engine) use(s stack) {
	e.state, e.replaced, e.clones = maps.Clone(s.state), slices.Clone(s.replaced), maps.Clone(s.clones)
	e.plan, e.keys, e.cluster, e.agreed = s.plan, s.keys, s.cluster, s.agreed
	e.cluster.WorkerPools = maps.Clone(s.cluster.WorkerPools)
	e.notePeaks()
}

func emptyStack(cluster spec.Cluster) stack {
	return stack{state: map[resourceKey]stored{}, clones: map[machine.Slot]machine.Name{}, cluster: cluster}
}

func (e *engine) owner() string {
	keys, _ := pki.DecodeIdentity(e.keys)
	return keys.Owner
}

func (e *engine) snapshots() (vms []machine.VM) {
	for _, vm := range e.vms {
		vms = append(vms, vm.snapshot())
	}
	return vms
}

// isFenced tells whether a recovery has marked any VM since the state was written.
func (e *engine) isFenced() bool { return machine.CheckOwner(e.snapshots(), e.owner()) != nil }

func (e *engine) isRecovering() bool { return machine.IsRecovering(e.snapshots(), e.owner()) }

func (e *engine) identityState() wire.IdentityState {
	in := wire.IdentityInputs{
		Name: e.cluster.Name, Certificates: e.cluster.Certificates, Restoring: e.cluster.Restore != nil, Fixed: map[string]string{},
	}
	if e.cluster.IsHosted() {
		in.Fixed[wire.ModeField] = wire.ExternalMode
	}
	return wire.IdentityState{
		IdentityInputs: in, ClusterID: identity.ID, Identity: e.keys, Owner: e.owner(), KubeconfigExpiry: time.Now().AddDate(1, 0, 0),
	}
}

// takeOver is the ClusterIdentity's step in a recovery.
func (e *engine) takeOver(ctx context.Context) error {
	key, old := resourceKey{kind: wire.IdentityType}, e.identityState()
	if e.keys != "" {
		e.state[key] = stored{key: key, outputs: encode(e.t, old)}
	}
	defer delete(e.state, key)
	request := wire.IdentityRequest{IdentityInputs: old.IdentityInputs, Takeover: &wire.Takeover{Identity: encodedIdentity}}
	err := e.register(ctx, e.start(outside{e, e.world}, e.plannerConfig(), true), key, encode(e.t, request))
	if err == nil {
		e.keys = e.state[key].outputs.Get("identity").AsString()
	}
	return err
}

// recover runs `slipway recover` with a backup whose plan had that generation.
func (e *engine) recover(generation, fuse int) error {
	e.recovery = &wire.Recovery{Generation: generation}
	defer func() { e.recovery = nil }()
	return e.sparingHealthy(func() error {
		return e.run("recover", fuse, func(ctx context.Context) error {
			if err := e.takeOver(ctx); err != nil {
				return err
			}
			return e.update(ctx)
		})
	})
}

// sparingHealthy fails the test if an update takes away a machine that works, and has no successor that does.
func (e *engine) sparingHealthy(update func() error) error {
	healthy := e.healthy()
	err := update()
	for _, vm := range e.retired(healthy) {
		if !e.isBalancer(vm) {
			e.violate("the healthy machine %s was not kept", vm.name)
		}
	}
	return err
}

func (vm *simVM) serves() bool { return vm.Status.Phase == machine.Joined && vm.HasServed() }

// healthy lists the machines that work, have no successor that does, and are not named in replace.
func (e *engine) healthy() []*simVM {
	return slices.DeleteFunc(slices.Clone(e.vms), func(vm *simVM) bool {
		succeeded := slices.ContainsFunc(e.vms, func(other *simVM) bool { return other.Name.Succeeds(vm.Name) && other.serves() })
		return !e.works(vm) || succeeded || slices.Contains(e.cluster.Replace, vm.name)
	})
}

func (e *engine) works(vm *simVM) bool {
	if e.isBalancer(vm) {
		return vm.serves() && vm.PoweredOn
	}
	return vm.serves() && e.ready(vm.name) && (!vm.Name.IsControlPlane() || e.memberOf(vm) != nil)
}

// retired returns those of some machines that are gone or going.
func (e *engine) retired(vms []*simVM) []*simVM {
	return slices.DeleteFunc(slices.Clone(vms), func(vm *simVM) bool { return e.vm(vm.name) != nil && vm.Status.Phase == machine.Joined })
}

// upAndCheck runs a plain update, which only finishes a recovery if one is under way.
func (e *engine) upAndCheck(fuse int) error {
	if e.isRecovering() {
		return e.sparingHealthy(func() error { return e.up(fuse) })
	}
	err := e.upWithin(override.Override{}, fuse)
	if err == nil {
		e.checkConverged()
	}
	return err
}

// loseState recovers into an empty state or an earlier one, with today's settings or earlier ones.
func (e *engine) loseState(earlier []stack) {
	old, pick := e.export(), e.random.IntN
	next := emptyStack(old.cluster)
	if pick(2) == 0 {
		next = earlier[pick(len(earlier))]
	}
	next.cluster = old.cluster
	if pick(2) == 0 {
		next.cluster, e.blockMoves = earlier[pick(len(earlier))].cluster, true
	}
	e.logf("the state is lost; the next has %d resources, with %s, cp %d and the pools %v",
		len(next.state), next.cluster.KubernetesVersion, *next.cluster.ControlPlane.Replicas, slices.Sorted(maps.Keys(next.cluster.WorkerPools)))
	e.use(next)
	e.gentle = false
	_ = e.recover(old.plan.Generation, pick(3)*pick(40))
	if e.keys == "" || e.isFenced() {
		e.checkFenced(old)
		_ = e.recover(old.plan.Generation, 0)
	}
	if e.keys == next.keys {
		e.logf("the recovery is refused, and the old state turns up")
		e.use(old)
		return
	}
	e.checkFenced(old)
	e.deleteUnknownClones()
}

// deleteUnknownClones does what a recovery's warning asks for a clone that has no mark, and of which its state knows nothing.
func (e *engine) deleteUnknownClones() {
	resources := slices.AppendSeq(slices.Clone(e.replaced), maps.Values(e.state))
	for _, vm := range slices.Clone(e.vms) {
		names := func(r stored) bool {
			return r.key.kind == wire.MachineType && r.outputs.Get("name").AsString() == vm.name
		}
		if vm.Mark.ClusterID == "" && !slices.ContainsFunc(resources, names) {
			e.logf("%s is deleted by hand", vm.name)
			e.remove(vm)
		}
	}
}

// checkFenced holds for another state as soon as any VM is marked: its update and each of its deletions are refused.
func (e *engine) checkFenced(old stack) {
	own := e.export()
	defer e.use(own)
	e.use(old)
	if !e.isFenced() {
		return
	}
	wantFenced := func(what string, err error) {
		if _, fenced := errors.AsType[machine.Fenced](err); !fenced {
			e.violate("%s of the old state is not refused as fenced: %v", what, err)
		}
	}
	wantFenced("the update", e.up(0))

	ctx, config := context.Background(), e.plannerConfig()
	request := p.DeleteRequest{Urn: resourceKey{kind: wire.IdentityType}.urn(), Properties: encode(e.t, e.identityState())}
	wantFenced("the teardown", e.start(outside{e, e.world}, config, false).Delete(ctx, request))
	config = config.Set("cluster", e.planInputs().Get("cluster")).Set("identity", property.New(e.keys))
	instance := e.start(outside{e, e.world}, config, false)
	// The order is a map's, and nothing that a refusal does depends on it.
	for key, resource := range old.state {
		if key != machinePlanKey {
			wantFenced("deleting "+key.String(), instance.Delete(ctx, p.DeleteRequest{Urn: key.urn(), Properties: resource.outputs}))
		}
	}
}

// finishRecovery does what the refusals of a recovery ask for: it rebuilds with the versions that the control planes run.
func (e *engine) finishRecovery() {
	if !e.isRecovering() {
		return
	}
	own := e.export().cluster
	for _, verified := range []bool{true, false} {
		var versions []spec.Version
		for _, vm := range e.vms {
			if vm.Name.IsControlPlane() && vm.HasJoined() && (!verified || !vm.Status.Unverified) {
				versions = append(versions, vm.Mark.Version)
			}
		}
		if len(versions) > 0 {
			e.cluster.KubernetesVersion = slices.MaxFunc(versions, spec.Version.Compare)
			for name := range e.cluster.WorkerPools {
				e.editPool(name, func(pool *spec.WorkerPool) { pool.KubernetesVersion = slices.MinFunc(versions, spec.Version.Compare) })
			}
		}
		err := e.upAndCheck(0)
		if err == nil {
			break
		}
		if !verified {
			e.violate("with every fault fixed, the recovery cannot be finished: %v", err)
		}
	}
	e.cluster = own
}

func TestALostStateOverAHealthyClusterChangesNoVMWhereverTheRecoveryIsKilled(t *testing.T) {
	for kind := range kinds {
		for fuse, killed := 1, true; killed; fuse += 3 {
			synctest.Test(t, func(t *testing.T) {
				e := newEngine(t, 1, kind)
				if e.cluster.IsHosted() {
					e.host(false)
				}
				must.Succeed(t, e.upAndCheck(0))
				e.editPool("a", func(pool *spec.WorkerPool) { pool.CPUs++ })
				e.cluster.ControlPlane.CPUs++
				must.Succeed(t, e.upAndCheck(0))
				old, before := e.export(), e.vmNames()

				e.use(emptyStack(e.cluster))
				killed = e.recover(0, fuse) != nil
				e.checkFenced(old)
				must.Succeed(t, e.recover(0, 0))
				if after := e.vmNames(); !slices.Equal(after, before) || e.isRecovering() {
					e.violate("the VMs were %v and are %v; still recovering: %t", before, after, e.isRecovering())
				}
				e.checkConverged()
			})
		}
	}
}

func TestMachinesBeyondABackupsSettingsStayUntilAnOrdinaryUpdate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, 1, withStatedHost)
		e.cluster.ControlPlane.Replicas = new(1)
		must.Succeed(t, e.upAndCheck(0))
		backedUp := e.export()
		e.cluster.ControlPlane.Replicas = new(3)
		e.cluster.WorkerPools["b"] = e.cluster.WorkerPools["a"]
		e.notePeaks()
		must.Succeed(t, e.upAndCheck(0))
		before := e.vmNames()

		e.use(emptyStack(backedUp.cluster))
		must.Succeed(t, e.recover(1, 0))
		if !slices.Equal(e.vmNames(), before) || len(e.plan.Surplus) != 4 {
			e.violate("the VMs are %v, of which %v have no slot", e.vmNames(), e.plan.Surplus)
		}
		must.Succeed(t, e.upAndCheck(0))
		if len(e.vms) != 3 {
			e.violate("the VMs are %v", e.vmNames())
		}
	})
}

func TestARecoveredStateStartsALostClusterOnlyFromASnapshot(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, 1, withStatedHost)
		must.Succeed(t, e.upAndCheck(0))
		for _, vm := range slices.Clone(e.vms) {
			e.remove(vm)
		}
		e.use(emptyStack(e.cluster))
		wantLost := func(err error) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), planner.LostControlPlane.Message) || len(e.vms) > 0 {
				e.violate("got %v, and the VMs %v", err, e.vmNames())
			}
		}
		wantLost(e.recover(1, 0))

		// The recovery is killed once the keys are in state, and a plain update has no snapshot.
		e.cluster.Restore = &spec.Restore{Snapshot: snapshot}
		must.Succeed(t, e.run("recover", 0, e.takeOver))
		e.cluster.Restore = nil
		wantLost(e.up(0))

		e.cluster.Restore = &spec.Restore{Snapshot: snapshot}
		must.Succeed(t, e.recover(1, 0))
		e.checkConverged()
		for _, vm := range e.vms {
			if vm.Ownership.Owner != e.owner() || vm.Name.Generation < 2 {
				e.violate("%s has the owner %q", vm.name, vm.Ownership.Owner)
			}
		}
	})
}

func TestAnUpdateInFlightStopsOnceItIsFenced(t *testing.T) {
	for at, stopped := 1, true; stopped; at += 2 {
		synctest.Test(t, func(t *testing.T) {
			e := newEngine(t, 1, withStatedHost)
			must.Succeed(t, e.upAndCheck(0))
			e.cluster.ControlPlane.CPUs++
			calls := 0
			var fenced []*simVM
			e.beforeCall = func() {
				calls++
				if calls == at {
					fenced = slices.Clone(e.vms)
					for _, vm := range fenced {
						vm.Ownership.Owner = "2000-01-02T00:00:00Z other"
					}
				}
			}
			err := e.up(0)
			_, stopped = errors.AsType[machine.Fenced](err)
			// A call that has been decided on still lands.
			gone := slices.DeleteFunc(fenced, func(vm *simVM) bool { return e.vm(vm.name) != nil })
			failed := slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Status.Phase == machine.Failed })
			if !stopped && (err != nil || calls > at+10) || len(gone) > 1 || failed {
				e.violate("fenced at call %d of %d: %v, with %d VMs destroyed since", at, calls, err, len(gone))
			}
		})
	}
}
