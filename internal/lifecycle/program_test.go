package lifecycle_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// The resources that the components declare, and their edges. The components' own tests hold them to the same graph.

const vmType = "vsphere:index/virtualMachine:VirtualMachine"

var (
	machinePlanKey = resourceKey{kind: wire.MachinePlanType}
	apiEndpointKey = resourceKey{kind: wire.APIEndpointType}
	clusterInitKey = resourceKey{kind: wire.ClusterInitType}
	appliedKey     = resourceKey{kind: wire.AppliedType}
	updateEndKey   = resourceKey{kind: wire.UpdateEndType}
	addonsKey      = resourceKey{kind: wire.KubeadmAddonsType}
)

func (e *engine) plannerConfig() property.Map {
	var config wire.Config
	if e.cluster.IsHosted() {
		config.External = &wire.External{Kubeconfig: "unread", Drain: e.cluster.Drain}
	}
	return encode(e.t, config)
}

func (e *engine) planInputs() property.Map {
	inputs := wire.MachinePlanInputs{Cluster: e.cluster, Identity: e.keys, KeepHealthy: e.keepsHealthy(), Recovery: e.recovery}
	inputs.Slots, inputs.Scaled, inputs.Scope = e.statedSlots(), slices.Sorted(maps.Keys(e.asked.Scale)), e.scope()
	cloned := []string{}
	for _, name := range e.clones {
		cloned = append(cloned, name.String())
	}
	storedVMs, err := json.Marshal(cloned)
	must.Succeed(e.t, err)
	inputs.StoredVMs = string(storedVMs)
	for key, resource := range e.state {
		if key.kind == wire.MachineType {
			inputs.Contents.Generation = max(inputs.Contents.Generation, e.parse(resource.outputs.Get("name").AsString()).Generation)
		}
	}
	inputs.Contents.Initialized = e.has(wire.ClusterInitType)
	if last, exists := e.state[machinePlanKey]; exists {
		text, err := json.Marshal(resource.ToResourcePropertyMap(last.outputs).Mappable())
		must.Succeed(e.t, err)
		inputs.LastPlan = string(text)
	}
	return encode(e.t, inputs)
}

// replan tells whether another update would change the plan.
func (e *engine) replan() (bool, error) {
	defer func() { e.direct = false }()
	planning := e.start(outside{e, e.world}, e.plannerConfig(), true)
	if err := e.settleSlots(context.Background(), planning, e.storedPlan()); err != nil {
		return false, err
	}
	_, diff, err := e.diff(context.Background(), planning, machinePlanKey, e.planInputs())
	return diff.HasChanges, err
}

func (e *engine) update(ctx context.Context) error {
	before, effects := e.plan, e.effects
	err := e.runProgram(ctx)
	if e.asked.LastApplied == nil {
		e.noteOutcome(before, e.effects > effects, err)
	}
	return err
}

func (e *engine) runProgram(ctx context.Context) error {
	config, last := e.plannerConfig(), e.state[machinePlanKey].outputs.Get("plan")
	inputs, err := e.planMachines(ctx, e.start(outside{e, e.world}, config, true))
	if err != nil {
		return err
	}

	// These come with the API endpoint.
	settings := inputs.Get("cluster").AsMap().Delete(spec.ReplaceField, spec.VolumeLossField)
	config = config.Set("cluster", property.New(settings)).Set("identity", inputs.Get("identity"))
	instance := e.start(outside{e, e.world}, config.Set(wire.SlotsKey, inputs.Get(wire.SlotsKey)), true)
	e.beforeEndpoint = true
	if err := e.recordSettings(ctx, instance); err != nil {
		return err
	}
	err = e.execute(e.steps(ctx, instance))
	if err == nil {
		err = e.recordEnd()
	}
	if e.plan.InPlaceFailure != "" && !last.Equals(e.state[machinePlanKey].outputs.Get("plan")) {
		return errors.Join(err, errors.New(e.plan.InPlaceFailure))
	}
	if err != nil && !e.continueOnError {
		return err
	}
	return errors.Join(err, e.deleteOld(ctx, instance))
}

