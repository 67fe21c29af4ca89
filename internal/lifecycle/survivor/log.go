package survivor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// rebuildTimeout allows for copying the largest database twice, on a slow disk.
const rebuildTimeout = 15 * time.Minute

// The modes of the request to rebuild, which its script explains.
const (
	rehearse = "rehearse"
	apply    = "apply"
	resume   = "resume"
)

// raftLog is what a member has on disk, whether or not its etcd serves.
type raftLog struct {
	member uint64
	// term and index are those of its last entry.
	term, index uint64
	// members and alarms are as of that entry.
	members quorum.Members
	alarms  []etcd.Alarm
}

// compare is Raft's rule for which log is the more complete.
func (l raftLog) compare(other raftLog) int {
	return cmp.Or(cmp.Compare(l.term, other.term), cmp.Compare(l.index, other.index))
}

func (l raftLog) voters() quorum.Members {
	return slices.DeleteFunc(slices.Clone(l.members), func(m quorum.Member) bool { return m.Learner })
}

func (l raftLog) isVoter(id uint64) bool {
	return slices.ContainsFunc(l.voters(), func(m quorum.Member) bool { return m.ID == id })
}

func (l raftLog) corruptAlarms() []etcd.Alarm {
	return slices.DeleteFunc(slices.Clone(l.alarms), func(a etcd.Alarm) bool { return a.Type != "CORRUPT" })
}

// callsCorrupt takes an alarm that names no member to mean any.
func (l raftLog) callsCorrupt(id uint64) bool {
	return slices.ContainsFunc(l.corruptAlarms(), func(a etcd.Alarm) bool { return a.Member == id || a.Member == 0 })
}

func parseLog(answer []byte) (log raftLog, err error) {
	var found struct {
		Member      string
		Term, Index uint64
		Members     []struct {
			ID        uint64
			Name      string
			PeerURLs  []string
			IsLearner bool
		}
		Alarms struct{ Alarms []etcd.Alarm }
	}
	if err := json.Unmarshal(answer, &found); err != nil {
		return log, err
	}
	log = raftLog{term: found.Term, index: found.Index, alarms: found.Alarms.Alarms}
	for _, m := range found.Members {
		member := quorum.Member{ID: m.ID, Name: m.Name, Learner: m.IsLearner}
		for _, text := range m.PeerURLs {
			if peer, err := url.Parse(text); err == nil {
				// A member with a name in place of an address is known by its own name.
				member.Address, _ = netip.ParseAddr(peer.Hostname())
			}
		}
		log.members = append(log.members, member)
	}
	if len(log.voters()) == 0 {
		return log, errors.New("it names no voting member")
	}
	log.member, err = strconv.ParseUint(found.Member, 16, 64)
	return log, err
}

func (r Recovery) ask(ctx context.Context, vm machine.VM, mode string, disarm []etcd.Alarm) ([]byte, error) {
	files := map[string][]byte{"mode": []byte(mode)}
	for i, alarm := range disarm {
		body, err := alarm.Disarm()
		if err != nil {
			return nil, err
		}
		files[fmt.Sprint("disarm-", i)] = body
	}
	return r.Channel.Ask(ctx, vm, maintenance.Request{Verb: maintenance.RebuildEtcd, Files: files, Timeout: rebuildTimeout})
}

// readLog rehearses the whole rebuild on a copy, so whatever would make it fail shows before anything has changed.
func (r Recovery) readLog(ctx context.Context, vm machine.VM) (raftLog, error) {
	answer, err := r.ask(ctx, vm, rehearse, nil)
	if err != nil {
		return raftLog{}, err
	}
	log, err := parseLog(answer)
	if err != nil {
		return log, fmt.Errorf("%s: its answer cannot be read: %w", vm.Name, err)
	}
	return log, nil
}
