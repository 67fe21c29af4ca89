package nlb

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/testutil/must"
)

type groups = map[string][]*fakeTarget

var (
	one   = netip.MustParseAddr("10.0.0.1")
	two   = netip.MustParseAddr("10.0.0.2")
	three = netip.MustParseAddr("10.0.0.3")
	chain balancer.AWS
)

func TestNewRefusesBadInput(t *testing.T) {
	serve(t, nil)
	_, err := New(t.Context(), chain, []balancer.TargetGroup{{ARN: "api"}})
	must.Fail(t, err, "not the ARN of a target group")
	_, err = New(t.Context(), balancer.AWS{AccessKey: "KEY"}, []balancer.TargetGroup{apiGroup})
	must.Fail(t, err, "both or neither")
	_, err = New(t.Context(), balancer.AWS{Profile: "typo"}, []balancer.TargetGroup{apiGroup})
	must.Fail(t, err, "typo")
}

func TestCredentialsAndRegions(t *testing.T) {
	f := serve(t, groups{"api": nil, "web": nil})
	far := webGroup
	far.ARN = strings.Replace(far.ARN, "eu-west-1", "us-east-2", 1)
	c := connect(t, balancer.AWS{AccessKey: "OWNKEY", SecretKey: secret, RoleARN: "arn:aws:iam::123456789012:role/r", ExternalID: "ext"}, apiGroup, far)
	if f.count("") != 0 {
		t.Errorf("New made the requests %q", f.calls)
	}
	must.Succeed(t, c.Admit(t.Context(), "cp", one))
	must.Succeed(t, connect(t, chain, apiGroup).Admit(t.Context(), "cp", one))
	want := []string{"AssumeRole ext OWNKEY eu-west-1"}
	for _, scope := range []string{"api ROLEKEY eu-west-1", "web ROLEKEY us-east-2", "api ENVKEY eu-west-1"} {
		want = append(want, "RegisterTargets "+scope, "DescribeTargetHealth "+scope)
	}
	if !slices.Equal(f.calls, want) {
		t.Errorf("got %q, want %q", f.calls, want)
	}
}

func TestMissingCredentialsEndAtOnce(t *testing.T) {
	serve(t, nil)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	err := connect(t, chain, apiGroup).Admit(t.Context(), "cp", one)
	must.Fail(t, err, "no credentials", "AWS_PROFILE")
	if errors.Is(err, wait.ErrTimeout) {
		t.Errorf("it was retried: %v", err)
	}
}

func TestAdmitOutlastsFaults(t *testing.T) {
	f := serve(t, groups{"api": {{id: "10.0.0.1", port: "6443", zone: "all", state: "draining"}}, "web": nil})
	f.faults = []string{"Throttling", "ServiceUnavailable"}
	c := connect(t, chain, apiGroup, webGroup)
	must.Succeed(t, c.Admit(t.Context(), "cp", one))
	must.Succeed(t, c.Admit(t.Context(), "unserved", two))
	f.expect(t, "api", "10.0.0.1:6443 all initial")
	f.expect(t, "web", "10.0.0.1:6443 eu-west-1a initial")
}

func TestIncurableErrorsEndAtOnce(t *testing.T) {
	for _, test := range []struct{ code, role, want string }{
		{"AccessDenied", "", "allow elasticloadbalancing:RegisterTargets in IAM"},
		{"AccessDenied", "arn:aws:iam::123456789012:role/r", "allow sts:AssumeRole in IAM"},
		{"ExpiredToken", "", "renew them"},
		{"SignatureDoesNotMatch", "", "check the keys"},
		{"ValidationError", "", "as AWS words it; a target must be"},
		{"TargetGroupNotFound", "", "no longer exists"},
	} {
		t.Run(test.code, func(t *testing.T) {
			f := serve(t, groups{"api": nil})
			f.faults = []string{test.code}
			c := connect(t, balancer.AWS{AccessKey: "KEY", SecretKey: secret, Token: secret, RoleARN: test.role}, apiGroup)
			err := c.Admit(t.Context(), "cp", one)
			must.Fail(t, err, "target group api", test.want)
			if f.count("") != 1 || strings.Contains(err.Error(), secret) {
				t.Errorf("got %v after %q", err, f.calls)
			}
		})
	}
}

func TestWithdrawWaitsForTheSuccessorAndTheDrain(t *testing.T) {
	successor := at("10.0.0.3", "initial")
	f := serve(t, groups{
		"web": {at("10.0.0.1", "healthy")},
		"api": {at("10.0.0.1", "healthy"), at("10.0.0.2", "healthy"), successor},
	})
	var reports []string
	must.Succeed(t, connect(t, chain, webGroup, apiGroup).Withdraw(t.Context(), "cp", one, func(report string) {
		reports = append(reports, report)
		if len(reports) == 1 {
			f.expect(t, "web", "10.0.0.1:7443 all healthy")
			f.Lock()
			defer f.Unlock()
			successor.state = "healthy"
		}
	}))
	f.expect(t, "web")
	f.expect(t, "api", "10.0.0.2:7443 all healthy", "10.0.0.3:7443 all healthy")
	if len(reports) < 2 || !strings.Contains(reports[0], "10.0.0.3 is initial") || !strings.Contains(reports[1], "10.0.0.1 is draining") {
		t.Errorf("got the reports %q", reports)
	}
}

