package components

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Node describes one of a cluster's nodes.
type Node struct {
	Name string `pulumi:"name"`
	// Role is control-plane or worker.
	Role       string `pulumi:"role"`
	Pool       string `pulumi:"pool"`
	Address    string `pulumi:"address"`
	ProviderID string `pulumi:"providerID"`
}

// machines declares the slots of one pool, the control plane included. Each slot is a machine, its VM and
// its node, under a logical name that stays while one generation replaces another.
type machines struct {
	*Foundation
	ctx    *pulumi.Context
	parent pulumi.Resource
	name   string
	pool   spec.Pool
	// rollout is the ControlPlane's. Balancers have none.
	rollout *pulumix.Output[[]pulumi.Resource]

	// vms and nodes are in the order of slots.
	slots []int
	vms   []*slotVM
	nodes []*nodeResource
	// declared is closed once nodes is complete, since the plan may make a slot wait for a later one.
	declared chan struct{}
}

// planned is what the plan says of one slot.
type planned struct {
	planner.Entry
	// pool is the slot's zone pool.
	pool         spec.Pool
	site         machine.Site
	initializing bool
	workersWait  bool
	shape        machine.Shape
	backends     []netip.Addr
}

func (f *Foundation) machines(ctx *pulumi.Context, parent pulumi.Resource, name string, pool spec.Pool) *machines {
	slots, isWorkerPool := f.poolSlots[pool.Name]
	if !isWorkerPool {
		slots = pool.Slots()
	}
	return &machines{Foundation: f, ctx: ctx, parent: parent, name: name, pool: pool, slots: slots, declared: make(chan struct{})}
}

// finish must be called, also after an error, or the program never ends.
func (m *machines) finish() { close(m.declared) }

func (m *machines) logicalName(slot int) string { return fmt.Sprintf("%s-%d", m.name, slot) }

func (m *machines) plan(slot int) pulumix.Output[planned] {
	return pulumix.ApplyErr(m.machinePlan, func(state wire.MachinePlanState) (planned, error) {
		entry, found := state.Plan.Entry(machine.Slot{Pool: m.pool.Name, Index: slot})
		if !found {
			return planned{}, fmt.Errorf("%s is not in the plan; update the whole stack, with no --target", m.logicalName(slot))
		}
		zonePool := m.pool.At(slot)
		p := planned{
			Entry: entry, pool: zonePool, site: state.Sites[zonePool.Key()], shape: state.Plan.Shapes[zonePool.Key()],
			initializing: state.Plan.Initializing, workersWait: state.Plan.WorkersWait,
		}
		if m.pool.Balancer {
			p.backends = state.Plan.Backends
		}
		return p, nil
	})
}

// after makes a resource wait for the nodes of the slots that the plan picks. Fixed edges between the slots
// would make a first creation serial.
func (m *machines) after(slot int, pick func(planned) (slots []int, others []pulumi.Resource)) pulumi.ResourceOption {
	return pulumi.DependsOnInputs(derive[pulumi.ResourceArrayOutput](m.plan(slot), func(p planned) []pulumi.Resource {
		slots, resources := pick(p)
		for _, slot := range slots {
			<-m.declared
			if i, found := slices.BinarySearch(m.slots, slot); found && i < len(m.nodes) {
				resources = append(slices.Clip(resources), m.nodes[i])
			}
		}
		return resources
	}))
}

// afterRollout keeps a change to the pod network from overlapping one to a slot.
func (m *machines) afterRollout(slot int, waits func(planned) bool) pulumi.ResourceOption {
	if m.rollout == nil {
		return pulumi.Composite()
	}
	return pulumi.DependsOnInputs(pulumix.Apply2(m.plan(slot), *m.rollout, func(p planned, rollout []pulumi.Resource) []pulumi.Resource {
		if !waits(p) {
			return nil
		}
		return rollout
	}).Untyped().(pulumi.ResourceArrayOutput))
}

func (m *machines) machineName(slot int) pulumi.StringOutput {
	return derive[pulumi.StringOutput](m.plan(slot), func(p planned) string { return p.Name })
}

