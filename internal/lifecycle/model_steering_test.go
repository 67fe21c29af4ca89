package lifecycle_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/testutil/must"
)

// The commands and the settings by which a person steers an update.

var (
	nodeRemoved   = newEvent("`slipway remove` took a node away")
	removalKilled = newEvent("`slipway remove` was killed at work")
	poolUpdated   = newEvent("--pool changed one pool and left another behind")
	canaryStopped = newEvent("--nodes replaced a machine and left another behind")
	partialKilled = newEvent("--pool or --nodes was killed at work")
	pauseHeld     = newEvent("a paused pool stayed behind")
	skewOpened    = newEvent("an update ended with machines of two minor releases")
	stopHeld      = newEvent("a stopped cluster refused an update")
)

// widen makes room for more pools, and may add failure domains and a database.
func (e *engine) widen() {
	wide, err := spec.Load([]byte(strings.NewReplacer("10.0.0.42", "10.0.0.90", "%s", endpoints[e.kind]).Replace(baseSpec)))
	must.Succeed(e.t, err)
	e.cluster = wide
	for _, name := range []string{"x", "y", "z"}[:[]int{0, 2, 3}[e.random.IntN(3)]] {
		e.cluster.FailureDomains = append(e.cluster.FailureDomains, spec.FailureDomain{Name: name, Placement: spec.Placement{Cluster: name}})
	}
	e.logf("%d failure domains", len(e.cluster.FailureDomains))
	e.resize("a")
	e.cluster.Gates.Timeout = spec.Duration(time.Minute)
	if e.random.IntN(3) == 0 {
		e.logf("it runs a database")
		e.deployDatabase()
	}
}

func (e *engine) somePool() string {
	return pickOne(e, slices.Sorted(maps.Keys(e.cluster.WorkerPools)))
}

func pickOne[T any](e *engine, choices []T) T { return choices[e.random.IntN(len(choices))] }

func (e *engine) resize(name string) {
	pick := e.random.IntN
	e.editPool(name, func(pool *spec.WorkerPool) {
		least := pick(3)
		if pick(2) == 0 {
			pool.Replicas, pool.Autoscale = nil, &spec.Autoscale{Min: least, Max: least + 1 + pick(3)}
			e.logf("spec: %s has autoscale %+v", name, *pool.Autoscale)
		} else {
			pool.Replicas, pool.Autoscale = new(1+pick(4)), nil
			e.logf("spec: %s has %d replicas", name, *pool.Replicas)
		}
	})
}

// betweenUpdates edits the stack file, annotates nodes, and lets the watcher work while the edit is pending.
func (e *engine) betweenUpdates() {
	for range e.random.IntN(3) {
		e.steer()
	}
	e.notePeaks()
	switch e.random.IntN(12) {
	case 0:
		e.stopAndStart()
	case 1:
		e.killSome()
		e.repairByHand()
	case 2, 3, 4, 5, 6, 7, 8:
		e.killSome()
		e.watch()
	case 9:
		e.unbalanceAndShrink()
	}
}

// unbalanceAndShrink leaves a gap in a large pool, so that its highest slot need not be in the fullest failure domain.
func (e *engine) unbalanceAndShrink() {
	if len(e.cluster.FailureDomains) == 0 || e.isRecovering() || e.random.IntN(2) == 0 {
		return
	}
	name := e.somePool()
	resize := func(replicas int) error {
		e.logf("spec: %s has %d replicas", name, replicas)
		e.editPool(name, func(pool *spec.WorkerPool) { pool.Replicas, pool.Autoscale = &replicas, nil })
		return e.upAndCheck(0)
	}
	if resize(4) == nil {
		e.removeSomeNode(name, 0)
		_ = resize(2)
	}
}

func (e *engine) steer() {
	name, pick := e.somePool(), e.random.IntN
	switch pick(10) {
	case 0, 1:
		e.resize(name)
	case 2:
		e.cluster.WorkerPools["d"] = spec.WorkerPool{Machines: spec.Machines{CPUs: 2}}
		e.resize("d")
	case 3:
		e.editPool(name, func(pool *spec.WorkerPool) { pool.Paused = !pool.Paused })
		e.logf("spec: %s is paused: %t", name, e.cluster.WorkerPools[name].Paused)
	case 4:
		surge, unavailable := 25*pick(3), 50*pick(2)
		e.editPool(name, func(pool *spec.WorkerPool) {
			pool.MaxSurge, pool.MaxUnavailable, pool.MaxSurgePercent, pool.MaxUnavailablePercent = nil, nil, &surge, new(max(unavailable, 25-surge))
			pool.CPUs = 2 + pick(2)
		})
		e.logf("spec: %s rolls by %d%% and %d%%", name, surge, unavailable)
	case 5:
		e.cluster.KubernetesVersion.Minor = min(35, e.cluster.KubernetesVersion.Minor+1)
		e.logf("spec: %s", e.cluster.KubernetesVersion)
	case 6:
		e.cluster.Image.Template = pickOne(e, []string{"good", "other"})
		e.logf("spec: %s", e.cluster.Image.Template)
	case 7, 8:
		e.spoilAndShrink(name)
	case 9:
		if names := e.nodeNames(); len(names) > 0 {
			node := e.nodes[pickOne(e, names)]
			node.Held = true
			e.logf("%s is held", node.Name)
		}
	}
}

