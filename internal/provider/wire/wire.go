// Package wire is the contract between the components and the lifecycle provider: each resource's type and
// properties. All of it is kept in stack state, so a property may be added but never renamed or retyped.
package wire

import (
	"encoding/json"
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// Format is the version of the state and of the marks on VMs.
const Format = 1

// Revision counts the changes to what a program sends. A provider ignores what it does not know, so a program
// refuses one with a lower revision. It asks through RevisionFunction.
const (
	Revision         = 4
	RevisionFunction = Package + ":index:getRevision"
)

// These settings of a Config decide a provider's role.
const (
	VCenterKey = "vcenter"
	ClusterKey = "cluster"
)

// Config configures a provider. The planning provider has only VCenter. The lifecycle provider
// has the cluster too, so that its keys are in state once, and a Delete sees today's settings.
type Config struct {
	VCenter  VCenter       `json:"vcenter"`
	Cluster  *spec.Cluster `json:"cluster,omitempty"`
	Identity string        `json:"identity,omitempty"`
	// External is set for both if something else runs the control plane.
	External *External    `json:"external,omitempty"`
	AWS      balancer.AWS `json:"aws,omitzero"`
}

// External is all that it takes to leave such a control plane, which the ClusterIdentity's deletion does.
type External struct {
	Kubeconfig string     `json:"kubeconfig"`
	Drain      spec.Drain `json:"drain"`
}

// VCenter lacks what the program took from the environment, which the provider reads for itself.
type VCenter struct {
	Server   string     `json:"server"`
	User     string     `json:"user,omitempty"`
	Password string     `json:"password,omitempty"`
	Insecure bool       `json:"insecure,omitempty"`
	Trust    spec.Trust `json:"trust,omitzero"`
}

// FoundationInputs show policy packs, before anything is made, what no other resource has until VMs exist.
type FoundationInputs struct {
	// FirstBoot has, by pool, the files and commands that a hook adds, as one text.
	FirstBoot map[string]string `json:"firstBoot,omitempty"`
	Secrets   []AddonSecret     `json:"secrets,omitempty"`
}

// Secret is what a Kubernetes Secret holds.
type Secret struct {
	Data       map[string]string `json:"data,omitempty"`
	StringData map[string]string `json:"stringData,omitempty"`
}

// AddonSecret is one in an add-on's manifest.
type AddonSecret struct {
	Addon string `json:"addon"`
	Secret
}

// ModeField, among a ClusterIdentity's fixed settings, says who runs the control plane.
const (
	ModeField    = "controlPlane"
	OwnMode      = "Slipway's own"
	ExternalMode = "external"
)

// IdentityInputs are the ClusterIdentity's.
type IdentityInputs struct {
	// Fixed has, by field, the settings that cannot change while the cluster exists.
	Fixed map[string]string `json:"fixed"`
	// Growing has the lists from which no entry can be taken.
	Growing map[string][]string `json:"growing,omitempty"`
	Name    string              `json:"name"`
	// Server is empty where the spec does not state it.
	Server       string            `json:"server"`
	Certificates spec.Certificates `json:"certificates"`
	// Restoring says that the spec names a snapshot, which only the keys that wrote it can open.
	Restoring bool `json:"restoring,omitempty"`
	// Endpoint has only what it takes to reach the API.
	Endpoint spec.Endpoint `json:"endpoint,omitzero"`
}

// IdentityState is the cluster's identity. What is left out is not known in the first preview.
type IdentityState struct {
	IdentityInputs
	Format           int       `json:"format"`
	ClusterID        string    `json:"clusterId,omitempty"`
	Identity         string    `json:"identity,omitempty"`
	Kubeconfig       string    `json:"kubeconfig,omitempty"`
	KubeconfigExpiry time.Time `json:"kubeconfigExpiry,omitzero"`
	AuthorityExpiry  time.Time `json:"authorityExpiry,omitzero"`
}

// MachinePlanInputs are the planner's.
type MachinePlanInputs struct {
	Cluster spec.Cluster `json:"cluster"`
	// Identity is empty in the first preview.
	Identity string `json:"identity"`
	// FirstBoot is ledger.Input's.
	FirstBoot map[string]string `json:"firstBoot,omitempty"`
	// Charts is the JSON of a Charts. As a map it would lose its nulls.
	Charts   string   `json:"charts,omitempty"`
	Contents Contents `json:"holdings,omitzero"`
	Pending  Pending  `json:"pending,omitzero"`
}

// Charts are the settings of the Helm releases, which the provider's spec lacks.
type Charts struct {
	CNI    spec.CNI              `json:"cni"`
	Addons map[string]spec.Chart `json:"addons,omitempty"`
}

// Plan holds the charts' share too. As an output of its own, that would be unknown in each preview of a stack that lacks it.
type Plan struct {
	planner.Plan
	ChartPlan
}

// ChartPlan is what the Helm releases need beyond their settings.
type ChartPlan struct {
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
	// Reset has the fields of the charts that Helm is told to reset. Given no values, it would otherwise reuse the old ones.
	Reset []string `json:"reset,omitempty"`
	InventoryPlan
}

// MachinePlanState is the plan, and where its VMs go. A preview that cannot plan leaves both out.
type MachinePlanState struct {
	Plan  Plan                    `json:"plan,omitzero"`
	Sites map[string]machine.Site `json:"sites,omitzero"`
}

// MachineInputs are one machine's. A new name is a new machine.
type MachineInputs struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address,omitzero"`
	Clear   []string   `json:"clear,omitempty"`
	// Staging is set if the machine is made from an OVA or a VMDK.
	Staging *machine.Staging `json:"supply,omitempty"`
	// Reason is there for the preview to show.
	Reason string `json:"reason,omitempty"`
}

