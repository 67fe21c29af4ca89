package diagnosis

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

var errSilent = errors.New("no route to host")

// site starts as three control planes that run, and of which nothing answers.
type site struct {
	controlPlanes    []ControlPlane
	endpoint, server error
	// clock is how far the cluster's is ahead.
	clock   time.Duration
	expiry  time.Time
	reads   bool
	members quorum.Members
}

func newSite() *site {
	s := &site{endpoint: errSilent, server: errSilent, expiry: time.Now().AddDate(1, 0, 0)}
	for i := range 3 {
		peer := quorum.Peer{Name: fmt.Sprint("cp", i), Address: netip.AddrFrom4([4]byte{192, 0, 2, byte(i + 1)}), Expiry: s.expiry}
		s.controlPlanes = append(s.controlPlanes, ControlPlane{Peer: peer, VM: On})
	}
	return s
}

func (s *site) Ping(_ context.Context, address netip.Addr) (now, expiry time.Time, err error) {
	err = s.endpoint
	if address.IsValid() {
		err = s.server
	}
	return time.Now().Add(s.clock), s.expiry, err
}

func (s *site) Node(context.Context, string) (machine.Node, bool, error) {
	if s.reads {
		return machine.Node{}, false, nil
	}
	return machine.Node{}, false, errSilent
}

func (s *site) AskDirectly(context.Context, []quorum.Peer) quorum.Members { return s.members }

func (s *site) set(vms ...VM) {
	for i, vm := range vms {
		s.controlPlanes[i].VM = vm
	}
}

func (s *site) recordExpiry(expiry time.Time) {
	for i := range s.controlPlanes {
		s.controlPlanes[i].Expiry = expiry
	}
}

func (s *site) withoutChannel(count int) {
	for i := range count {
		s.controlPlanes[i].LacksChannel = true
	}
}

func TestEachCauseGetsItsOwnRemedyAndNoneDeletes(t *testing.T) {
	healthy := quorum.Members{{Name: "cp0"}}
	alone := quorum.Members{{Name: "cp0", Problem: "no leader", Leaderless: true}}
	full := quorum.Members{{Name: "cp0", Problem: "NOSPACE", Alarmed: true, Full: true}}
	past := time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
	tests := map[string]struct {
		fault func(*site)
		want  []string
	}{
		"all off":           {func(s *site) { s.set(Off, Off, Off) }, []string{"powered off: cp0, cp1, cp2", "power the VMs on"}},
		"one gone, one off": {func(s *site) { s.set(On, Off, Gone); s.members = alone }, []string{"powered off: cp1 ", "power the VMs on"}},
		"two gone": {func(s *site) { s.set(On, Gone, Gone); s.members = alone },
			[]string{"lost its quorum", "no VM for cp1, cp2", "`slipway recover --from-survivor`"}},
		"two gone, no channel": {func(s *site) { s.set(On, Gone, Gone); s.members = alone; s.withoutChannel(1) },
			[]string{"lost its quorum", "--set-aside cp0`"}},
		"hosts away": {func(s *site) { s.set(On, Disconnected, Disconnected) },
			[]string{"lost touch with cp1, cp2", "bring their hosts back"}},
		"a partition":     {func(s *site) { s.members = alone }, []string{"cp0 runs, but does not hear", "2380"}},
		"no API, no etcd": {func(s *site) { s.server = fmt.Errorf("dial: %w", syscall.ECONNREFUSED) }, []string{"its etcd does not serve"}},
		"full": {func(s *site) { s.members = full },
			[]string{"reached its quota", "`slipway etcd defrag`", "raise controlPlane.etcd.args.quota-backend-bytes and run `slipway up`"}},
		"full, no channel": {func(s *site) { s.members = full; s.withoutChannel(1) },
			[]string{"no maintenance channel on cp0:", "--set-aside cp0,cp1,cp2"}},
		"corrupt": {func(s *site) {
			s.members = quorum.Members{{Name: "cp0", Problem: "CORRUPT", Alarmed: true}}
		}, []string{"corrupt", "a sound member"}},
		"expired, by record": {func(s *site) { s.recordExpiry(past) },
			[]string{"cp0, cp1, cp2 expired on 2020-02-03 04:05:06 UTC", "run `slipway up`"}},
		"expired, one with no channel": {func(s *site) { s.recordExpiry(past); s.withoutChannel(1) }, []string{"run `slipway up`"}},
		"expired, most with no channel": {func(s *site) { s.recordExpiry(past); s.withoutChannel(2) },
			[]string{"no maintenance channel on cp0, cp1 ", "slipway backup", "--set-aside cp0,cp1,cp2"}},
		"expired, most off":  {func(s *site) { s.recordExpiry(past); s.set(On, Off, Off) }, []string{"bring cp1, cp2 back, and run `slipway up`"}},
		"expired, most gone": {func(s *site) { s.recordExpiry(past); s.set(On, Gone, Gone) }, []string{"--set-aside cp0`"}},
		"expired, as shown":  {func(s *site) { s.server, s.expiry, s.members = nil, past, healthy }, []string{"expired on 2020-02-03"}},
		"renewed by hand": {func(s *site) { s.recordExpiry(past); s.server, s.members = nil, healthy },
			[]string{"the endpoint does not lead there"}},
		"a kubelet": {func(s *site) { s.endpoint, s.reads = nil, true }, []string{"port forward", "10250"}},
		"the endpoint": {func(s *site) { s.server, s.members = nil, healthy },
			[]string{"the endpoint does not lead there", "the VMs need no change"}},
		"the API servers":     {func(s *site) { s.members = healthy }, []string{"no API server works", "`slipway logs cp0 kube-apiserver`"}},
		"the network":         {func(*site) {}, []string{"VMs run, but neither", "VPN"}},
		"one off, no network": {func(s *site) { s.set(Off) }, []string{"VMs run, but neither"}},
		"vCenter not asked": {func(s *site) { s.set(Unknown, Unknown, Unknown) },
			[]string{"see in vCenter that the control plane VMs run"}},
		"a clock far ahead": {
			func(s *site) { s.endpoint, s.clock = nil, -48*time.Hour; s.recordExpiry(time.Now().Add(-time.Hour)) },
			[]string{"clock is 48h0m0s ahead of the API server's"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newSite()
			test.fault(s)
			problem := Examine(t.Context(), s, s, s.controlPlanes, errors.New("the first failure"))
			must.Fail(t, problem, append(test.want, "the first failure")...)
			if strings.Contains(problem.Remedy, "delete") || strings.Contains(problem.Remedy, "destroy") {
				t.Errorf("the remedy is %q", problem.Remedy)
			}
		})
	}
}

func TestOnlyASkewThatWouldBreakAJoinIsRefused(t *testing.T) {
	const life = 20 * time.Minute
	for skew, want := range map[time.Duration]string{
		0: "", 50 * time.Minute: "", -9 * time.Minute: "",
		time.Hour:         "1h0m0s ahead of vCenter's, so a certificate",
		-11 * time.Minute: "11m0s behind vCenter's, so a join token",
	} {
		err := CheckClock(skew, "vCenter's", life).Err()
		if want == "" {
			must.Succeed(t, err)
		} else {
			must.Fail(t, err, want)
		}
	}
	must.Succeed(t, CheckClock(-time.Hour, "vCenter's", 0).Err())
}
