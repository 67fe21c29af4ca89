package machine

import "net/netip"

// VM is a machine as vCenter has it now.
type VM struct {
	Name Name
	// Ref is the managed object ID.
	Ref string
	// Mark is zero on a clone that was interrupted before it was configured.
	Mark   Mark
	Status Status
	// Ownership is zero unless the cluster was recovered.
	Ownership Ownership
	// Power is zero unless the cluster was once stopped.
	Power Power
	// Stopped says that the VM is marked as stopped, whether or not it is powered on, and that no start has passed it over.
	Stopped bool
	// UUID is the BIOS UUID.
	UUID      string
	GuestID   string
	PoweredOn bool
	// TakenBack says that the VM is a copy, such as a backup product restores, which the user has adopted in place of the original.
	TakenBack bool
	// Disconnected says that vCenter cannot reach the VM's host, so PoweredOn may be stale.
	Disconnected bool
	// GuestAddresses are those that VMware Tools reports for the first adapter, a virtual IP included.
	GuestAddresses []netip.Addr
	// Guestinfo holds the guestinfo.* keys.
	Guestinfo map[string]string
	// Revision lets a wait tell whether the VM has changed since it was read.
	Revision uint64
}

// Runs tells whether vCenter sees the VM run now.
func (vm VM) Runs() bool { return vm.PoweredOn && !vm.Disconnected }

// HasJoined tells whether the VM is a member of the cluster, which it still is while it leaves.
func (vm VM) HasJoined() bool { return vm.Status.Phase == Joined || vm.Status.Phase == Leaving }

// HasChannel tells whether the machine was given the agent of the maintenance channel, and still has it.
func (vm VM) HasChannel() bool { return vm.Status.Channel != "" }

// HasServed tells whether the VM has been seen to work. The machine that ran kubeadm init is never marked as unverified, and
// gets its certificate's expiry only once it serves.
func (vm VM) HasServed() bool {
	return vm.HasJoined() && !vm.Status.Unverified && (!vm.Status.RunsInit || !vm.Status.CertificateExpiry.IsZero())
}

// ProviderID is what the vSphere cloud controller and CSI driver call the VM.
func (vm VM) ProviderID() string { return "vsphere://" + vm.UUID }
