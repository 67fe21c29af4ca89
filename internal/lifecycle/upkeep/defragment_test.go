package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

// cluster has the members a, b and so on, with a quota of 1000 bytes. a leads.
type cluster struct {
	members quorum.Members
	down    []string
	// live is what a compaction leaves in use.
	live  int64
	calls []string
	// after runs once a member has been defragmented.
	after func(name string)
}

func newCluster(size int) *cluster {
	c := &cluster{live: 100, after: func(string) {}}
	for i := range size {
		c.members = append(c.members, quorum.Member{
			ID: uint64(i + 1), Name: string(rune('a' + i)), Leader: i == 0, Size: 600, InUse: 300, Revision: int64(40 + i),
		})
	}
	return c
}

func (c *cluster) each(edit func(*quorum.Member)) {
	for i := range c.members {
		edit(&c.members[i])
	}
}

func (c *cluster) fill() {
	c.each(func(m *quorum.Member) {
		m.Size, m.InUse, m.Full, m.Alarmed, m.Problem = 1000, 990, true, true, "alarm:NOSPACE"
	})
}

type connection struct {
	*cluster
	self *quorum.Member
}

func (c connection) Report(context.Context) (etcd.Report, error) {
	if slices.Contains(c.down, c.self.Name) {
		return etcd.Report{}, errors.New("it does not answer")
	}
	report := etcd.Report{Self: *c.self}
	if len(c.down)*2 < len(c.members) {
		for _, m := range c.members {
			report.Membership = append(report.Membership, quorum.Member{ID: m.ID, Name: m.Name})
		}
	}
	return report, nil
}

func (c connection) Compact(_ context.Context, revision int64) error {
	c.calls, c.self.InUse = append(c.calls, fmt.Sprint("compact ", c.self.Name, " ", revision)), c.live
	return nil
}

func (c connection) Defragment(context.Context) error {
	c.calls, c.self.Size = append(c.calls, c.self.Name), c.self.InUse
	c.after(c.self.Name)
	return nil
}

func (c connection) ClearNoSpace(context.Context) error {
	c.calls = append(c.calls, "clear")
	return nil
}

// closedPort would panic if it were asked for more than a report.
type closedPort struct{ Connection }

func (closedPort) Report(context.Context) (etcd.Report, error) {
	return etcd.Report{}, errors.New("the port is closed")
}

func TestDefragment(t *testing.T) {
	for name, c := range map[string]struct {
		size         int
		edit         func(*cluster)
		calls, fails string
	}{
		"the leader is last":      {3, func(*cluster) {}, "b, c, a", ""},
		"an only member pauses":   {1, func(*cluster) {}, "a", ""},
		"two members":             {2, func(*cluster) {}, "", "2 voting members"},
		"one of three is down":    {3, func(c *cluster) { c.down = []string{"c"} }, "", "no quorum while b pauses (c: "},
		"one of five is down":     {5, func(c *cluster) { c.down = []string{"c"} }, "b, d, e, a", ""},
		"there is no quorum":      {3, func(c *cluster) { c.down = []string{"b", "c"} }, "", "no etcd member with a quorum"},
		"full of history":         {3, (*cluster).fill, "compact b 42, b, compact c 42, c, compact a 42, a, clear", ""},
		"nearly full of history":  {1, func(c *cluster) { c.members[0].InUse = 850 }, "compact a 40, a", ""},
		"full of data":            {1, func(c *cluster) { c.fill(); c.live = 950 }, "compact a 40, a", "alarm stays"},
		"full, with a member off": {3, func(c *cluster) { c.fill(); c.down = []string{"b"} }, "", "quota-backend-bytes"},
		"corrupt": {3, func(c *cluster) {
			c.fill()
			c.each(func(m *quorum.Member) { m.CorruptAlarm = true })
		}, "", "corrupt"},
		"the leader changes": {3, func(c *cluster) {
			c.after = func(string) { c.each(func(m *quorum.Member) { m.Leader = m.Name == "c" }) }
		}, "b, a, c", ""},
		"a member does not come back": {3, func(c *cluster) {
			c.after = func(name string) { c.down = []string{name} }
		}, "b", "not healthy after it was defragmented"},
		"another fails meanwhile": {3, func(c *cluster) {
			c.after = func(string) { c.down = []string{"a"} }
		}, "b", "no quorum while c pauses"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				members, e := newCluster(c.size), &Etcd{Quota: 1000}
				c.edit(members)
				for i, m := range members.members {
					e.Nodes = append(e.Nodes, Node{Name: m.Name, Connections: []Connection{closedPort{}, connection{members, &members.members[i]}}})
				}
				result, err := e.Defragment(t.Context(), func(string) {})
				if calls := strings.Join(members.calls, ", "); calls != c.calls {
					t.Errorf("got %q, want %q", calls, c.calls)
				}
				if c.fails != "" {
					must.Fail(t, err, c.fails)
					return
				}
				must.Succeed(t, err)
				if first := result.Members[0]; first.After >= first.Before || result.AlarmCleared != strings.HasSuffix(c.calls, "clear") ||
					!slices.Equal(result.Skipped, members.down) {
					t.Errorf("got %+v", result)
				}
			})
		})
	}
}