// spoilAndShrink marks a node or takes its power away, and may lower its pool's size.
func (e *engine) spoilAndShrink(name string) {
	vms := slices.DeleteFunc(slices.Clone(e.vms), func(vm *simVM) bool { return vm.Name.Pool != name || e.nodes[vm.name] == nil })
	if len(vms) == 0 {
		return
	}
	vm := pickOne(e, vms)
	if e.random.IntN(2) == 0 {
		e.logf("%s is marked to go first", vm.name)
		e.nodes[vm.name].MarkedForRemoval = true
	} else {
		e.logf("fault: %s is powered off", vm.name)
		e.pullPlug(vm)
	}
	if e.random.IntN(3) > 0 {
		e.logf("spec: %s has %d replicas", name, len(vms)-1)
		e.editPool(name, func(pool *spec.WorkerPool) { pool.Replicas, pool.Autoscale = new(len(vms)-1), nil })
	}
}

func (e *engine) runSomeCommand(fuse int) {
	switch choice := e.random.IntN(6); {
	case choice > 2 || e.isRecovering() || !e.has(appliedKey.kind):
		_ = e.upAndCheck(fuse)
	case choice == 0:
		var names []string
		for _, pool := range e.cluster.Pools() {
			names = append(names, pool.Name)
		}
		_ = e.upWithin(override.Override{Pools: slices.Compact([]string{pickOne(e, names), pickOne(e, names)})}, fuse)
	case choice == 1:
		_ = e.upWithin(override.Override{Nodes: 1 + e.random.IntN(2)}, fuse)
	default:
		e.removeSomeNode(e.somePool(), fuse)
	}
}

// removeSomeNode is `slipway remove`.
func (e *engine) removeSomeNode(name string, fuse int) {
	entries, pool := e.storedPlan().Pools[name], e.cluster.WorkerPools[name]
	staying := len(entries) - 1
	stated, _ := e.cluster.Pool(name)
	if least, _ := stated.Bounds(); staying < 0 || pool.Autoscale != nil && staying < least || least > len(entries) || e.request() != nil {
		return
	}
	node := pickOne(e, entries).Name
	scale := override.Scale{Remove: []string{node}}
	if pool.Autoscale == nil {
		scale.Replicas = new(min(*stated.Replicas, staying))
		e.editPool(name, func(pool *spec.WorkerPool) { pool.Replicas = scale.Replicas })
	} else {
		e.cancelGrowth(name)
	}
	if e.nodes[node] != nil {
		e.nodes[node].MarkedForRemoval = true
	}
	existed, effects := e.vm(node) != nil, e.effects
	err := e.upWithin(override.Override{Scale: map[string]override.Scale{name: scale}}, fuse)
	if err == nil && (e.vm(node) != nil || e.nodes[node] != nil) {
		e.violate("%s is removed, and still there", node)
	}
	e.happened(nodeRemoved, err == nil && existed)
	e.happened(removalKilled, e.wasKilled && e.effects > effects)
}