// MachineState is one machine.
type MachineState struct {
	Name string `json:"name"`
	// Prepared is when the machine was found to have no VM yet, and zero if it had one. A VM is cloned only
	// in the run that has just found so.
	Prepared time.Time `json:"prepared"`
	// Template is the UUID of an imported OVA. A preview leaves it out.
	Template string `json:"template,omitempty"`
}

// ClusterInitInputs name the machine that would start the cluster.
type ClusterInitInputs struct {
	Name string `json:"name"`
	// Grant is that of the stack's kubeconfig, if it has one.
	Grant *pki.Grant `json:"grant,omitempty"`
}

// Release names a Helm release.
type Release struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Rollout is the inputs and the state of the wait for the pod network's pods to take on a revision of its release.
type Rollout struct {
	Release  Release `json:"release"`
	Revision int     `json:"revision"`
	// Operated is the namespace in which the chart's operator keeps the pods, if it has one.
	Operated string `json:"operated,omitempty"`
	// Excused are the nodes that are to be replaced anyway.
	Excused []string `json:"excused,omitempty"`
}

// ClusterInitState records that the cluster has been founded.
type ClusterInitState struct {
	Name string `json:"name"`
	// Server is left out of a preview in which the API does not answer yet.
	Server string `json:"server,omitempty"`
}

// NodeInputs are one node's. A new name or VM is a new node.
type NodeInputs struct {
	Name string `json:"name"`
	// VM is the BIOS UUID. It is empty in a preview that makes the VM.
	VM     string            `json:"vm"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []string          `json:"taints,omitempty"`
	// Tags are the IDs of the VM's.
	Tags []string `json:"tags,omitempty"`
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

// MembersField is a further input of the API endpoint, a balancer.Commands, which the provider keeps out of state.
const MembersField = "members"

// APIEndpointInputs say where the API is served. A host or an ARN that is not known yet is empty.
type APIEndpointInputs struct {
	// Name is the cluster's.
	Name         string                 `json:"name"`
	APIAddress   machine.APIAddress     `json:"front,omitzero"`
	TargetGroups []balancer.TargetGroup `json:"targetGroups,omitempty"`
}

// APIEndpointState has an external control plane's APIAddress too.
type APIEndpointState struct {
	APIEndpointInputs
	// URL is for people, and Server for Slipway. A preview leaves out what is not known, or does not answer yet.
	URL    string `json:"url,omitempty"`
	Server string `json:"server,omitempty"`
}

// Tenant is the inputs and the state of an AS3 tenant. Its settings are in the provider's spec.
type Tenant struct {
	Name string `json:"name"`
}

// Rule is the inputs and the state of the DRS rules that keep a pool's machines apart.
type Rule struct {
	Pool string `json:"pool"`
	// Machines are there so that a roll is a change.
	Machines []string `json:"machines"`
}

// KubeadmAddons are the inputs and the state of kube-proxy and CoreDNS.
type KubeadmAddons struct {
	KubernetesVersion spec.Version `json:"kubernetesVersion"`
	ImageRepository   string       `json:"imageRepository,omitempty"`
}

// Convert turns one of these types into Pulumi's untyped maps, or back.
func Convert[To, From any](from From) (to To, err error) {
	data, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(data, &to)
	return to, err
}
