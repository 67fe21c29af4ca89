package planner

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// slot is the plan for one slot while it is being worked out.
type slot struct {
	machine.Slot
	entry Entry
	// kept is the VM that goes on filling the slot. It is nil when a new one is needed.
	kept *machine.VM
	// old are the VMs that go once the slot's machine serves, and cleared those that go before it is made.
	old, cleared []machine.VM
	// interrupted says that an earlier update began work here.
	interrupted bool
	// regained says that this update brings the kept VM back into the stack's state.
	regained bool
}

func (s *slot) settled() bool {
	return s.kept != nil && s.kept.Status.Phase == machine.Joined && !s.kept.Status.Untried && len(s.old) == 0 && !s.regained
}

func (s *slot) name(cluster string, generation int) {
	if s.kept != nil {
		s.entry.Name, s.entry.Address, s.entry.Others = s.kept.Name.String(), s.kept.Mark.Address, s.kept.Mark.Others
		return
	}
	s.entry.Name, s.entry.New = machine.Name{Cluster: cluster, Slot: s.Slot, Generation: generation}.String(), true
}

// clearWhere moves old VMs ahead of the new one.
func (s *slot) clearWhere(first func(machine.VM) bool) {
	var rest []machine.VM
	for _, vm := range s.old {
		if first(vm) {
			s.cleared = append(s.cleared, vm)
		} else {
			rest = append(rest, vm)
		}
	}
	s.old = rest
}

func (s *slot) finish() Entry {
	for _, vm := range s.cleared {
		s.entry.Clear = append(s.entry.Clear, vm.Name.String())
	}
	return s.entry
}

// slots decides, for each slot of a pool, which of its VMs stays, if any.
func (in Input) slots(pool spec.Pool) []*slot {
	slots := make([]*slot, *pool.Replicas)
	for i := range slots {
		slots[i] = &slot{Slot: machine.Slot{Pool: pool.Name, Index: i}}
	}
	for _, vm := range in.VMs {
		if vm.Name.Pool == pool.Name && vm.Name.Index < len(slots) {
			slots[vm.Name.Index].old = append(slots[vm.Name.Index].old, vm)
		}
	}
	var judges []func(machine.VM) string
	for _, part := range pool.ZonePools() {
		judges = append(judges, in.judge(part))
	}
	for _, s := range slots {
		if len(s.old) == 0 {
			if s.Index < len(in.Last.Pools[pool.Name]) {
				s.entry.Reason = vmIsGone
			}
			continue
		}
		slices.SortFunc(s.old, func(a, b machine.VM) int { return cmp.Compare(a.Name.Generation, b.Name.Generation) })
		newest := s.old[len(s.old)-1]
		s.interrupted = len(s.old) > 1 || newest.Status.Superseded || newest.Status.Phase != machine.Joined
		judge := judges[s.Index%len(judges)]
		if s.entry.Reason = judge(newest); s.entry.Reason == "" {
			in.keep(s, len(s.old)-1)
		} else if i := in.fallback(s.old, judge); i >= 0 {
			in.keep(s, i)
		} else {
			in.spareOne(s)
		}
	}
	return slots
}

// spareOne leaves one joined VM to serve until the new one does, so that a slot never has three.
func (in Input) spareOne(s *slot) {
	s.clearWhere(func(vm machine.VM) bool { return vm.Status.Phase != machine.Joined })
	if len(s.old) > 1 {
		spared := s.old[max(0, slices.IndexFunc(s.old, in.healthy))].Name
		s.clearWhere(func(vm machine.VM) bool { return vm.Name != spared })
	}
}

// judge returns a function that says why a VM of a pool's part cannot stay, or "" if it can.
func (in Input) judge(pool spec.Pool) func(machine.VM) string {
	shape, usable, addressSources := in.shape(pool), pool.Network.Usable(), in.Cluster.AddressSources(pool)
	renewal := in.Now.Add(in.Cluster.Certificates.RenewBefore.Std())
	return func(vm machine.VM) string {
		status := vm.Status
		withdrawn := slices.IndexFunc(addressSources, func(s spec.AddressSource) bool { return !s.Usable.Contains(vm.Mark.Others[s.Key]) })
		switch changes := shape.Changes(vm.Mark.Shape); {
		case len(changes) > 0:
			return strings.Join(changes, ", ") + " changed"
		case status.Phase == machine.Failed:
			return "it failed to join"
		case status.Phase == machine.Joining && !status.Address.IsValid() && len(conflictsOf(vm)) > 0:
			return "its address is in use"
		case status.Superseded && !hasServed(vm), status.Phase != machine.Joining && status.Phase != machine.Joined:
			return "an earlier update stopped half way"
		// Only a founder that runs can tell whether its init succeeded. Its address is saved with its payload.
		case status.Phase == machine.Joining && !vm.PoweredOn && (!status.RunsInit || !status.Address.IsValid()):
			return "it was powered off before it joined"
		case status.Phase == machine.Joining && in.Health != nil && in.Health.Nodes[vm.Name.String()].IsStrangerTo(vm):
			return "somebody else's node has its name"
		case !pool.Network.DHCP && !usable.Contains(vm.Mark.Address):
			return "network.addresses no longer holds its address"
		case withdrawn >= 0:
			return addressSources[withdrawn].Field + " no longer holds its address"
		case pool.Balancer && slices.ContainsFunc(in.backends, func(a netip.Addr) bool { return !slices.Contains(vm.Mark.Backends, a) }):
			return "the control plane has addresses that it does not forward to"
		case slices.Contains(in.Cluster.Replace, vm.Name.String()):
			return "replace names it"
		case !status.CertificateExpiry.IsZero() && renewal.After(status.CertificateExpiry):
			return "its certificates are due for renewal"
		case in.dueForRemediation(vm):
			return "it has been NotReady for longer than remediation.notReadyFor"
		}
		return ""
	}
}

// healthy is true unless the cluster says otherwise. For a control plane it is etcd that counts.
func (in Input) healthy(vm machine.VM) bool {
	if in.Cluster.IsBalancer(vm.Name.Pool) {
		return vm.PoweredOn
	}
	if in.Health == nil {
		return true
	}
	if vm.Name.IsControlPlane() {
		member, ok := in.Health.Members.Find(vm.Name.String(), vm.Status.Address)
		return ok && member.Serves()
	}
	return in.Health.Nodes[vm.Name.String()].Ready
}

func (in Input) notReady(vm machine.VM) bool {
	return in.Health != nil && vm.Status.Phase == machine.Joined && !in.Cluster.IsBalancer(vm.Name.Pool) && !in.Health.Nodes[vm.Name.String()].Ready
}

// dueForRemediation also holds for a VM whose Node was deleted: a kubelet does not register twice.
func (in Input) dueForRemediation(vm machine.VM) bool {
	remediation := in.Cluster.Remediation
	return remediation != nil && in.notReady(vm) &&
		in.Now.Sub(in.Health.Nodes[vm.Name.String()].Since) >= remediation.NotReadyFor.Std()
}