// planMachines does all up to the MachinePlan's step, and returns that resource's inputs.
func (e *engine) planMachines(ctx context.Context, planning p.Provider) (inputs property.Map, err error) {
	defer func() { e.direct = false }()
	last := e.storedPlan()
	if err := e.settleSlots(ctx, planning, last); err != nil {
		return inputs, err
	}
	judge := e.judgeSlots(last)
	if err := e.preview(ctx, last); err != nil {
		return inputs, err
	}
	inputs = e.planInputs()
	if err := e.register(ctx, planning, machinePlanKey, inputs); err != nil {
		return inputs, err
	}
	e.readPlan()
	judge()
	return inputs, nil
}

// outputOf is zero if the state lacks the resource.
func outputOf[T any](e *engine, key resourceKey, name string) T {
	value, err := wire.Convert[T](resource.ToResourcePropertyValue(e.state[key].outputs.Get(name).WithSecret(false)).Mappable())
	must.Succeed(e.t, err)
	return value
}

func (e *engine) storedPlan() planner.Plan { return outputOf[planner.Plan](e, machinePlanKey, "plan") }

func (e *engine) readPlan() {
	plan := e.storedPlan()
	if !plan.SameMachines(e.plan) {
		e.logf("plan %+v", plan.Pools)
		if !e.blockMoves && slices.ContainsFunc(plan.Pools[spec.BalancerPool], func(entry planner.Entry) bool {
			return strings.Contains(entry.Reason, "does not forward")
		}) {
			e.violate("a balancer is replaced although the control plane has kept its size")
		}
	}
	e.plan = plan
}

func (e *engine) parse(text string) machine.Name {
	name, ok := machine.ParseName(e.cluster.Name, text)
	if !ok {
		e.violate("%q is no machine's name", text)
	}
	return name
}

func nodesOf(pool string, slots []int) (keys []resourceKey) {
	for _, index := range slots {
		keys = append(keys, resourceKey{wire.NodeType, machine.Slot{Pool: pool, Index: index}})
	}
	return keys
}

func (e *engine) steps(ctx context.Context, instance p.Provider) []step {
	apiEndpoint := step{key: apiEndpointKey, run: func() error {
		e.beforeEndpoint = false
		settings, inputs := encode(e.t, e.cluster), encode(e.t, e.apiEndpointInputs())
		for _, field := range []string{spec.VolumeLossField, spec.ReplaceField} {
			inputs = inputs.Set(field, settings.Get(field))
		}
		return e.register(ctx, instance, apiEndpointKey, inputs)
	}}
	initNode := step{key: clusterInitKey, after: []resourceKey{apiEndpointKey}, run: func() error {
		e.joining = e.plan.Pools[spec.ControlPlanePool][0].Name
		err := e.register(ctx, instance, clusterInitKey, encode(e.t, wire.ClusterInitInputs{Name: e.joining}))
		e.joining, e.initialized = "", e.initialized || err == nil
		return err
	}}
	if e.plan.Initializing {
		initNode.after = append(initNode.after, resourceKey{vmType, machine.Slot{Pool: spec.ControlPlanePool}})
	}
	addons := step{key: addonsKey, run: func() error {
		inputs := wire.KubeadmAddons{KubernetesVersion: e.cluster.KubernetesVersion, KeepHealthy: e.keepsHealthy()}
		if oldest := e.plan.OldestAPIServer; e.isPartial() && !oldest.IsZero() {
			inputs.KubernetesVersion, inputs.KeepHealthy = oldest, true
		}
		return e.register(ctx, instance, addonsKey, encode(e.t, inputs))
	}}
	joinable, current := clusterInitKey, addonsKey
	if e.cluster.IsHosted() {
		joinable, current = apiEndpointKey, apiEndpointKey
	}
	var steps []step
	for _, name := range e.plan.Surplus {
		// It has no slot, so its key has its name.
		key := resourceKey{wire.MachineType, machine.Slot{Pool: name}}
		inputs := encode(e.t, wire.MachineInputs{Name: name, Surplus: true})
		steps = append(steps, step{key: key, run: func() error { return e.register(ctx, instance, key, inputs) }})
		addons.after = append(addons.after, key)
	}
	for _, pool := range e.cluster.Pools() {
		for _, entry := range e.plan.Pools[pool.Name] {
			owner, vm, node := e.slotSteps(ctx, instance, pool, entry)
			switch {
			case pool.Balancer:
				apiEndpoint.after = append(apiEndpoint.after, node.key)
			case pool.IsControlPlane():
				addons.after = append(addons.after, node.key)
			case entry.New && e.plan.WorkersWait:
				owner.after = append(owner.after, current)
			}
			if !pool.Balancer {
				node.after = append(node.after, joinable)
				if len(entry.Clear) > 0 {
					owner.after = append(owner.after, apiEndpointKey)
				}
			}
			steps = append(steps, owner, vm, node)
		}
	}
	if e.cluster.IsHosted() {
		return append(steps, apiEndpoint)
	}
	return append(steps, apiEndpoint, initNode, addons)
}

