package machine

import (
	"encoding/json"
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// The marks are extraConfig keys outside guestinfo, so a guest can neither read nor forge them.
const (
	// MarkKey holds a Mark, set when the VM is made.
	MarkKey = "slipway.machine"
	// StatusKey holds a Status, set by the provider.
	StatusKey = "slipway.status"
	// TakeBackKey is set by an administrator, to the instance UUID of a copy that is to count as the machine. It says
	// nothing of a copy of that copy.
	TakeBackKey = "slipway.takeBack"
)

// Mark says whose a VM is and what it was made as.
type Mark struct {
	ClusterID string `json:"clusterId"`
	Cluster   string `json:"cluster"`
	Name      string `json:"name"`
	// Address is the static address. Under DHCP there is none.
	Address netip.Addr `json:"address,omitzero"`
	// Others are its further static addresses, by the key of their spec.Staging.
	Others  map[string]netip.Addr `json:"others,omitempty"`
	Version spec.Version          `json:"version,omitzero"`
	Shape   Shape                 `json:"shape"`
	// Disks is how many disks the VM was made with.
	Disks int `json:"disks"`
	// RootDisk is the path of the first disk where that is a copy, which lies outside the VM's directory.
	RootDisk string `json:"rootDisk,omitempty"`
	// Backends are the addresses to which a balancer forwards.
	Backends []netip.Addr `json:"backends,omitempty"`
	// Endpoint is the API's host and port where the spec states them, and Block a control plane's block of addresses.
	// They are for other clusters to keep off.
	Endpoint string       `json:"endpoint,omitempty"`
	Block    []netip.Addr `json:"block,omitempty"`
}

// Encode returns the value of MarkKey.
func (m Mark) Encode() (string, error) {
	data, err := json.Marshal(m)
	return string(data), err
}

// Phase is how far a machine has come.
type Phase string

// The phases, in order. A machine that fails stays failed.
const (
	// Cloned is a VM that the stack state may not hold.
	Cloned Phase = ""
	// Joining is a VM that the stack state holds and that may have been sent its payload.
	Joining Phase = "joining"
	Failed  Phase = "failed"
	Joined  Phase = "joined"
	Leaving Phase = "leaving"
	// Left is a VM that is powered off and of which the cluster knows nothing any more.
	Left Phase = "left"
)

// Status is what has happened to a VM. It lives in vCenter because a killed update records nothing in state.
type Status struct {
	// Name and InstanceUUID tell the VM from a copy of it, which has the same marks.
	Name         string `json:"name"`
	InstanceUUID string `json:"instanceUuid"`
	Phase        Phase  `json:"phase,omitempty"`
	// RunsInit is set before the VM is told to run kubeadm init.
	RunsInit bool `json:"founder,omitempty"`
	// Claims counts the Node resources that have taken the VM on. None does before the pod network is in state.
	Claims int `json:"claims,omitempty"`
	// Untried is set from before a node joins until it has been seen to work.
	Untried bool `json:"untried,omitempty"`
	// Superseded is set once the stack state may hold a later machine for the slot.
	Superseded bool `json:"superseded,omitempty"`
	// Address is the address that the node joined with.
	Address netip.Addr `json:"address,omitzero"`
	// APIAddress is the one that it was given, where the spec does not state it. So a plan can reach the cluster
	// before any balancer has been looked at.
	APIAddress *APIAddress `json:"front,omitempty"`
	// CertificateExpiry is that of a control plane's API server.
	CertificateExpiry time.Time `json:"certificateExpiry,omitzero"`
}

// VM is a machine as vCenter has it now.
type VM struct {
	Name Name
	// Ref is the managed object ID.
	Ref string
	// Mark is zero on a clone that was interrupted before it was configured.
	Mark   Mark
	Status Status
	// UUID is the BIOS UUID.
	UUID      string
	GuestID   string
	PoweredOn bool
	// TakenBack says that it is a copy, such as a backup product restores, that stands in for the original.
	TakenBack bool
	// Disconnected says that vCenter cannot reach the VM's host, so its power state is old news.
	Disconnected bool
	// GuestAddresses are those that VMware Tools reports for the first adapter, a virtual IP included.
	GuestAddresses []netip.Addr
	// Guestinfo holds the guestinfo.* keys.
	Guestinfo map[string]string
	// Revision lets a wait tell what has happened since this was read.
	Revision uint64
}

// SetAside is what a control plane's VM is called once a restore has taken its place.
func (n Name) SetAside() string { return n.String() + "-set-aside" }

// HasJoined tells whether the VM is, or until a moment ago was, part of the cluster.
func (vm VM) HasJoined() bool { return vm.Status.Phase == Joined || vm.Status.Phase == Leaving }

// ProviderID is what the vSphere cloud controller and CSI driver call the VM.
func (vm VM) ProviderID() string { return "vsphere://" + vm.UUID }

// Node is a machine as Kubernetes has it now.
type Node struct {
	Name       string
	ProviderID string
	Version    spec.Version
	// ControlPlane is the role that kubeadm sets at the end of its work.
	ControlPlane bool
	Ready        bool
	// Since is when Ready last changed, and Reason is why it is false.
	Since  time.Time
	Reason string
	// Shunned says that the node still has the taint of one that is not ready, which outlasts Ready by a moment.
	Shunned bool
	// Uninitialized says that no cloud controller has taken the kubelet's taint off yet.
	Uninitialized bool
	// Foreign marks a node that another stack or tool has joined, whatever its name suggests.
	Foreign bool
}

// IsStrangerTo tells whether a node by a VM's name is somebody else's. It goes by the VM too, since the owner's label can be taken off.
func (n Node) IsStrangerTo(vm VM) bool { return n.Foreign && n.ProviderID != vm.ProviderID() }

// Machine returns the cluster's machine that a node is, if it is one.
func (n Node) Machine(cluster string) (name Name, ours bool) {
	name, alike := ParseName(cluster, n.Name)
	return name, alike && !n.Foreign
}

// ServingRequest is a kubelet's request for a certificate with its node's name and some addresses.
type ServingRequest struct {
	// ID is the name of the CertificateSigningRequest.
	ID        string
	Node      string
	Addresses []netip.Addr
}
