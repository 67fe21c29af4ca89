package planner

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const certificatesDue = "its certificates are due for renewal"

// replacementReason returns a function that says why a VM of a zone pool must be replaced, or "" if it can stay.
func (in Input) replacementReason(pool spec.Pool) func(machine.VM) string {
	shape := in.shape(pool)
	credentials := machine.CredentialsOf(in.Cluster, pool, in.DigestKey)
	usable := pool.Network.Usable()
	addressSources := in.Cluster.AddressSources(pool)
	renewal := in.Now.Add(in.Cluster.Certificates.RenewBefore.Std())
	return func(vm machine.VM) string {
		status := vm.Status
		withdrawn := slices.IndexFunc(addressSources, func(s spec.AddressSource) bool { return !s.Usable.Contains(vm.Mark.Others[s.Key]) })
		switch changes := shape.Changes(vm.ShapeAfter(credentials)); {
		case len(changes) > 0:
			return strings.Join(changes, ", ") + " changed"
		case status.Phase == machine.Failed:
			return "it failed to join"
		case status.Phase == machine.Joining && !status.Address.IsValid() && len(conflictsOf(vm)) > 0:
			return "its address is in use"
		case status.Superseded && !isVerified(vm), status.Phase != machine.Joining && status.Phase != machine.Joined:
			return "an earlier update stopped half way"
		// A machine that may have run init is not replaced while it is off, since only a running one can tell whether
		// that succeeded. Its address is saved when its payload is sent.
		case status.Phase == machine.Joining && !vm.PoweredOn && (!status.RunsInit || !status.Address.IsValid()):
			return "it was powered off before it joined"
		case status.Phase == machine.Joining && in.Health != nil && in.Health.Nodes[vm.Name.String()].IsForeignTo(vm):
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
			return certificatesDue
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
	return in.Health != nil && vm.Status.Phase == machine.Joined &&
		!in.Cluster.IsBalancer(vm.Name.Pool) && !in.Health.Nodes[vm.Name.String()].Ready
}

// dueForRemediation also holds for a VM whose Node was deleted: a kubelet does not register twice.
func (in Input) dueForRemediation(vm machine.VM) bool {
	remediation := in.remediation()
	return remediation != nil && in.notReady(vm) && !in.awaitsRejoin(vm) && in.Scope.mayRepair(vm) &&
		in.Now.Sub(vm.NotReadySince(in.Health.Nodes[vm.Name.String()])) >= remediation.NotReadyFor.Std()
}
