package lifecycle_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch"
)

// The watcher's decisions, carried out with the settings that the state records, while the stack file has others.

var (
	workerRepaired       = newEvent("the watcher replaced a worker")
	controlPlaneRepaired = newEvent("the watcher replaced a control plane")
	balancerRepaired     = newEvent("the watcher replaced a balancer")
	renewed              = newEvent("the watcher renewed a control plane")
	editLeft             = newEvent("the watcher made a machine that a pending edit would replace")
	watcherKilled        = newEvent("the watcher was killed at work")
	watcherResumed       = newEvent("the watcher finished what it was killed in")
	failedRollLeft       = newEvent("the watcher left a failed roll alone")
	mustHeal             = newEvent("the watcher had to heal a cluster, and did")
	repairedByHand       = newEvent("`slipway repair` replaced a machine")
)

// agreement is the model's own note of what the pipeline has last set out to build, to hold the state's record against.
type agreement struct {
	cluster spec.Cluster
	slots   map[string][]int
	// failed is set from an update that stopped half way through its work on machines, until that work is done.
	failed bool
}

type simWatcher struct {
	history watch.History
	memory  watch.Memory
	// pending has the stack file's settings while the watcher's update runs.
	pending spec.Cluster
	simAutoscaler
}

func (e *engine) agree() {
	e.agreed.cluster, e.agreed.slots = e.cluster, e.plan.Slots()
	e.agreed.cluster.WorkerPools = maps.Clone(e.cluster.WorkerPools)
	e.agreed.failed = e.agreed.failed && e.hasWorkLeft()
}

func (e *engine) noteOutcome(before planner.Plan, changed bool, err error) {
	began := changed && !slices.Equal(wire.PlannedMachines(before), wire.PlannedMachines(e.plan))
	e.agreed.failed = err != nil && (e.agreed.failed || began) && e.hasWorkLeft()
}

func (e *engine) hasWorkLeft() bool {
	planned := wire.PlannedMachines(e.plan)
	return slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Mark.ClusterID != "" && !slices.Contains(planned, vm.name) }) ||
		slices.ContainsFunc(planned, func(name string) bool {
			entry, _ := e.plan.Entry(e.parse(name).Slot)
			return entry.New && (e.vm(name) == nil || !e.vm(name).serves())
		})
}

// checkAgreed holds for each VM that is made with the settings last applied.
func (e *engine) checkAgreed(vm *simVM) {
	if e.asked.LastApplied == nil {
		return
	}
	differs := func(cluster spec.Cluster) bool {
		pool, exists := cluster.Pool(vm.Name.Pool)
		return !exists || len(machine.ShapeOf(cluster, pool.At(vm.Name.Index), identity.DigestKey()).Changes(vm.Mark.Shape)) > 0
	}
	if differs(e.agreed.cluster) {
		e.violate("%s is made with other settings than those last applied", vm.name)
	}
	if e.agreed.cluster.WorkerPools[vm.Name.Pool].Autoscale == nil && !slices.Contains(e.agreed.slots[vm.Name.Pool], vm.Name.Index) {
		e.violate("%s is made, and the last update gave its pool the slots %v", vm.name, e.agreed.slots[vm.Name.Pool])
	}
	e.happened(editLeft, differs(e.watcher.pending))
}

// killSome takes none, one or two machines away.
func (e *engine) killSome() {
	for range pickOne(e, []int{0, 0, 1, 1, 1, 1, 2}) {
		if len(e.vms) == 0 || !e.has(wire.ClusterInitType) && !e.cluster.IsHosted() {
			return
		}
		vm := pickOne(e, e.vms)
		if e.random.IntN(2) == 0 {
			e.logf("fault: %s is deleted", vm.name)
			e.remove(vm)
		} else {
			e.logf("fault: %s is powered off", vm.name)
			e.pullPlug(vm)
		}
	}
}

// lastApplied reads the state as the command does.
func (e *engine) lastApplied() (applied watch.Applied) {
	must.Succeed(e.t, json.Unmarshal([]byte(outputOf[wire.Applied](e, appliedKey, "applied").Settings), &applied.Cluster))
	progress := e.progress()
	applied.Plan = e.storedPlan()
	applied.Cluster = applied.Cluster.WithSlots(applied.Plan.Slots())
	applied.Digest, applied.Unfinished, applied.ByRepair = progress.Digest, progress.Unfinished(), progress.ByRepair
	applied.ClusterID, applied.Owner = identity.ID, e.owner()
	return applied
}