func TestWithdrawKeepsTheOnlyHealthyAPIServer(t *testing.T) {
	f := serve(t, groups{"api": {at("10.0.0.1", "healthy"), at("10.0.0.2", "unhealthy")}})
	c := connect(t, chain, apiGroup)
	c.limits.relief = 900 * time.Millisecond
	must.Fail(t, c.Withdraw(t.Context(), "cp", one, nil), "timed out", "target group api", "10.0.0.2 is unhealthy (Target.Timeout)", "firewall")
	f.expect(t, "api", "10.0.0.1:7443 all healthy", "10.0.0.2:7443 all unhealthy")
}

func TestTwoWithdrawalsDoNotRelyOnEachOther(t *testing.T) {
	f := serve(t, groups{"api": {at("10.0.0.1", "healthy"), at("10.0.0.2", "healthy")}})
	c := connect(t, chain, apiGroup)
	c.limits.relief = 900 * time.Millisecond
	done := make(chan error)
	for _, address := range []netip.Addr{one, two} {
		go func() { done <- c.Withdraw(t.Context(), "cp", address, nil) }()
	}
	must.Fail(t, errors.Join(<-done, <-done), "timed out")
	if f.count("DeregisterTargets") != 1 {
		t.Errorf("got %q, want one deregistration", f.calls)
	}
}

func TestWithdrawWithoutWaitingForOthers(t *testing.T) {
	for name, test := range map[string]struct {
		groups          groups
		deregistrations int
	}{
		"gone":                   {groups{}, 0},
		"absent":                 {groups{"api": {at("10.0.0.2", "initial")}}, 0},
		"draining":               {groups{"api": {at("10.0.0.1", "draining")}}, 0},
		"unhealthy and draining": {groups{"api": {at("10.0.0.1", "unhealthy.draining")}}, 0},
		"nothing listens":        {groups{"web": {at("10.0.0.1", "unhealthy"), at("10.0.0.2", "unhealthy")}}, 1},
		"no listener":            {groups{"web": {at("10.0.0.1", "unused")}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, test.groups)
			must.Succeed(t, connect(t, chain, apiGroup, webGroup).Withdraw(t.Context(), "cp", one, nil))
			if f.count("DeregisterTargets") != test.deregistrations {
				t.Errorf("got %q, want %d deregistrations", f.calls, test.deregistrations)
			}
		})
	}
}

func TestSync(t *testing.T) {
	f := serve(t, groups{"api": {{id: "10.0.0.1", port: "6443", zone: "all", state: "draining"}, at("10.0.0.2", "healthy"), at("10.0.0.9", "healthy")}})
	c := connect(t, chain, apiGroup)
	members := balancer.Members{Serving: map[string][]netip.Addr{"cp": {one}}, Passing: map[string][]netip.Addr{"cp": {two, three}}}
	drifted := func(c *Client, want bool) {
		t.Helper()
		if got, err := c.Drifted(t.Context(), members); got != want || err != nil {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
	must.Succeed(t, c.Sync(t.Context(), members))
	f.expect(t, "api", "10.0.0.1:6443 all initial", "10.0.0.2:7443 all healthy", "10.0.0.9:7443 all draining")
	drifted(c, false)
	members.Passing = nil
	drifted(c, true)

	gone := connect(t, chain, webGroup)
	drifted(gone, true)
	must.Fail(t, gone.Sync(t.Context(), members), "no longer exists")
}

// Otherwise the only worker of a pool could leave before AWS has heard of its successor.
func TestAdmitReturnsOnceTheTargetIsListed(t *testing.T) {
	f := serve(t, groups{"web": nil})
	f.staleLooks = 1
	must.Succeed(t, connect(t, chain, webGroup).Admit(t.Context(), "cp", one))
	if f.count("RegisterTargets") != 1 || f.count("DescribeTargetHealth") != 2 {
		t.Errorf("got %q", f.calls)
	}
}

func TestTheFirstControlPlaneWaitsToLeaveInitialButNotToBeHealthy(t *testing.T) {
	initNode := at("10.0.0.1", "initial")
	f := serve(t, groups{"api": {initNode}, "web": {at("10.0.0.1", "initial")}})
	c := connect(t, chain, apiGroup, webGroup)
	var reports []string
	must.Succeed(t, c.AwaitAdmitted(t.Context(), "cp", one, func(report string) {
		f.Lock()
		defer f.Unlock()
		reports, initNode.state = append(reports, report), "unhealthy"
	}))
	if len(reports) != 1 || !strings.Contains(reports[0], "10.0.0.1 is initial") {
		t.Errorf("got the reports %q", reports)
	}
	c.limits.relief = 900 * time.Millisecond
	must.Fail(t, c.AwaitAdmitted(t.Context(), "cp", two, nil), "timed out", "target group api to list 10.0.0.2")
}

func TestALargePoolIsSyncedInBatches(t *testing.T) {
	f := serve(t, groups{"web": nil})
	c := connect(t, chain, webGroup)
	var addresses []netip.Addr
	for address := one; len(addresses) < 250; address = address.Next() {
		addresses = append(addresses, address)
	}
	for _, members := range []balancer.Members{{Serving: map[string][]netip.Addr{"cp": addresses}}, {}} {
		must.Succeed(t, c.Sync(t.Context(), members))
		if drifted, err := c.Drifted(t.Context(), members); drifted || err != nil {
			t.Errorf("got %t and %v", drifted, err)
		}
	}
	if f.count("RegisterTargets") != 3 || f.count("DeregisterTargets") != 3 {
		t.Errorf("got %q", f.calls)
	}
}
