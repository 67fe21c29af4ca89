package wire

import (
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
)

// RunFunction returns the lifecycle provider's ID for this run, as in MachineState.Prepared.
const RunFunction = Package + ":index:getRunId"

// MachineInputs describe one generation of one slot. A new name is a new machine.
type MachineInputs struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address,omitzero"`
	Clear   []string   `json:"clear,omitempty"`
	// Staging is set if the machine is made from an OVA or a VMDK.
	Staging *machine.Staging `json:"supply,omitempty"`
	// Surplus marks a machine that has no slot. It is only recorded, so that a later update removes it.
	Surplus bool `json:"surplus,omitempty"`
	// Reason is there for the preview to show.
	Reason string `json:"reason,omitempty"`
}

// MachineState is what a VM is made from.
type MachineState struct {
	Name string `json:"name"`
	// Prepared is the ID of the run that found the machine to have no VM yet, and empty if it had one. Only that run
	// clones the VM. The first release stored a time here, which matches no ID.
	Prepared string `json:"prepared"`
	// Template is the UUID of an imported OVA. A preview leaves it out.
	Template string `json:"template,omitempty"`
}

// ClusterInitInputs name the machine that would start the cluster.
type ClusterInitInputs struct {
	Name string `json:"name"`
	// Grant is that of the stack's kubeconfig, if it has one.
	Grant *pki.Grant `json:"grant,omitempty"`
}

// ClusterInitState records that the cluster has been initialized.
type ClusterInitState struct {
	Name string `json:"name"`
	// Server is left out of a preview in which the API does not answer yet.
	Server string `json:"server,omitempty"`
}

// NodeInputs say which VM is to join. A new name or VM is a new node.
type NodeInputs struct {
	Name string `json:"name"`
	// VM is the BIOS UUID. It is empty in a preview that makes the VM.
	VM     string            `json:"vm"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []string          `json:"taints,omitempty"`
	// Tags are the IDs of the VM's vSphere tags.
	Tags []string `json:"tags,omitempty"`
	// Held keeps the labels, taints and tags that an existing node has.
	Held bool `json:"held,omitempty"`
}

// NodeState is a serving node.
type NodeState struct {
	NodeInputs
	// Claim is the VM's count of claims as this resource left it.
	Claim             int        `json:"claim,omitempty"`
	Address           netip.Addr `json:"address,omitzero"`
	ProviderID        string     `json:"providerId,omitempty"`
	CertificateExpiry time.Time  `json:"certificateExpiry,omitzero"`
}

// Rule is the inputs and the state of the DRS rules that keep a pool's machines apart.
type Rule struct {
	Pool string `json:"pool"`
	// Machines are there so that a roll is a change.
	Machines []string `json:"machines"`
}