func (e *engine) observe(applied watch.Applied) watch.Observation {
	o := watch.Observation{Applied: applied, VMsKnown: true, History: e.watcher.history, Memory: e.watcher.memory}
	var err error
	o.Nodes, err = e.Nodes(e.t.Context())
	if err != nil {
		o.Nodes = nil
	} else if !e.cluster.IsHosted() {
		o.Members, _ = e.Members(e.t.Context())
	}
	o.VMs, err = e.List(e.t.Context(), func(machine.Name) bool { return true })
	must.Succeed(e.t, err)
	o.Now = time.Now()
	return o
}

const (
	// idleTime is beyond the default notReadyFor. After so many of them in a row the watcher has nothing more to do.
	idleTime, idleLooks = 11 * time.Minute, 3
	mostActions         = 5
)

// watch gives the watcher a turn, in which its first updates may be killed.
func (e *engine) watch() {
	if !e.has(wire.AppliedType) {
		return
	}
	e.logf("the watcher's turn")
	applied, effects, w := e.lastApplied(), e.effects, &e.watcher
	e.askForScaling(e.observe(applied))
	calm, troubled := e.isCalm(applied), e.hasBrokenMachine()
	kills, wasKilled := e.random.IntN(3), false
	var decision watch.Decision
	idle := 0
	for actions := 0; idle < idleLooks && actions < mostActions+kills; {
		o := e.observe(applied)
		o.Scale = e.pendingScale(o)
		decision = watch.Decide(o)
		w.memory = decision.Memory
		if len(decision.Actions) == 0 {
			idle++
			e.pass(3 * time.Second)
			time.Sleep(idleTime)
			continue
		}
		idle, actions = 0, actions+1
		fuse := 0
		if actions <= kills {
			fuse = 1 + e.random.IntN(90)
		}
		killed, err := e.carryOut(applied, decision.Actions[0], fuse)
		applied = e.lastApplied()
		switch {
		case killed && e.random.IntN(4) == 0:
			return
		case killed:
			wasKilled, w.memory = true, watch.Memory{}
		case err != nil && calm:
			e.violate("with nothing in its way, the watcher fails: %v", err)
		case err != nil:
			e.failScaling(e.observe(applied), decision.Actions[0].Scale, err)
		default:
			e.happened(watcherResumed, wasKilled)
		}
	}
	e.happened(failedRollLeft, e.agreed.failed && e.effects == effects)
	limited := slices.ContainsFunc(decision.Holds, func(hold watch.Hold) bool {
		return hold.Reason == watch.RateLimited || hold.Reason == watch.KeepsFailing
	})
	if !calm || limited {
		return
	}
	if e.hasBrokenMachine() || applied.Unfinished || idle < idleLooks {
		e.violate("the watcher has not healed the cluster; its holds are %+v", decision.Holds)
	}
	e.happened(mustHeal, troubled)
	e.checkScaled()
}

// hasBrokenMachine goes by the last plan.
func (e *engine) hasBrokenMachine() bool { return len(e.brokenMachines()) > 0 }

func (e *engine) brokenMachines() (names []string) {
	for _, name := range wire.PlannedMachines(e.plan) {
		if vm := e.vm(name); vm == nil || !e.works(vm) {
			names = append(names, name)
		}
	}
	return names
}

// isCalm tells whether nothing excuses a watcher that leaves a machine broken, or a request unmet.
func (e *engine) isCalm(applied watch.Applied) bool {
	// A balancer counts against maxUnhealthy only if its VM is gone.
	counted := slices.DeleteFunc(e.brokenMachines(), func(name string) bool { return e.vm(name) != nil && e.isBalancer(e.vm(name)) })
	guarded := slices.ContainsFunc(e.nodeNames(), func(name string) bool { return e.nodes[name].pinned || e.nodes[name].Held })
	odd := func(vm *simVM) bool {
		expiry := vm.Status.CertificateExpiry
		return vm.Stopped || !vm.serves() || !e.plan.Names(vm.Name) ||
			!expiry.IsZero() && time.Until(expiry) < 24*time.Hour || !vm.isFrom("good") && !vm.isFrom("other")
	}
	switch template := applied.Cluster.Image.Template; {
	case applied.Unfinished, !e.has(wire.MachinePlanType), e.isRecovering(), len(e.plan.Surplus) > 0:
	case !slices.Equal(wire.PlannedMachines(applied.Plan), e.progress().Planned):
	case template != "good" && template != "other", len(counted) > 1, guarded, !e.quorate(), slices.ContainsFunc(e.vms, odd):
	case e.claiming, len(e.volumes) > 0, len(e.neighbour.addresses) > 0, len(e.foreign) > 2:
	// A new worker may not be newer than an API server, and a pool that was left out may be beyond its bounds.
	case !applied.Plan.OldestAPIServer.IsZero(), e.cluster.IsHosted() && e.server.Minor < applied.Cluster.KubernetesVersion.Minor:
	case slices.ContainsFunc(applied.Plan.Held, func(held forecast.Held) bool { return held.Action != forecast.Replace }):
	// Only an update puts back the target that was taken out by hand.
	case e.kind == withBalancerAPI && !e.leadsTo(func(*simVM) bool { return true }):
	default:
		return true
	}
	return false
}

