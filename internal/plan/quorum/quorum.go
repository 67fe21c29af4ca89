// Package quorum decides, from live membership, which changes to etcd are safe.
package quorum

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// Member is an etcd member.
type Member struct {
	ID uint64
	// Name is empty for a member that was added and never started.
	Name    string
	Address netip.Addr
	Learner bool
	Leader  bool
	// Version is zero for a member that does not answer.
	Version spec.EtcdVersion
	// Problem says why the member is unhealthy. It is empty for a healthy one.
	Problem string
	// Alarmed says that the problem is an alarm, such as a full database. The member can still be read.
	Alarmed bool
	// Full says that a database has reached its quota, and Corrupt that this member's data is not that of the others.
	Full, Corrupt bool
	// CorruptAlarm says that there is such an alarm, about this member or another.
	CorruptAlarm bool
	// Leaderless says that the member answers but has no quorum. That shows only when it is asked directly.
	Leaderless bool
	// Applied is the index of the last Raft entry that its database holds.
	Applied uint64
	// Size is that of its database's file, which is what counts against the quota. InUse is what defragmenting would leave.
	Size, InUse int64
	// Quota is zero if the member does not report it, as before etcd 3.6, and negative if there is none.
	Quota int64
	// Revision is that of its newest write.
	Revision int64
}

// Peer is what is known of a member without asking the cluster.
type Peer struct {
	Name    string
	Address netip.Addr
	// Expiry is when its machine's certificates expire, or zero.
	Expiry time.Time
}

// Serves tells whether the member counts towards quorum right now.
func (m Member) Serves() bool { return !m.Learner && m.Problem == "" }

func (m Member) String() string {
	if m.Name == "" {
		return "the unstarted member at " + m.Address.String()
	}
	return m.Name
}

// Members is the whole membership, from a linearizable read.
type Members []Member

// ErrLastMember refuses a removal that only a destroy may make.
var ErrLastMember = errors.New("it is the last etcd member, which only a destroy removes")

// Find returns a machine's member. One that never started is known only by its address.
func (ms Members) Find(name string, address netip.Addr) (Member, bool) {
	i := slices.IndexFunc(ms, func(m Member) bool {
		return m.Name == name || m.Name == "" && address.IsValid() && m.Address == address
	})
	if i < 0 {
		return Member{}, false
	}
	return ms[i], true
}

// Without returns the membership after a removal.
func (ms Members) Without(member Member) Members {
	return slices.DeleteFunc(slices.Clone(ms), func(m Member) bool { return m.ID == member.ID })
}

func (ms Members) count() (voters, serving int) {
	for _, m := range ms {
		if !m.Learner {
			voters++
		}
		if m.Serves() {
			serving++
		}
	}
	return voters, serving
}

// CheckQuorum fails unless most voting members are healthy.
func (ms Members) CheckQuorum() error {
	if voters, serving := ms.count(); serving <= voters/2 {
		return fmt.Errorf("only %d of %d etcd members are healthy (%s)", serving, voters, ms.problems())
	}
	return nil
}

// CheckRemoval fails unless the healthy members are a quorum without this one. The quorum with it needs no check: the membership
// came from a linearizable read, even if this member's kubelet cannot be reached and it only looks unhealthy.
func (ms Members) CheckRemoval(member Member) error {
	rest := ms.Without(member)
	if voters, _ := rest.count(); voters == 0 {
		return ErrLastMember
	}
	if err := rest.CheckQuorum(); err != nil {
		return fmt.Errorf("etcd would lose its quorum without %s: %w", member, err)
	}
	return nil
}

// CheckAddition fails unless every member votes and is healthy. A new member makes the quorum larger, and etcd
// admits only one learner at a time.
func (ms Members) CheckAddition() error {
	if _, serving := ms.count(); serving < len(ms) {
		return fmt.Errorf("etcd takes no new member now (%s)", ms.problems())
	}
	return nil
}

// LeaderCandidate picks a healthy member to take over from one that leaves. It prefers the end of the list, so callers put
// the members that will stay longest there.
func (ms Members) LeaderCandidate(leaving Member) (Member, bool) {
	for _, m := range slices.Backward(ms.Without(leaving)) {
		if m.Serves() {
			return m, true
		}
	}
	return Member{}, false
}

func (ms Members) problems() string {
	var problems []string
	for _, m := range ms {
		switch {
		case m.Learner:
			problems = append(problems, m.String()+": still a learner")
		case m.Problem != "":
			problems = append(problems, m.String()+": "+m.Problem)
		}
	}
	return strings.Join(problems, "; ")
}
