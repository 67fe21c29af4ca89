// Package override carries what a command line asks of one update to the components, whichever program declares them.
package override

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec"
)

// Variable holds an Override as JSON, for a program that runs in another process.
const Variable = "SLIPWAY_OVERRIDE"

// Key holds an Override in the context of a program that runs in the command's own process.
type Key struct{}

// Override adds to the settings of the same names, for one update.
type Override struct {
	// Cluster names the one that is meant. Empty, it is each.
	Cluster         string        `json:"cluster,omitempty"`
	Replace         []string      `json:"replace,omitempty"`
	AllowVolumeLoss []string      `json:"allowVolumeLoss,omitempty"`
	Restore         *spec.Restore `json:"restore,omitempty"`
	// KeepHealthy replaces no healthy machine, and removes none, whatever the settings say. It only rebuilds what is gone or broken.
	// It removes no add-on either, and changes no Helm release that the cluster has.
	KeepHealthy bool `json:"keepHealthy,omitempty"`
	// Takeover implies KeepHealthy.
	Takeover *Takeover `json:"takeover,omitempty"`
	// Pools, if any, are the only ones whose machines are replaced, added or removed.
	Pools []string `json:"pools,omitempty"`
	// Nodes, unless 0, is the most machines that are replaced. In a stack of several clusters, NodeShares has each one's share.
	Nodes      int            `json:"nodes,omitempty"`
	NodeShares map[string]int `json:"nodeShares,omitzero"`
	// Scale resizes worker pools, by their names. It holds with KeepHealthy too.
	Scale map[string]Scale `json:"scale,omitempty"`
	// LastApplied implies KeepHealthy.
	LastApplied *LastApplied `json:"lastApplied,omitempty"`
}

// Scale is a size for one pool. Asking for it twice is the same as asking once.
type Scale struct {
	// Replicas takes the place of the setting, in a pool that has that.
	Replicas *int `json:"replicas,omitempty"`
	// Targets are for a pool with autoscale, and are clamped to its bounds. The key is a failure domain, or empty if the pool has none.
	Targets map[string]int `json:"targets,omitempty"`
	// Remove names the machines that go first.
	Remove []string `json:"remove,omitempty"`
}

// LastApplied says that the settings are not the stack file's, but those that the state records.
type LastApplied struct {
	// Digest is that of the record. If another update has run since it was read, this one changes nothing.
	Digest string `json:"digest"`
	// Renew also replaces the control planes whose certificates are due.
	Renew bool `json:"renew,omitempty"`
	// Only, if set, spares every other machine that has served, although it is broken.
	Only *Only `json:"only,omitempty"`
}

// Only names the broken machines that a repair may replace. It may name none.
type Only struct {
	Machines []string `json:"machines,omitempty"`
}

// Takeover makes an empty or stale state the owner of a cluster that exists, and fences every other state.
type Takeover struct {
	// Identity has the cluster's keys, as pki.Identity.Encode gives them. It is secret.
	Identity string `json:"identity,omitempty"`
	// IdentitySocket takes its place in Variable, which every process that Pulumi starts can read.
	IdentitySocket string `json:"identitySocket,omitempty"`
	// Generation and PodNetwork are those of the lost state's plan, if a backup has kept them. A running cluster needs neither.
	Generation int         `json:"generation,omitempty"`
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
}

// Find returns the one that a program was given, and nil under plain Pulumi.
func Find(ctx context.Context) (*Override, error) {
	if given, ok := ctx.Value(Key{}).(Override); ok {
		return &given, nil
	}
	text := os.Getenv(Variable)
	if text == "" {
		return nil, nil
	}
	var given Override
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return nil, fmt.Errorf("%s is for the slipway command to set; unset it: %w", Variable, err)
	}
	if takeover := given.Takeover; takeover != nil && takeover.IdentitySocket != "" {
		var err error
		takeover.Identity, err = readSocket(ctx, takeover.IdentitySocket)
		if err != nil {
			return nil, fmt.Errorf("getting the cluster's keys from the slipway command: %w", err)
		}
	}
	return &given, nil
}

// For returns the override if it is meant for a cluster, and otherwise only Pools and Nodes, which hold for the whole stack.
func (o *Override) For(cluster string) Override {
	switch {
	case o == nil:
		return Override{}
	case o.Cluster != "" && o.Cluster != cluster:
		return Override{Pools: o.Pools, Nodes: o.Nodes, NodeShares: o.NodeShares}
	}
	return *o
}

// NodesFor is the most machines that are replaced in a cluster, and nil if there is no limit.
func (o *Override) NodesFor(cluster string) *int {
	switch {
	case o.NodeShares != nil:
		return new(o.NodeShares[cluster])
	case o.Nodes > 0:
		return new(o.Nodes)
	}
	return nil
}

// Apply returns a cluster's settings with the override, if that is meant for it.
func (o *Override) Apply(c spec.Cluster) spec.Cluster {
	if o == nil || o.Cluster != "" && o.Cluster != c.Name {
		return c
	}
	c.Replace = slices.Clone(c.Replace)
	for _, name := range o.Replace {
		if !slices.Contains(c.Replace, name) {
			c.Replace = append(c.Replace, name)
		}
	}
	c.AllowVolumeLoss = slices.Concat(c.AllowVolumeLoss, o.AllowVolumeLoss)
	if o.Restore != nil {
		c.Restore = o.Restore
	}
	c.WorkerPools = maps.Clone(c.WorkerPools)
	for name, pool := range c.WorkerPools {
		if replicas := o.Scale[name].Replicas; replicas != nil && pool.Autoscale == nil {
			pool.Replicas = replicas
			c.WorkerPools[name] = pool
		}
	}
	return c
}