func (e *engine) carryOut(applied watch.Applied, action watch.Action, fuse int) (killed bool, err error) {
	const id = "the watcher"
	w, began, effects := &e.watcher, time.Now(), e.effects
	e.logf("the watcher will %s", action.Reason)
	w.history = w.history.Begin(action, id, began)
	repair := &override.LastApplied{Renew: action.Renew, Only: &override.Only{Machines: action.Retires}}
	existed := e.vmNames()
	err = e.repair(applied, override.Override{LastApplied: repair, Replace: action.Replace, Scale: action.Scale}, action.Check, fuse)
	if e.wasKilled {
		e.happened(watcherKilled, e.effects > effects)
		return true, err
	}
	result := watch.Succeeded
	if err != nil {
		result = watch.Failed
	}
	w.history = w.history.End(action.Kind, id, began, result, time.Now())
	for _, name := range action.Repairs {
		repaired, pool := err == nil && e.effects > effects, e.parse(name).Pool
		e.happened(balancerRepaired, repaired && e.cluster.IsBalancer(pool))
		e.happened(controlPlaneRepaired, repaired && pool == spec.ControlPlanePool)
		e.happened(workerRepaired, repaired && pool != spec.ControlPlanePool && !e.cluster.IsBalancer(pool))
	}
	e.happened(renewed, err == nil && action.Renew && !slices.Equal(existed, e.vmNames()))
	e.countScaling(action.Scale, existed, err)
	return false, err
}

// repairByHand is `slipway repair`, once a node is due.
func (e *engine) repairByHand() {
	if !e.progress().AllowsRepair() {
		return
	}
	time.Sleep(idleTime)
	effects := e.effects
	err := e.repair(e.lastApplied(), override.Override{LastApplied: &override.LastApplied{}}, nil, e.random.IntN(2)*e.random.IntN(90))
	e.happened(repairedByHand, err == nil && e.effects > effects)
}

// repair runs an update with the settings last applied, and checks that it does nothing but what it is there for.
func (e *engine) repair(applied watch.Applied, asked override.Override, approve func(forecast.Forecast) error, fuse int) error {
	e.watcher.pending, e.cluster = e.cluster, asked.Apply(applied.Cluster.WithSlots(nil))
	e.asked, e.approve, e.gentle = asked, approve, false
	defer func() {
		e.cluster, e.asked, e.approve = e.watcher.pending, override.Override{}, nil
		e.notePeaks()
	}()
	e.notePeaks()
	// What the stack file names in replace was the business of the update that it came with.
	e.cluster.Replace = nil
	healthy, effects := e.healthy(), e.effects
	e.cluster.Replace = asked.Apply(applied.Cluster).Replace
	err := e.run("repair", fuse, e.update)

	if e.agreed.failed && e.effects > effects {
		e.violate("a repair has gone on with a failed roll")
	}
	for _, vm := range e.retired(healthy) {
		entry, _ := e.plan.Entry(vm.Name.Slot)
		expiry := vm.Status.CertificateExpiry
		due := asked.LastApplied.Renew && !expiry.IsZero() && time.Until(expiry) < e.cluster.Certificates.RenewBefore.Std()
		unreaching := e.isBalancer(vm) && strings.Contains(entry.Reason, "does not forward")
		if !due && !unreaching && !e.watcher.mayGo[vm.name] {
			e.violate("the healthy machine %s goes, and nobody has asked for that", vm.name)
		}
	}
	if err == nil {
		e.checkSettled()
	}
	return err
}
