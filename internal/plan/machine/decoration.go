package machine

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Decoration is the labels and taints that a node has now.
type Decoration struct {
	ProviderID string
	Labels     map[string]string
	// Taints are written as kubectl takes them.
	Taints []string
}

// HasLabels tells whether the node has each of these, with its value.
func (d Decoration) HasLabels(wanted map[string]string) bool {
	for key, value := range wanted {
		if have, found := d.Labels[key]; !found || have != value {
			return false
		}
	}
	return true
}

// HasTaints tells whether the node has each of these that is meant to stay.
func (d Decoration) HasTaints(wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(taint string) bool {
		key, _, _ := strings.Cut(taint, ":")
		key, _, _ = strings.Cut(key, "=")
		return !IsStartupTaint(key) && !slices.Contains(d.Taints, taint)
	})
}

// IsStartupTaint knows the keys that an agent takes off once it runs on a node, such as Cilium's
// node.cilium.io/agent-not-ready. To put one back would keep pods away for good, or evict them.
func IsStartupTaint(key string) bool {
	return strings.HasSuffix(key, "not-ready") || key == spec.UninitializedTaint
}
