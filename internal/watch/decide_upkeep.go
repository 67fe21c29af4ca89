package watch

import (
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/quorum"
)

// leastGain is the space that is worth a member's pause while etcd is far from its quota.
const leastGain = 100 << 20

func (o *Observation) backup() (_ Action, due bool) {
	if every := o.Applied.backupEvery(); every == 0 || within(every, o.LastBackup, o.Now) {
		return Action{}, false
	}
	// The first update has yet to start the cluster.
	if o.Applied.Unfinished && o.Applied.Plan.Initializing {
		return Action{}, false
	}
	if o.LastBackup.IsZero() {
		return Action{Kind: Backup, Reason: "take the first backup"}, true
	}
	return Action{Kind: Backup, Reason: "take a backup, since the newest is from " + o.LastBackup.UTC().Format(time.RFC3339)}, true
}

func (d *decider) defragment() (_ Action, due bool) {
	var full, filling, wasteful bool
	var size, inUse int64
	for _, m := range d.Members {
		gain := m.Size - m.InUse
		full = full || m.Full
		filling = filling || m.IsNearQuota(m.Size) && gain >= m.Quota/20
		wasteful = wasteful || gain >= leastGain && gain >= m.InUse
		size, inUse = max(size, m.Size), max(inUse, m.InUse)
	}
	switch {
	case !full && !filling && !wasteful:
	case slices.ContainsFunc(d.Members, func(m quorum.Member) bool { return m.CorruptAlarm || !full && !m.Serves() }):
		d.hold(EtcdUnhealthy, "", "etcd is defragmented once every member is healthy")
	case full || filling || d.mayDisrupt("defragmenting etcd", time.Time{}):
		return Action{Kind: Defragment, Reason: fmt.Sprintf("defragment etcd, which uses %d of its %d MiB", inUse>>20, size>>20)}, true
	}
	return Action{}, false
}

// mayDisrupt is true inside the maintenance window, and if the next one opens after the deadline, unless that is zero.
func (d *decider) mayDisrupt(what string, deadline time.Time) bool {
	opens, err := d.Applied.Cluster.MaintenanceWindow.Next(d.Now)
	switch {
	case err != nil && !deadline.IsZero() && d.Now.After(deadline):
		return true
	case err != nil:
		d.hold(OutsideWindow, "", "%s waits: %v", what, err)
	case !opens.After(d.Now), !deadline.IsZero() && opens.After(deadline):
		return true
	default:
		d.hold(OutsideWindow, "", "%s waits for the maintenance window at %s", what, opens.Format(time.RFC3339))
	}
	return false
}