// declareVMs declares each slot's machine and VM. One that first retires another waits for the endpoint, and
// while the control plane changes, they all wait for controlPlane.
func (m *machines) declareVMs(endpoint []pulumi.Resource, controlPlane ...pulumi.Resource) error {
	for _, slot := range m.slots {
		plan := m.plan(slot)
		owner := &machineResource{}
		inputs := pulumi.Map{
			"name":   m.machineName(slot),
			"clear":  derive[pulumi.StringArrayOutput](plan, func(p planned) []string { return append([]string{}, p.Clear...) }),
			"reason": derive[pulumi.StringOutput](plan, func(p planned) string { return p.Reason }),
			"address": derive[pulumi.StringOutput](plan, func(p planned) string {
				// This cannot fail, and gives "" under DHCP.
				text, _ := p.Address.MarshalText()
				return string(text)
			}),
		}
		if m.pool.Image.OVA != "" || m.pool.Image.VMDK != "" {
			inputs["supply"] = pulumix.ApplyErr(plan, func(p planned) (map[string]any, error) { return wire.Convert[map[string]any](p.site.Staging) })
		}
		afterQueue := m.after(slot, func(p planned) (_ []int, others []pulumi.Resource) {
			if len(p.Clear) > 0 {
				others = endpoint
			}
			if p.New && p.workersWait {
				others = slices.Concat(others, controlPlane)
			}
			return p.After, others
		})
		// While there is no cluster, the pod network waits for the first VM.
		afterPodNetwork := m.afterRollout(slot, func(p planned) bool { return len(p.Clear) > 0 && !p.initializing })
		err := m.ctx.RegisterResource(wire.MachineType, m.logicalName(slot), inputs, owner,
			pulumi.Parent(m.parent), pulumi.Provider(m.lifecycle), pulumi.DependsOn(m.ready), afterQueue, afterPodNetwork)
		if err != nil {
			return err
		}
		m.vms = append(m.vms, m.declareUnlessAdopted(slot, owner))
	}
	return nil
}

// declareNodes declares each slot's node, to join once all of joinable are there.
func (m *machines) declareNodes(joinable ...pulumi.Resource) error {
	for i, vm := range m.vms {
		slot := m.slots[i]
		// The provider reads labels and taints from the spec. They are inputs so that a change is a diff.
		labels, taints := pulumi.ToStringMap(kubeadm.Labels(m.pool.At(slot))), pulumi.StringArray{}
		for _, taint := range kubeadm.Taints(m.Spec, m.pool) {
			taints = append(taints, pulumi.String(taint.ToString()))
		}
		inputs := pulumi.Map{"name": m.machineName(slot), "vm": vm.uuid, "labels": labels, "taints": taints}
		if tags := m.tags(slot); tags != nil {
			inputs["tags"] = tags
		}
		m.holdNode(slot, inputs)
		node := &nodeResource{}
		err := m.ctx.RegisterResource(wire.NodeType, m.logicalName(slot), inputs, node,
			pulumi.Parent(m.parent), pulumi.Provider(m.lifecycle), pulumi.DependsOn(joinable),
			m.after(slot, func(p planned) ([]int, []pulumi.Resource) { return p.JoinAfter, nil }),
			m.afterRollout(slot, func(planned) bool { return true }),
			// When the whole cluster goes there is nothing to drain to, and it may be dead.
			pulumi.DeletedWith(m.clusterIdentity))
		if err != nil {
			return err
		}
		m.nodes = append(m.nodes, node)
	}
	return m.declareRule()
}

func (m *machines) declareRule() error {
	if !m.Spec.KeepsApart(m.pool) {
		return nil
	}
	var names pulumi.StringArray
	for _, node := range m.nodes {
		names = append(names, node.Name)
	}
	rule := &bareResource{}
	defer m.composition.include(rule)
	return register(m.ctx, wire.AntiAffinityRuleType, m.name, pulumi.Map{"pool": pulumi.String(m.pool.Name), "machines": names}, rule,
		pulumi.Parent(m.parent), pulumi.Provider(m.lifecycle), pulumi.DeletedWith(m.clusterIdentity))
}

func (m *machines) nodeResources() []pulumi.Resource {
	resources := make([]pulumi.Resource, len(m.nodes))
	for i, node := range m.nodes {
		resources[i] = node
	}
	return resources
}

func (m *machines) describe() pulumix.Output[[]Node] {
	role := "worker"
	if m.pool.IsControlPlane() {
		role = "control-plane"
	}
	var nodes []pulumix.Output[[]Node]
	for _, node := range m.nodes {
		nodes = append(nodes, pulumix.Apply3(node.Name, node.Address, node.ProviderID, func(name, address, providerID string) []Node {
			return []Node{{Name: name, Role: role, Pool: m.pool.Name, Address: address, ProviderID: providerID}}
		}))
	}
	return concat(nodes)
}

func concat(lists []pulumix.Output[[]Node]) pulumix.Output[[]Node] {
	switch len(lists) {
	case 0:
		return pulumix.Val([]Node{})
	case 1:
		return lists[0]
	}
	half := len(lists) / 2
	return pulumix.Apply2(concat(lists[:half]), concat(lists[half:]), func(a, b []Node) []Node { return append(slices.Clip(a), b...) })
}
