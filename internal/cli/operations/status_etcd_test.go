package operations

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAStatusFailsBeforeEtcdIsFull(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		size, quota  int64
		row, problem string
	}{
		{1600 * mib, 0, "1600.0 MiB (78%) 100.0 MiB 2048.0 MiB none", ""},
		{1700 * mib, 0, "1700.0 MiB (83%) 100.0 MiB 2048.0 MiB none", "takes 83% of its quota"},
		{1700 * mib, 4096 * mib, "1700.0 MiB (41%) 100.0 MiB 4096.0 MiB none", ""},
		{9000 * mib, -1, "9000.0 MiB 100.0 MiB none none", ""},
	} {
		seen := sound()
		seen.members[0].Size, seen.members[0].InUse, seen.members[0].Quota = c.size, 100*mib, c.quota
		status := seen.judge("shop")
		if text := strings.Join(strings.Fields(status.Text()), " "); !strings.Contains(text, c.row) {
			t.Errorf("%q is not in\n%s", c.row, status.Text())
		}
		if c.problem == "" {
			must.Succeed(t, status.Err())
		} else {
			must.Fail(t, status.Err(), c.problem, "`slipway etcd defrag`", "quota-backend-bytes")
		}
	}
}

func TestAStatusShowsAFullEtcdWithoutTheAPI(t *testing.T) {
	seen := sound()
	seen.nodes, seen.apiErr = nil, errors.New("etcd's database has reached its quota")
	for i := range seen.members {
		m := &seen.members[i]
		m.Size, m.InUse, m.Alarmed, m.Full, m.Problem = 2<<30, 1<<30, true, true, "alarm:NOSPACE"
	}
	status := seen.judge("shop")
	if m := status.Etcd[0]; m.Bytes != 2<<30 || m.BytesInUse != 1<<30 || m.QuotaBytes != 2<<30 || !slices.Equal(m.Alarms, []string{"NOSPACE"}) {
		t.Errorf("got %+v", m)
	}
	if len(status.Problems) != 1 {
		t.Errorf("the problems are %q, want the cause once", status.Problems)
	}
}
