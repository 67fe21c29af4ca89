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

// Mark says which cluster a VM belongs to, and with which settings it was made.
type Mark struct {
	ClusterID string `json:"clusterId"`
	Cluster   string `json:"cluster"`
	Name      string `json:"name"`
	// Address is the static address. Under DHCP there is none.
	Address netip.Addr `json:"address,omitzero"`
	// Others are its further static addresses, by the key of their spec.AddressSource.
	Others  map[string]netip.Addr `json:"others,omitempty"`
	Version spec.Version          `json:"version,omitzero"`
	Shape   Shape                 `json:"shape"`
	// Disks is how many disks the VM was made with.
	Disks int `json:"disks"`
	// RootDisk is the path of the first disk where that is a copy, which lies outside the VM's directory.
	RootDisk string `json:"rootDisk,omitempty"`
	// Backends are the addresses to which a balancer forwards.
	Backends []netip.Addr `json:"backends,omitempty"`
	// Endpoint is the API's host and port, if the spec states them. Block has the addresses that are reserved for
	// the control plane. Other clusters read both, to avoid them.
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
	// Cloned is a VM that the stack's state may not hold yet.
	Cloned Phase = ""
	// Joining is a VM that the stack's state holds, and that may have been sent its payload.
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
	// Claims counts the Node resources that have taken the VM over. It is zero until the pod network is in state.
	Claims int `json:"claims,omitempty"`
	// Unverified is set from before a node joins until it has been verified.
	Unverified bool `json:"untried,omitempty"`
	// Superseded is set once the stack state may hold a later machine for the slot.
	Superseded bool `json:"superseded,omitempty"`
	// Survivor is set from before etcd is rebuilt from this control plane until the others have been replaced.
	// Fenced is set on another before that recovery powers it off to set it aside.
	Survivor bool `json:"survivor,omitempty"`
	Fenced   bool `json:"fenced,omitempty"`
	// Rejoining is set from before a restore restarts a worker that its snapshot lacks, until that has registered again.
	Rejoining bool `json:"rejoining,omitempty"`
	// Address is the address that the node joined with.
	Address netip.Addr `json:"address,omitzero"`
	// APIAddress is the endpoint that the node was given, if the spec does not state it. With it a plan can reach
	// the cluster without asking the load balancer for its name.
	APIAddress *APIAddress `json:"front,omitempty"`
	// CertificateExpiry is when the certificate of a control plane's API server expires.
	CertificateExpiry time.Time `json:"certificateExpiry,omitzero"`
	// KubeletExpiry is the earliest that the kubelet's client certificate expires. A kubelet that runs rotates it before then.
	KubeletExpiry time.Time `json:"kubeletExpiry,omitzero"`
	// Channel is set while the machine has the maintenance agent. It is random, and the agent's key is derived from it, so a
	// later VM of the same name has another.
	Channel string `json:"channel,omitempty"`
	// ClosingChannel takes Channel's value just before the agent is told to remove itself, until that is seen to be done.
	ClosingChannel string `json:"closingChannel,omitempty"`
	// Credentials are set with the first payload. Without them, the machine holds what its Mark says.
	Credentials *Credentials `json:"credentials,omitempty"`
}
