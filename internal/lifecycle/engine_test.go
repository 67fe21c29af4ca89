package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/ledger"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
)

// engine does what Pulumi does with the components' graph: it takes the steps in any order that their
// edges allow, stops at the first failure, commits only what finished, and deletes at the very end.
type engine struct {
	*world
	plan    ledger.Plan
	founded bool
	addons  spec.Version
	// front is what the frontend is given, and hasFrontend says that state holds it.
	front       machine.Front
	hasFrontend bool
	// blockMoves is set by what may give the control plane new addresses, until an update converges.
	blockMoves bool
	// slots has the names that state holds for each slot's three resources.
	slots  map[machine.Slot]*slotState
	claims map[machine.Name]int
	// replaced machines and nodes wait for their deletion.
	oldMachines, oldNodes []machine.Name
}

type slotState struct{ machine, vm, node machine.Name }

type step struct {
	name  string
	after []string
	run   func() error
}

// up runs one update, killed after so many calls unless that is 0.
func (e *engine) up(fuse int) error { return e.run("up", fuse, e.update) }

func (e *engine) run(command string, fuse int, work func(context.Context, *lifecycle.Operator) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	e.fuse, e.killed, e.kill = fuse, false, cancel
	e.born = e.born || slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Status.Founder && vm.done })
	e.logf("%s", command)
	err := work(ctx, e.operator())
	e.logf("%s ends: %v", command, err)
	e.fuse, e.killed, e.beforeFrontend = 0, false, false
	return err
}

func (e *engine) operator() *lifecycle.Operator {
	o := &lifecycle.Operator{
		Cluster: e.cluster, Identity: identity, Front: e.front, Fleet: e.world, API: e.world,
		Progress: func(context.Context, string) {},
	}
	if e.kind != withExternalControlPlane {
		o.Etcd = e.world
	}
	if e.kind == withBalancerAPI {
		o.Balancer = simBalancer{e.world}
	}
	return o
}

func (e *engine) replan(ctx context.Context, o *lifecycle.Operator) (ledger.Plan, error) {
	var taken []machine.Name
	for _, vm := range e.vms {
		taken = append(taken, vm.Name)
	}
	e.direct = !e.hasBalancerVM()
	defer func() { e.direct = false }()
	return o.Plan(ctx, ledger.Input{Last: e.plan, Taken: taken})
}

func (e *engine) update(ctx context.Context, o *lifecycle.Operator) error {
	plan, err := e.replan(ctx, o)
	if err != nil {
		return err
	}
	if !plan.SameMachines(e.plan) {
		e.plan = plan
		e.logf("plan %+v", plan)
	}
	if !e.blockMoves && slices.ContainsFunc(plan.Pools[spec.BalancerPool], func(entry ledger.Entry) bool {
		return strings.Contains(entry.Reason, "does not forward")
	}) {
		e.violate("a balancer is replaced although the control plane has kept its size")
	}
	e.beforeFrontend = true
	if err := e.execute(e.steps(ctx, o)); err != nil {
		return err
	}
	return e.deleteOld(ctx, o)
}

