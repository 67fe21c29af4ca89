package watch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Decision is what to do about an Observation.
type Decision struct {
	// Actions has at most one backup and one other.
	Actions  []Action
	Holds    []Hold
	Machines []Machine
	// Memory goes into the next Observation.
	Memory Memory
}

// Hold is a reason why the watcher leaves something undone.
type Hold struct {
	Reason HoldReason
	// Machine is empty if the hold is on the whole cluster.
	Machine string
	// Message says what to do about it. It stays the same while the hold lasts.
	Message string
}

// HoldReason is also the reason of the Kubernetes Event.
type HoldReason string

// The reasons.
const (
	ClusterStopped   HoldReason = "ClusterStopped"
	StateFenced      HoldReason = "StateFenced"
	UpdateUnfinished HoldReason = "UpdateUnfinished"
	OwnProgram       HoldReason = "OwnProgram"
	TooManyUnhealthy HoldReason = "TooManyUnhealthy"
	EtcdUnhealthy    HoldReason = "EtcdUnhealthy"
	Recovering       HoldReason = "Recovering"
	RateLimited      HoldReason = "RateLimited"
	KeepsFailing     HoldReason = "KeepsFailing"
	NodeHeld         HoldReason = "NodeHeld"
	VMOutOfReach     HoldReason = "VMOutOfReach"
	BackingOff       HoldReason = "BackingOff"
	OutsideWindow    HoldReason = "OutsideWindow"
)

// HoldReasons lists them all.
var HoldReasons = []HoldReason{
	ClusterStopped, StateFenced, UpdateUnfinished, OwnProgram, TooManyUnhealthy, EtcdUnhealthy, Recovering, RateLimited, KeepsFailing,
	NodeHeld, VMOutOfReach, BackingOff, OutsideWindow,
}

// outageTime tells an outage from a look that has failed because the endpoint was moving.
const outageTime = 30 * time.Second

// decider is a Decision while it is being made.
type decider struct {
	Observation
	decision Decision
}

// Decide says what is due.
func Decide(o Observation) Decision {
	d := &decider{Observation: o}
	d.decision.Machines = o.machines()
	d.remember()
	if err := machine.CheckOwner(o.VMs, o.Applied.Owner); err != nil {
		d.hold(StateFenced, "", "%v", err)
		return d.decision
	}
	if machine.IsStopped(o.VMs) {
		d.hold(ClusterStopped, "", "the cluster is stopped, and is left alone until `slipway start`")
		return d.decision
	}
	// A snapshot and a defragmentation would each stall the other.
	defragmenting := o.History.Attempts[Defragment].runs(o.Now)
	if backup, due := o.backup(); due && !defragmenting {
		d.propose(backup)
	}
	d.change()
	return d.decision
}

func (d *decider) remember() {
	memory := Memory{BrokenSince: map[string]time.Time{}, Upset: d.Memory.Upset}
	for _, m := range d.decision.Machines {
		if m.State == Ready {
			continue
		}
		name := m.Name.String()
		if since, seen := d.Memory.BrokenSince[name]; m.State == Unknown && seen {
			memory.BrokenSince[name] = since
		} else if m.isBroken() {
			memory.BrokenSince[name] = m.Since
		}
	}
	if !d.VMsKnown || d.Nodes == nil {
		memory.BlindSince = cmp.Or(d.Memory.BlindSince, d.Now)
	}
	// One look can outlast a whole outage.
	if d.Memory.inOutage(d.Now) || machine.IsStopped(d.VMs) || d.tooManyUnhealthy() {
		memory.Upset = d.Now
	}
	d.decision.Memory = memory
}

func (m Memory) inOutage(now time.Time) bool {
	return !m.BlindSince.IsZero() && now.Sub(m.BlindSince) >= outageTime
}

// change proposes what needs the stack's lock.
func (d *decider) change() {
	switch {
	case d.History.changing(d.Now):
		return
	case d.Applied.Unfinished && !d.Applied.ByRepair, machine.IsRecovering(d.VMs, d.Applied.Owner):
		d.hold(UpdateUnfinished, "", "the stack's last update is running or has not finished; only backups go on until `slipway up` succeeds")
		return
	case !d.VMsKnown:
		return
	}
	proposed := false
	for _, update := range d.updates() {
		if d.Applied.OwnProgram {
			d.hold(OwnProgram, "", "the stack has a program of its own, which the watcher does not run; run `slipway up` to %s", update.Reason)
			continue
		}
		proposed = proposed || d.propose(update)
	}
	defragment, due := d.defragment()
	if due && len(d.decision.Actions) == 0 && !d.History.Attempts[Backup].runs(d.Now) {
		d.propose(defragment)
	}
}

// propose adds an action, unless an earlier one is in its way.
func (d *decider) propose(action Action) (added bool) {
	if d.History.backsOff(action, d.Now) {
		last, ending := d.History.Attempts[action.Kind], "has not helped"
		if last.Result == Failed {
			ending = "has failed"
		}
		d.hold(BackingOff, "", "the last attempt (%s) %s, so the next waits %s", action.Kind, ending, pause(last.Tries))
	}
	if !d.History.allows(action, d.Now) {
		return false
	}
	d.decision.Actions = append(d.decision.Actions, action)
	return true
}

func (d *decider) hold(reason HoldReason, name, format string, values ...any) {
	hold := Hold{Reason: reason, Machine: name, Message: fmt.Sprintf(format, values...)}
	if !slices.Contains(d.decision.Holds, hold) {
		d.decision.Holds = append(d.decision.Holds, hold)
	}
}
