package etcd

import (
	"context"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	fullStatus = `{"header":{"member_id":"14979099446946608291","revision":"12"},"version":"3.6.17","dbSize":"20480",` +
		`"leader":"14979099446946608291","dbSizeInUse":"16384","dbSizeQuota":"20000","errors":["memberID:7 alarm:NOSPACE "]}` + "\n"
	oneMember = `{"members":[{"ID":"14979099446946608291","name":"cp","peerURLs":["https://[fd00::1]:2380"]}]}` + "\n"
)

// gateway gives one answer to everything, and records the bodies.
type gateway struct {
	answer string
	bodies []string
}

func (g *gateway) Ask(_ context.Context, _ machine.VM, request maintenance.Request) ([]byte, error) {
	g.bodies = append(g.bodies, string(request.Files["body"]))
	return []byte(g.answer), nil
}

func TestAReportHasAMembershipOnlyWithAQuorum(t *testing.T) {
	for list, want := range map[string]int{oneMember: 1, "\n": 0, `{"code":14,"message":"etcdserver: no leader"}`: 0} {
		report, err := parseReport([]byte(fullStatus + list))
		must.Succeed(t, err)
		if m := report.Self; !m.Leader || !m.Full || m.Size != 20480 || m.InUse != 16384 || m.Quota != 20000 || m.Revision != 12 {
			t.Errorf("got %+v", m)
		}
		if len(report.Membership) != want || want > 0 && report.Membership[0].Address.String() != "fd00::1" {
			t.Errorf("%q gives %+v", list, report.Membership)
		}
	}
}

func TestOnlyNoSpaceAlarmsAreCleared(t *testing.T) {
	g := &gateway{answer: `{"alarms":[{"memberID":"7","alarm":"CORRUPT"},{"memberID":"14979099446946608291","alarm":"NOSPACE"}]}`}
	must.Succeed(t, ByChannel{Channel: g}.ClearNoSpace(t.Context()))
	if want := []string{`{"action":"DEACTIVATE","memberID":"14979099446946608291","alarm":"NOSPACE"}`}; !slices.Equal(g.bodies[1:], want) {
		t.Errorf("got %q", g.bodies)
	}
}

func TestTheGatewaysErrorsAreErrors(t *testing.T) {
	c := ByChannel{Channel: &gateway{answer: `{"code":11,"message":"etcdserver: mvcc: required revision has been compacted"}`}}
	must.Succeed(t, c.Compact(t.Context(), 5))
	must.Fail(t, c.Defragment(t.Context()), "etcdserver: mvcc")
}

func FuzzParseReport(f *testing.F) {
	f.Add([]byte(fullStatus + oneMember))
	f.Fuzz(func(t *testing.T, answer []byte) {
		if report, err := parseReport(answer); err == nil && report.Self.ID == 0 {
			t.Errorf("%q gives a report of no member", answer)
		}
	})
}