func (e *engine) execute(steps []step) error {
	done := map[string]bool{}
	for len(steps) > 0 {
		e.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		i := slices.IndexFunc(steps, func(s step) bool {
			return !slices.ContainsFunc(s.after, func(name string) bool { return !done[name] })
		})
		if i < 0 {
			e.violate("the steps wait for each other: %v", steps)
		}
		if err := steps[i].run(); err != nil {
			return fmt.Errorf("%s: %w", steps[i].name, err)
		}
		done[steps[i].name] = true
		steps = slices.Delete(steps, i, i+1)
	}
	return nil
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

func (e *engine) parse(text string) machine.Name {
	name, ok := machine.ParseName(e.cluster.Name, text)
	if !ok {
		e.violate("%q is no machine's name", text)
	}
	return name
}

func nodeSteps(pool string, slots []int) (names []string) {
	for _, slot := range slots {
		names = append(names, fmt.Sprint("node ", pool, slot))
	}
	return names
}

func (e *engine) steps(ctx context.Context, o *lifecycle.Operator) []step {
	frontend := step{name: "frontend", run: func() error { return e.frontend(ctx, o) }}
	founder := step{name: "founder", after: []string{frontend.name}, run: func() error { return e.found(ctx, o) }}
	if e.plan.Founding {
		founder.after = append(founder.after, fmt.Sprint("vm ", spec.ControlPlanePool, 0))
	}
	addons := step{name: "addons", run: func() error {
		if e.addons == e.cluster.KubernetesVersion {
			return nil
		}
		return e.commit(o.FinishControlPlane(ctx), func() { e.addons = e.cluster.KubernetesVersion })
	}}
	joinable, current := founder.name, addons.name
	if e.cluster.IsHosted() {
		joinable, current = frontend.name, frontend.name
	}
	var steps []step
	for _, pool := range e.cluster.Pools() {
		for i, entry := range e.plan.Pools[pool.Name] {
			slot := e.slotSteps(ctx, o, pool, i, entry)
			if pool.Balancer {
				frontend.after, steps = append(frontend.after, slot[2].name), append(steps, slot...)
				continue
			}
			if slot[2].after = append(slot[2].after, joinable); len(entry.Clear) > 0 {
				slot[0].after = append(slot[0].after, frontend.name)
			}
			if pool.IsControlPlane() {
				addons.after = append(addons.after, slot[2].name)
			} else if entry.New && e.plan.WorkersWait {
				slot[0].after = append(slot[0].after, current)
			}
			steps = append(steps, slot...)
		}
	}
	if e.cluster.IsHosted() {
		return append(steps, frontend)
	}
	return append(steps, frontend, founder, addons)
}

// frontend is created once, and updated when its address has moved or the balancer has drifted.
func (e *engine) frontend(ctx context.Context, o *lifecycle.Operator) error {
	e.beforeFrontend = false
	record := func() { e.hasFrontend = true }
	if e.cluster.IsHosted() {
		if e.hasFrontend {
			return nil
		}
		return e.commit(o.AwaitExternal(ctx), record)
	}
	if err := o.CheckFront(ctx, e.front); err != nil || o.Balancer == nil {
		return e.commit(err, record)
	}
	members, err := o.Members(ctx)
	if err != nil {
		return err
	}
	if drifted, err := o.Balancer.Drifted(ctx, members); err != nil || e.hasFrontend && !drifted {
		return err
	}
	return e.commit(o.Balancer.Sync(ctx, members), record)
}

func (e *engine) found(ctx context.Context, o *lifecycle.Operator) error {
	if e.founded {
		if standing, err := o.Standing(ctx); err != nil || standing != lifecycle.Lost {
			return err
		}
	}
	e.joining = e.plan.Pools[spec.ControlPlanePool][0].Name
	err := o.Found(ctx, e.parse(e.joining), e.founded)
	e.joining = ""
	return e.commit(err, func() { e.founded, e.born = true, true })
}

func (e *engine) slotSteps(ctx context.Context, o *lifecycle.Operator, pool spec.Pool, index int, entry ledger.Entry) []step {
	name, id := e.parse(entry.Name), fmt.Sprint(" ", pool.Name, index)
	if e.slots[name.Slot] == nil {
		e.slots[name.Slot] = &slotState{}
	}
	state := e.slots[name.Slot]
	// replace makes a resource unless state has it, and queues the one that it displaces.
	replace := func(current *machine.Name, old *[]machine.Name, create func() error) func() error {
		return func() error {
			if *current == name {
				return nil
			}
			return e.commit(create(), func() {
				if old != nil && current.Generation > 0 {
					*old = append(*old, *current)
				}
				*current = name
			})
		}
	}
	return []step{
		{"machine" + id, nodeSteps(pool.Name, entry.After), replace(&state.machine, &e.oldMachines, func() error {
			var first []machine.Name
			for _, text := range entry.Clear {
				first = append(first, e.parse(text))
			}
			return o.Prepare(ctx, name, entry.Address, first)
		})},
		{"vm" + id, []string{"machine" + id}, replace(&state.vm, nil, func() error { return e.clone(pool, name, entry) })},
		{"node" + id, append(nodeSteps(pool.Name, entry.JoinAfter), "vm"+id), replace(&state.node, &e.oldNodes, func() error {
			e.joining = entry.Name
			vm, err := o.Join(ctx, name)
			e.claims[name], e.joining = vm.Status.Claims, ""
			return err
		})},
	}
}

// clone is the vSphere plugin's create: the VM first, and only then its marks and its power.
func (e *engine) clone(pool spec.Pool, name machine.Name, entry ledger.Entry) error {
	if err := e.call(); err != nil {
		return err
	}
	if e.vm(entry.Name) != nil {
		e.violate("%s is cloned twice", name)
	}
	vm := &simVM{name: entry.Name, due: time.Now(), VM: machine.VM{Name: name, Ref: entry.Name, UUID: entry.Name, Guestinfo: map[string]string{}}}
	e.vms = append(e.vms, vm)
	if err := e.call(); err != nil {
		return err
	}
	e.act("clone "+entry.Name, func() {
		vm.PoweredOn = true
		vm.Mark = machine.Mark{
			ClusterID: identity.ID, Name: entry.Name, Address: entry.Address, Others: entry.Others,
			Version: pool.KubernetesVersion, Shape: e.plan.Shapes[pool.At(name.Index).Key()],
		}
		if pool.Balancer {
			vm.Mark.Backends = e.plan.Backends
		}
	})
	return nil
}

// deleteOld deletes nodes, then VMs from state, then machines. Those of one kind run concurrently in the
// engine, so here one that fails is tried again after the others.
func (e *engine) deleteOld(ctx context.Context, o *lifecycle.Operator) error {
	removed := slices.DeleteFunc(slices.SortedFunc(maps.Keys(e.slots), compareSlots), func(s machine.Slot) bool { return s.WantedBy(e.cluster) })
	wave := func(old *[]machine.Name, current func(*slotState) *machine.Name, remove func(context.Context, machine.Name) error) error {
		names := slices.Clone(*old)
		for _, slot := range removed {
			if name := *current(e.slots[slot]); name.Generation > 0 {
				names = append(names, name)
			}
		}
		e.random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		var failures error
		for range 2 {
			failures = nil
			names = slices.DeleteFunc(names, func(name machine.Name) bool {
				err := e.commit(remove(ctx, name), func() {
					*old = slices.DeleteFunc(*old, func(other machine.Name) bool { return other == name })
					if held := current(e.slots[name.Slot]); *held == name {
						*held = machine.Name{}
					}
				})
				failures = errors.Join(failures, err)
				return err == nil
			})
		}
		return failures
	}
	dropNode := func(ctx context.Context, name machine.Name) error { return o.DropNode(ctx, name, e.claims[name]) }
	if err := wave(&e.oldNodes, func(s *slotState) *machine.Name { return &s.node }, dropNode); err != nil {
		return err
	}
	for _, slot := range removed {
		e.slots[slot].vm = machine.Name{}
	}
	return wave(&e.oldMachines, func(s *slotState) *machine.Name { return &s.machine }, o.DropMachine)
}

func compareSlots(a, b machine.Slot) int {
	return slices.Compare([]byte(fmt.Sprint(a)), []byte(fmt.Sprint(b)))
}
