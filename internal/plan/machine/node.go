package machine

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// HoldAnnotation on a Node keeps it from being drained or repaired. Its value is free text that says why.
const HoldAnnotation = "slipway/hold"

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
	// NotReadyTaint stays for a moment after a node has become Ready.
	NotReadyTaint bool
	// Uninitialized says that no cloud controller has taken the kubelet's taint off yet.
	Uninitialized bool
	// Foreign marks a node that another stack or tool has joined, whatever its name suggests.
	Foreign bool
	// Held says that it has HoldAnnotation, whose value is HoldReason.
	Held       bool
	HoldReason string
	// MarkedForRemoval says that it has RemoveFirstAnnotation.
	MarkedForRemoval bool
}

// IsForeignTo tells whether a Node with a VM's name is somebody else's. It compares the provider ID too, since
// the owner's label can be removed.
func (n Node) IsForeignTo(vm VM) bool { return n.Foreign && n.ProviderID != vm.ProviderID() }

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

// LabelsAndTaints is what a Node has now, to compare with its pool's settings.
type LabelsAndTaints struct {
	ProviderID string
	Labels     map[string]string
	// Taints are written as kubectl takes them.
	Taints []string
}

// HasLabels tells whether the node has each of these, with its value.
func (d LabelsAndTaints) HasLabels(wanted map[string]string) bool {
	for key, value := range wanted {
		if have, found := d.Labels[key]; !found || have != value {
			return false
		}
	}
	return true
}

// HasTaints tells whether the node has each of these, ignoring startup taints.
func (d LabelsAndTaints) HasTaints(wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(taint string) bool {
		key, _, _ := strings.Cut(taint, ":")
		key, _, _ = strings.Cut(key, "=")
		return !IsStartupTaint(key) && !slices.Contains(d.Taints, taint)
	})
}

// IsStartupTaint recognises the taints that an agent removes once it runs on a node, such as Cilium's
// node.cilium.io/agent-not-ready. Putting one back would keep pods away for good, or evict them.
func IsStartupTaint(key string) bool {
	return strings.HasSuffix(key, "not-ready") || key == spec.UninitializedTaint
}
