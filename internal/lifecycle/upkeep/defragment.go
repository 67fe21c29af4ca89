package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	// askTimeout rides out an election.
	askTimeout = 45 * time.Second
	// settleTimeout is how long a member gets to catch up after its pause.
	settleTimeout = 2 * time.Minute
)

// RaiseQuota is the remedy for a database that defragmenting does not make small enough.
const RaiseQuota = "raise " + spec.EtcdQuotaField + " and run `slipway up`"

var (
	// ErrCorrupt refuses to rewrite a database while etcd has a CORRUPT alarm.
	ErrCorrupt = errors.New("etcd has found a member's data to be corrupt, which defragmenting does not mend; `slipway status` says what to do")
	// ErrStillFull says that the NOSPACE alarm stays.
	ErrStillFull = errors.New("etcd is still full, so its NOSPACE alarm stays")
)

// Result is what a defragmentation has done, also if it then failed.
type Result struct {
	// Members are in the order in which they were defragmented.
	Members []Defragmented `json:"members"`
	// Skipped names the members that were not healthy.
	Skipped []string `json:"skipped"`
	// Compacted says that the history before the newest revision was discarded.
	Compacted    bool `json:"compacted"`
	AlarmCleared bool `json:"alarmCleared"`
}

// Defragmented is one member's database.
type Defragmented struct {
	Name   string `json:"name"`
	Before int64  `json:"bytesBefore"`
	After  int64  `json:"bytesAfter"`
	// Quota is negative if there is none.
	Quota int64 `json:"quotaBytes"`
}

// Defragment shrinks one member's database after another, and then clears a NOSPACE alarm if there is room. It can be
// killed and run again. The caller keeps updates away.
func (e *Etcd) Defragment(ctx context.Context, progress func(message string)) (Result, error) {
	result := Result{Members: []Defragmented{}, Skipped: []string{}}
	members, err := wait.Value(ctx, askTimeout, e.Members)
	if err != nil {
		return result, err
	}
	compactTo := revisionToCompact(members)
	var done []uint64
	for {
		if slices.ContainsFunc(members, func(m quorum.Member) bool { return m.CorruptAlarm }) {
			return result, ErrCorrupt
		}
		member, found := members.NextToDefragment(done)
		if !found {
			break
		}
		if err := members.CheckPause(member); err != nil {
			return result, fmt.Errorf("%w; %s", err, remedyForQuorum(member))
		}
		// The first request compacts all members. Each further one waits until its own member has finished.
		if compactTo > 0 {
			progress("compacting etcd on " + member.Name)
			if err := e.To(member).Compact(ctx, compactTo); err != nil {
				return result, fmt.Errorf("compacting etcd on %s: %w", member, err)
			}
			result.Compacted = true
		}
		progress("defragmenting etcd on " + member.Name)
		if err := e.To(member).Defragment(ctx); err != nil {
			return result, fmt.Errorf("defragmenting etcd on %s: %w", member, err)
		}
		members, err = e.awaitCaughtUp(ctx, member)
		if err != nil {
			return result, err
		}
		after, _ := members.Find(member.Name, member.Address)
		result.Members = append(result.Members, Defragmented{Name: member.Name, Before: member.Size, After: after.Size, Quota: after.Quota})
		done = append(done, member.ID)
	}
	for _, member := range members {
		if !slices.Contains(done, member.ID) {
			result.Skipped = append(result.Skipped, member.String())
		}
	}
	result.AlarmCleared, err = e.clearIfRoom(ctx, members, progress)
	return result, err
}

func remedyForQuorum(member quorum.Member) string {
	if member.Full {
		return "bring the other members back, or " + RaiseQuota
	}
	return "bring the other members back, or let `slipway up` replace them"
}

// revisionToCompact is zero while the API server's own compaction will do, which spares its clients a relisting.
// That has to write, and so stops when etcd is full.
func revisionToCompact(members quorum.Members) (revision int64) {
	if slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Full || m.IsNearQuota(m.InUse) }) {
		for _, m := range members {
			revision = max(revision, m.Revision)
		}
	}
	return revision
}

// awaitCaughtUp relies on the linearizable read that a member must answer to count as working.
func (e *Etcd) awaitCaughtUp(ctx context.Context, paused quorum.Member) (quorum.Members, error) {
	return wait.Value(ctx, settleTimeout, func(ctx context.Context) (quorum.Members, error) {
		members, err := e.Members(ctx)
		if err != nil {
			return nil, err
		}
		member, found := members.Find(paused.Name, paused.Address)
		switch {
		case !found:
			return nil, wait.Final(fmt.Errorf("%s has left etcd meanwhile", paused))
		case !member.Works() && !member.CorruptAlarm:
			return nil, fmt.Errorf("etcd on %s is not healthy after it was defragmented: %s", member, member.Problem)
		}
		return members, nil
	})
}

// clearIfRoom leaves out the members that do not answer. One that is full raises the alarm again when it is back.
func (e *Etcd) clearIfRoom(ctx context.Context, members quorum.Members, progress func(string)) (cleared bool, err error) {
	alarmed := slices.IndexFunc(members, func(m quorum.Member) bool { return m.Full && !m.Learner })
	if alarmed < 0 {
		return false, nil
	}
	for _, m := range members {
		if !m.HasRoom() {
			return false, fmt.Errorf("%w: %s needs %s of its quota of %s; %s",
				ErrStillFull, m, MiB(m.Size), MiB(m.Quota), RaiseQuota)
		}
	}
	progress("clearing etcd's NOSPACE alarm")
	if err := e.To(members[alarmed]).ClearNoSpace(ctx); err != nil {
		return false, fmt.Errorf("clearing etcd's NOSPACE alarm: %w", err)
	}
	return true, nil
}

// MiB writes a database's size for people.
func MiB(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