// upWithin runs an update of the pipeline's, and checks that it takes no healthy machine away that is outside its scope.
func (e *engine) upWithin(asked override.Override, fuse int) error {
	steered := asked.Nodes+len(asked.Pools)+len(asked.Scale) > 0
	if steered {
		e.logf("with the pools %v, %d nodes and the scale %+v", asked.Pools, asked.Nodes, asked.Scale)
	}
	// A replacement that has begun may be finished.
	healthy := slices.DeleteFunc(e.healthy(), func(vm *simVM) bool {
		return slices.ContainsFunc(e.vms, func(other *simVM) bool { return other != vm && other.Name.Slot == vm.Name.Slot })
	})
	effects := e.effects
	e.asked = asked
	err := e.up(fuse)
	scope, replaced := e.scope(), 0
	e.asked = override.Override{}

	for _, vm := range e.retired(healthy) {
		entry, _ := e.plan.Entry(vm.Name.Slot)
		switch {
		case e.isBalancer(vm) && strings.Contains(entry.Reason, "does not forward"):
		case !scope.Covers(vm.Name.Pool):
			e.violate("%s goes in an update of %v", vm.name, asked.Pools)
		case !e.wants(vm.Name.Slot):
		case e.cluster.WorkerPools[vm.Name.Pool].Paused:
			e.violate("%s is replaced although its pool is paused", vm.name)
		default:
			replaced++
		}
	}
	if asked.Nodes > 0 && replaced > asked.Nodes {
		e.violate("--nodes %d has replaced %d healthy machines", asked.Nodes, replaced)
	}
	e.happened(holdKept, err != nil && strings.Contains(err.Error(), machine.HoldAnnotation))
	e.happened(partialKilled, asked.Nodes+len(asked.Pools) > 0 && e.wasKilled && e.effects > effects)
	if err == nil && steered {
		e.checkSettled()
	}
	if err == nil {
		e.checkLeftBehind(scope, replaced, e.effects > effects)
	}
	return err
}

// checkLeftBehind wants a reason for each machine that lags behind the settings after an update, and the plan to say so.
func (e *engine) checkLeftBehind(scope planner.Scope, replaced int, changed bool) {
	for _, vm := range e.vms {
		paused := e.cluster.WorkerPools[vm.Name.Pool].Paused
		// Whether all are as the settings say, when nothing holds any back, is for checkConverged.
		if !paused && len(scope.Pools) == 0 && scope.Replacements == nil || !e.plan.Names(vm.Name) {
			continue
		}
		rolls := slices.ContainsFunc(e.lagOf(vm), func(field string) bool { return field != machine.SSHKeysField && field != machine.RegistriesField })
		entry, _ := e.plan.Entry(vm.Name.Slot)
		switch {
		case !rolls:
		case !entry.Held:
			e.violate("%s lags in %v, and the plan does not say so", vm.name, e.lagOf(vm))
		case paused:
			e.happened(pauseHeld, true)
		case !scope.Covers(vm.Name.Pool):
			e.happened(poolUpdated, replaced > 0)
		case scope.Replacements == nil:
			e.violate("%s lags in %v after an update of its pool", vm.name, e.lagOf(vm))
		default:
			e.happened(canaryStopped, changed)
		}
		e.happened(skewOpened, vm.Mark.Version.Minor < e.vms[len(e.vms)-1].Mark.Version.Minor)
	}
}

// checkSettled holds after every update that succeeds, however much it leaves for later.
func (e *engine) checkSettled() {
	for _, entries := range e.plan.Pools {
		for _, entry := range entries {
			if vm, node := e.vm(entry.Name), e.nodes[entry.Name]; vm == nil || !vm.serves() || node != nil && node.cordoned {
				e.violate("%s is planned, and does not serve", entry.Name)
			}
		}
	}
	for _, vm := range e.vms {
		if !e.plan.Names(vm.Name) && !slices.Contains(e.plan.Surplus, vm.name) && vm.Mark.ClusterID != "" {
			e.violate("%s is left, and the plan does not know of it", vm.name)
		}
	}
}

// stopAndStart marks the VMs as `slipway stop` does. That may be killed before it has powered all of them off.
func (e *engine) stopAndStart() {
	if len(e.vms) == 0 || slices.ContainsFunc(e.vms, func(vm *simVM) bool { return !vm.serves() }) {
		return
	}
	mark := func(stopped bool) {
		for _, vm := range e.vms {
			vm.Stopped, vm.Power = stopped, machine.Power{ClusterID: identity.ID, Stopped: stopped, At: time.Now()}
		}
	}
	running := slices.DeleteFunc(slices.Clone(e.vms), func(vm *simVM) bool { return !vm.PoweredOn })
	off := running[e.random.IntN(len(running)+1):]
	e.logf("the cluster is stopped, and %d VMs are off", len(off))
	mark(true)
	for _, vm := range off {
		e.pullPlug(vm)
	}
	effects := e.effects
	e.watch()
	_, refused := errors.AsType[machine.Stopped](e.up(0))
	if !refused || e.effects > effects {
		e.violate("a stopped cluster is changed, or its update is not refused as stopped")
	}
	e.happened(stopHeld, true)

	e.logf("the cluster is started")
	for _, vm := range off {
		vm.PoweredOn = true
	}
	e.pass(2 * time.Second)
	mark(false)
}
