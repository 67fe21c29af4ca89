package quorum

import (
	"fmt"
	"slices"
)

// WarningPercent is how much of its quota a database may take before something should be done.
const WarningPercent = 80

// WithQuota gives a quota to the members that do not report their own.
func (ms Members) WithQuota(quota int64) Members {
	ms = slices.Clone(ms)
	for i := range ms {
		if ms[i].Quota == 0 {
			ms[i].Quota = quota
		}
	}
	return ms
}

// IsNearQuota tells whether a database of this size would be due for attention on the member.
func (m Member) IsNearQuota(size int64) bool {
	return m.Quota > 0 && size >= m.Quota/100*WarningPercent
}

// HasRoom tells whether the database can grow by an eighth, as it must to take the writes that have been held up.
func (m Member) HasRoom() bool { return m.Quota <= 0 || m.Size+m.Size/8 <= m.Quota }

// Works is true of a healthy member, and of one whose only problem is that etcd is full.
func (m Member) Works() bool { return m.Problem == "" || m.Full && !m.CorruptAlarm && !m.Leaderless }

// CheckPause fails unless a quorum is left while a member serves nothing. An only member has none to hand over to, and may pause.
func (ms Members) CheckPause(member Member) error {
	voters, _ := ms.count()
	if voters == 1 || member.Learner {
		return nil
	}
	others := ms.Without(member)
	working := slices.DeleteFunc(slices.Clone(others), func(m Member) bool { return m.Learner || !m.Works() })
	if len(working) > voters/2 {
		return nil
	}
	if problems := slices.DeleteFunc(others, Member.Works).problems(); problems != "" {
		return fmt.Errorf("etcd would have no quorum while %s pauses (%s)", member, problems)
	}
	return fmt.Errorf("etcd has %d voting members, and so no quorum while one pauses", voters)
}

// NextToDefragment picks a working member that is not done. The leader comes last, since its pause may cost an election.
func (ms Members) NextToDefragment(done []uint64) (next Member, found bool) {
	for _, m := range ms {
		if m.Works() && !slices.Contains(done, m.ID) && (!found || next.Leader) {
			next, found = m, true
		}
	}
	return next, found
}
