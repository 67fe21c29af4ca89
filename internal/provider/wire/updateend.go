package wire

import (
	"errors"
	"slices"
)

// UpdateEnd is both the inputs and the state of the resource that follows all others of a cluster.
type UpdateEnd struct {
	// Digest is an AppliedState's.
	Digest string `json:"digest"`
}

// ErrSuperseded is how a program refuses settings that are no longer those last applied.
var ErrSuperseded = errors.New("another update has run since the settings last applied were read, so nothing was changed")

// UpdateProgress is what a stack's state says of the last update that changed a setting or a machine.
type UpdateProgress struct {
	// Digest and ByRepair are the AppliedState's, and Ended is the digest of the UpdateEnd.
	Digest, Ended string
	ByRepair      bool
	// Planned names, sorted, the machines that it was to leave, and Stored those that the state has.
	Planned, Stored []string
	// HasReplaced says that the state also has machines that others have replaced.
	HasReplaced bool
}

// WithPlan counts an update that has stopped between its plan and the record of its settings, as when the backup before an
// upgrade fails. A repair would take that plan's slots for those last applied.
func (u UpdateProgress) WithPlan(plan Plan) UpdateProgress {
	if plan.Generation > 0 && !plan.ByRepair && !slices.Equal(PlannedMachines(plan.Plan), u.Planned) {
		u.Ended, u.ByRepair = "", false
	}
	return u
}

// Unfinished allows for Pulumi's deleting last, when every resource that a program declares is done.
func (u UpdateProgress) Unfinished() bool {
	isToGo := func(name string) bool {
		_, planned := slices.BinarySearch(u.Planned, name)
		return !planned
	}
	// An ordinary update that leaves out a chart ends well with replaced machines in state, whose VMs are gone.
	return u.Ended != u.Digest || slices.ContainsFunc(u.Stored, isToGo) || u.ByRepair && u.HasReplaced
}

// IsRepair is false once a destroy has begun. That deletes the UpdateEnd first, and leaves the record of the last repair.
func (u UpdateProgress) IsRepair() bool { return u.ByRepair && u.Ended != "" }

// AllowsRepair is false while the update is unfinished, unless that is itself a repair.
func (u UpdateProgress) AllowsRepair() bool {
	return u.Digest != "" && (u.IsRepair() || !u.Unfinished())
}
