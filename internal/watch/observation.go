// Package watch looks after a cluster between updates. Decide is a pure function that says what is due, and a Watcher
// asks it every few seconds and carries that out.
package watch

import (
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// Applied is what a stack's state says of its last update.
type Applied struct {
	// Cluster has its defaults.
	Cluster spec.Cluster
	Plan    planner.Plan
	Digest  string
	// Unfinished says that the update has failed, was killed or still runs.
	Unfinished bool
	// ByRepair says that it was made with the settings last applied, so that the watcher may finish it.
	ByRepair bool
	// OwnProgram says that the stack has a program of its own, which the watcher does not run.
	OwnProgram bool
	// ClusterID and Owner are those of the cluster's identity.
	ClusterID, Owner                  string
	KubeconfigExpiry, AuthorityExpiry time.Time
}

// backupEvery is zero if the watcher takes no backups.
func (a *Applied) backupEvery() time.Duration {
	if a.Cluster.Backups == nil {
		return 0
	}
	return a.Cluster.Backups.Every.Std()
}

func (a *Applied) kubeconfigIsDue(now time.Time) bool {
	return !a.KubeconfigExpiry.IsZero() && a.KubeconfigExpiry.Sub(now) < a.Cluster.Certificates.RenewBefore.Std()
}

// Observation is all that Decide goes by.
type Observation struct {
	Now     time.Time
	Applied Applied
	// VMs are the last that vCenter has listed. VMsKnown says that it has done so just now.
	VMs      []machine.VM
	VMsKnown bool
	// Nodes is nil if the API does not answer.
	Nodes map[string]machine.Node
	// Members is nil if etcd does not answer, or the control plane is external.
	Members quorum.Members
	// Scale is what the autoscaler has asked for and not yet got.
	Scale map[string]override.Scale
	// LastBackup is when the newest in the store was taken, and zero if there is none.
	LastBackup time.Time
	History    History
	// Memory is that of the last Decision.
	Memory Memory
}

// Memory is what only the looks so far can tell. Losing it delays a repair, and never hastens one beyond notReadyFor.
type Memory struct {
	// BrokenSince has, by name, when each machine that is broken was first seen so.
	BrokenSince map[string]time.Time
	// BlindSince is when vCenter or the API last stopped answering. It is zero while both answer.
	BlindSince time.Time
	// Upset is the last moment of an outage, of a stop, or of a failure of many nodes.
	Upset time.Time
}