func (e *engine) apiEndpointInputs() wire.APIEndpointInputs {
	inputs := wire.APIEndpointInputs{Name: e.cluster.Name}
	if !e.cluster.IsHosted() {
		inputs.APIAddress = e.apiAddress
	}
	if e.kind == withBalancerAPI {
		inputs.TargetGroups = []balancer.TargetGroup{{ARN: "arn"}}
	}
	return inputs
}

func (e *engine) slotSteps(ctx context.Context, instance p.Provider, pool spec.Pool, entry planner.Entry) (owner, vm, node step) {
	name := e.parse(entry.Name)
	owner = step{key: resourceKey{wire.MachineType, name.Slot}, after: nodesOf(pool.Name, entry.After)}
	owner.run = func() error {
		return e.register(ctx, instance, owner.key, encode(e.t, wire.MachineInputs{Name: entry.Name, Address: entry.Address, Clear: entry.Clear}))
	}
	vm = step{key: resourceKey{vmType, name.Slot}, after: []resourceKey{owner.key}}
	vm.run = func() error {
		if entry.Adopted != "" {
			delete(e.clones, name.Slot)
			return nil
		}
		if e.clones[name.Slot] == name {
			return nil
		}
		run, err := instance.Invoke(ctx, p.InvokeRequest{Token: wire.RunFunction})
		must.Succeed(e.t, err)
		if !e.state[owner.key].outputs.Get("prepared").Equals(run.Return.Get("id")) {
			e.violate("%s needs a VM, and gets no template because this run has not prepared it", name)
		}
		return e.commit(e.clone(pool, name, entry), func() { e.clones[name.Slot] = name })
	}
	node = step{key: resourceKey{wire.NodeType, name.Slot}, after: append(nodesOf(pool.Name, entry.JoinAfter), vm.key)}
	node.run = func() error {
		e.joining = entry.Name
		defer func() { e.joining = "" }()
		inputs := wire.NodeInputs{Name: entry.Name, VM: entry.Name, Held: entry.Held && e.recovery == nil || e.asked.LastApplied != nil}
		return e.register(ctx, instance, node.key, encode(e.t, inputs))
	}
	return owner, vm, node
}

// clone is the vSphere plugin's create: the VM first, and only then its marks and its power.
func (e *engine) clone(pool spec.Pool, name machine.Name, entry planner.Entry) error {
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
		vm.Ownership = machine.Ownership{ClusterID: identity.ID, Owner: e.owner()}
		if pool.IsControlPlane() {
			vm.Mark.Block = e.plan.ControlPlaneBlock
		}
		if pool.Balancer {
			vm.Mark.Backends = e.plan.Backends
		}
		e.checkClone(vm)
		e.checkAgreed(vm)
	})
	return nil
}
