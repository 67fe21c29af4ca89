package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// State is how a machine is doing.
type State string

// The states. A machine is NotReady also if it has left etcd, or is a balancer that is off. It is Changing while it joins or leaves.
const (
	Ready    State = "ready"
	NotReady State = "not_ready"
	Gone     State = "gone"
	Changing State = "changing"
	Stopped  State = "stopped"
	Unknown  State = "unknown"
)

// States lists them all.
var States = []State{Ready, NotReady, Gone, Changing, Stopped, Unknown}

// Machine is the one that serves in a slot, or should.
type Machine struct {
	Name  machine.Name
	State State
	// Problem and Since say how and when it broke.
	Problem string
	Since   time.Time
	// vm is zero if there is none.
	vm machine.VM
}

func (m Machine) isBroken() bool { return m.State == NotReady || m.State == Gone }

// machines has one for each slot of the last plan.
func (o *Observation) machines() (all []Machine) {
	bySlot, stopped := o.vmsBySlot(), machine.IsStopped(o.VMs)
	for _, pool := range slices.Sorted(maps.Keys(o.Applied.Plan.Pools)) {
		for _, entry := range o.Applied.Plan.Pools[pool] {
			name, filled := machine.ParseName(o.Applied.Cluster.Name, entry.Name)
			if !filled {
				continue
			}
			m := o.judge(name, entry.New && o.Applied.Unfinished, bySlot[name.Slot])
			if stopped {
				m.State, m.Problem = Stopped, ""
			}
			if m.isBroken() {
				m.Since = o.brokenSince(m)
			}
			all = append(all, m)
		}
	}
	return all
}

func (o *Observation) vmsBySlot() map[machine.Slot][]machine.VM {
	bySlot := map[machine.Slot][]machine.VM{}
	for _, vm := range o.VMs {
		bySlot[vm.Name.Slot] = append(bySlot[vm.Name.Slot], vm)
	}
	return bySlot
}

func serves(vm machine.VM) bool { return vm.Status.Phase == machine.Joined && vm.HasServed() }

// judge goes by the newest VM of a slot that has served. With underWay, an update has set out to make the planned one.
func (o *Observation) judge(planned machine.Name, underWay bool, vms []machine.VM) Machine {
	m := Machine{Name: planned}
	for _, vm := range vms {
		if serves(vm) && vm.Name.Generation > m.vm.Name.Generation {
			m.Name, m.vm = vm.Name, vm
		}
	}
	switch {
	case !o.VMsKnown:
		m.State = Unknown
	case serves(m.vm):
		m.State, m.Problem = o.health(m.vm)
	case len(vms) > 0 || underWay:
		m.State = Changing
	default:
		m.State, m.Problem = Gone, "its VM is gone"
	}
	return m
}

func (o *Observation) health(vm machine.VM) (_ State, problem string) {
	name := vm.Name.String()
	node, registered := o.Nodes[name]
	_, isMember := o.Members.Find(name, vm.Status.Address)
	switch balancer := o.Applied.Cluster.IsBalancer(vm.Name.Pool); {
	case balancer && vm.Disconnected:
		return Unknown, ""
	case balancer && !vm.PoweredOn:
		return NotReady, "it is powered off"
	case balancer:
		return Ready, ""
	case o.Nodes == nil:
		return Unknown, ""
	case !registered && vm.Status.Rejoining:
		return Changing, ""
	case !registered:
		return NotReady, "its Node is gone"
	case !node.Ready:
		return NotReady, "it is NotReady"
	case vm.Name.IsControlPlane() && o.Members != nil && !isMember:
		return NotReady, "it is no longer a member of etcd"
	}
	return Ready, ""
}

// brokenSince prefers Kubernetes' word, which is what the planner goes by, and which a restart does not lose.
func (o *Observation) brokenSince(m Machine) time.Time {
	name := m.Name.String()
	if node, registered := o.Nodes[name]; registered && !node.Ready {
		return m.vm.NotReadySince(node)
	}
	if since, seen := o.Memory.BrokenSince[name]; seen {
		return since
	}
	return o.Now
}

func (o *Observation) controlPlanes() []machine.VM {
	return slices.DeleteFunc(slices.Clone(o.VMs), func(vm machine.VM) bool { return !vm.Name.IsControlPlane() || !vm.HasJoined() })
}
