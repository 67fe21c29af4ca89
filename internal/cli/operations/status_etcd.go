package operations

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/lifecycle/upkeep"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// withoutAPITimeout is enough for a closed port to time out, and then for the maintenance channel to answer.
const withoutAPITimeout = 40 * time.Second

// membersWithoutAPI is for a full etcd above all, which takes the endpoint down. It returns nil unless there is a quorum.
func (s *Stack) membersWithoutAPI(ctx context.Context, seen survey, client *etcd.Client) (members quorum.Members) {
	ctx, cancel := context.WithTimeout(ctx, withoutAPITimeout)
	defer cancel()
	// Why there is no answer is the diagnosis's to say.
	if seen.vms != nil {
		_ = s.withChannel(ctx, seen.record, func(access channelAccess) (err error) {
			members, err = upkeep.Connect(seen.record.Settings(), client, access.Channel, access.VMs).WithoutAPI().Members(ctx)
			return err
		})
		return members
	}
	var direct upkeep.Etcd
	for _, cp := range seen.controlPlanes() {
		direct.Nodes = append(direct.Nodes, upkeep.Node{Name: cp.Name, Connections: []upkeep.Connection{client.At(cp.Peer)}})
	}
	members, _ = direct.Members(ctx)
	return members
}

// alarmedMembers lets a diagnosis go by what has been learnt through the maintenance channel.
type alarmedMembers quorum.Members

func (a alarmedMembers) AskDirectly(context.Context, []quorum.Peer) quorum.Members {
	return quorum.Members(a)
}

func isAlarmed(member quorum.Member) bool { return member.Alarmed }

func memberStatus(member quorum.Member) Member {
	m := Member{Name: member.String(), Leader: member.Leader, Healthy: member.Serves(), Learner: member.Learner, Problem: member.Problem}
	if member.Size > 0 {
		m.Bytes, m.BytesInUse, m.QuotaBytes = member.Size, member.InUse, max(member.Quota, 0)
	}
	if member.Full {
		m.Alarms = append(m.Alarms, "NOSPACE")
	}
	if member.CorruptAlarm {
		m.Alarms = append(m.Alarms, "CORRUPT")
	}
	return m
}

// addEtcdSize names only the largest database, since the members' are much alike.
func (s *Status) addEtcdSize(members quorum.Members) {
	near := slices.DeleteFunc(slices.Clone(members), func(m quorum.Member) bool { return m.Alarmed || !m.IsNearQuota(m.Size) })
	if len(near) == 0 {
		return
	}
	m := slices.MaxFunc(near, func(a, b quorum.Member) int { return int(percent(a.Size, a.Quota) - percent(b.Size, b.Quota)) })
	s.problem("etcd's database on %s takes %d%% of its quota, at which it stops taking writes; run `slipway etcd defrag`, "+
		"and if that frees too little, %s", m, percent(m.Size, m.Quota), upkeep.RaiseQuota)
}

func percent(size, quota int64) int64 { return size * 100 / quota }

// etcdTable is empty if no member has told its size.
func (s Status) etcdTable() string {
	rows := [][]string{{"etcd member", "Database", "In use", "Quota", "Alarms"}}
	for _, m := range s.Etcd {
		if m.Bytes == 0 {
			continue
		}
		size, alarms := upkeep.MiB(m.Bytes), "none"
		if m.QuotaBytes > 0 {
			size += fmt.Sprintf(" (%d%%)", percent(m.Bytes, m.QuotaBytes))
		}
		if len(m.Alarms) > 0 {
			alarms = strings.Join(m.Alarms, ", ")
		}
		rows = append(rows, []string{m.Name, size, upkeep.MiB(m.BytesInUse), quotaText(m.QuotaBytes), alarms})
	}
	if len(rows) == 1 {
		return ""
	}
	return "\n" + table(rows)
}
