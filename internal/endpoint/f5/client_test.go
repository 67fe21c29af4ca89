package f5_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/f5"
	"github.com/slipway/slipway/internal/endpoint/f5/f5test"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	tenant = "slipway-demo"
	id     = "0123456789abcdef"
	cp     = spec.ControlPlanePool
)

var (
	one   = netip.MustParseAddr("10.0.0.1")
	two   = netip.MustParseAddr("10.0.0.2")
	three = netip.MustParseAddr("10.0.0.3")
)

func endpoint(s *f5test.Server, edits ...func(*spec.F5)) spec.Endpoint {
	settings := s.Settings()
	settings.Tenant, settings.LoginProvider, settings.Timeout = tenant, "tmos", spec.Duration(20*time.Second)
	for _, edit := range edits {
		edit(&settings)
	}
	return spec.Endpoint{Type: spec.EndpointF5, Host: "10.0.0.100", Port: 443, F5: &settings}
}

func connect(t *testing.T, s *f5test.Server, clusterID string, edits ...func(*spec.F5)) *f5.Client {
	t.Helper()
	c, err := f5.New(endpoint(s, edits...), clusterID)
	must.Succeed(t, err)
	return c
}

func start(t *testing.T) (*f5test.Server, *f5.Client) {
	t.Parallel()
	s := f5test.Start(t)
	return s, connect(t, s, id)
}

func serving(addresses ...netip.Addr) balancer.Members {
	return balancer.Members{Serving: map[string][]netip.Addr{cp: addresses}}
}

func expect(t *testing.T, s *f5test.Server, writes int, addresses ...netip.Addr) {
	t.Helper()
	var want []netip.AddrPort
	for _, address := range addresses {
		want = append(want, netip.AddrPortFrom(address, 6443))
	}
	if got := s.Members(tenant); !slices.Equal(got, want) || len(s.Writes()) != writes {
		t.Errorf("got %v after %d writes, want %v after %d", got, len(s.Writes()), want, writes)
	}
}

func expectProblem(t *testing.T, err error, field string, parts ...string) {
	t.Helper()
	if p, ok := errors.AsType[spec.Problem](err); !ok || p.Field != field || p.Remedy == "" {
		t.Fatalf("got %v, want a problem with %s and its remedy", err, field)
	}
	must.Fail(t, err, parts...)
}

func TestDeclaration(t *testing.T) {
	s, _ := start(t)
	c := connect(t, s, id, func(f *spec.F5) { f.SyncGroup = "/Common/failover" })
	must.Succeed(t, c.Sync(t.Context(), serving(two, one, two)))
	must.Succeed(t, c.Remove(t.Context()))
	for i, name := range []string{"declaration.json", "removal.json"} {
		var text bytes.Buffer
		must.Succeed(t, json.Indent(&text, append(s.Writes()[i].Body, '\n'), "", "  "))
		golden.Check(t, name, text.Bytes())
	}
	if len(s.Tenants()) != 0 {
		t.Errorf("%v is left", s.Tenants())
	}
}

func TestLifeBesideANeighbour(t *testing.T) {
	s, c := start(t)
	ctx := t.Context()
	s.AddTenant("shop")
	before := s.Tenant("shop")
	must.Succeed(t, c.Check(ctx))
	must.Succeed(t, c.Withdraw(ctx, cp, one, nil))
	must.Succeed(t, c.Sync(ctx, serving()))
	must.Succeed(t, c.Check(ctx))
	for range 2 {
		must.Succeed(t, c.Admit(ctx, cp, two))
		must.Succeed(t, c.Admit(ctx, cp, one))
		must.Succeed(t, c.Admit(ctx, "workers", three))
		must.Succeed(t, c.Withdraw(ctx, "workers", one, nil))
		must.Succeed(t, c.Sync(ctx, serving(one, two)))
		expect(t, s, 3, one, two)
	}
	for range 2 {
		must.Succeed(t, c.Withdraw(ctx, cp, one, nil))
		must.Fail(t, c.Withdraw(ctx, cp, two, nil), "last member")
		expect(t, s, 4, two)
	}
	for range 2 {
		must.Succeed(t, c.Remove(ctx))
		expect(t, s, 5)
	}
	if !slices.Equal(s.Tenants(), []string{"shop"}) || !bytes.Equal(s.Tenant("shop"), before) {
		t.Errorf("got %v, with the neighbour %s", s.Tenants(), s.Tenant("shop"))
	}
	for _, w := range s.Writes() {
		if w.Path != "/mgmt/shared/appsvcs/declare/"+tenant+"?async=true" {
			t.Errorf("got %s %s", w.Method, w.Path)
		}
	}
}

func TestSyncLeavesPassingAddresses(t *testing.T) {
	s, c := start(t)
	must.Succeed(t, c.Sync(t.Context(), serving(two, netip.MustParseAddr("10.0.0.9"))))
	members := serving(one)
	members.Passing = map[string][]netip.Addr{cp: {two, three}}
	must.Succeed(t, c.Sync(t.Context(), members))
	expect(t, s, 2, one, two)
}

func TestDrift(t *testing.T) {
	s, c := start(t)
	drifted := func(name string, want bool) {
		t.Helper()
		if got, err := c.Drifted(t.Context(), serving(one)); got != want || err != nil {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, want)
		}
		must.Succeed(t, c.Sync(t.Context(), serving(one)))
	}
	drifted("no tenant", true)
	for name, edit := range map[string][2]string{
		"changed":      {`"round-robin"`, `"ratio-member"`},
		"added":        {`"class":"Pool"`, `"class":"Pool","slowRampTime":1`},
		"defaulted":    {`"persistenceMethods":[],`, ``},
		"another type": {`"snat":"auto"`, `"snat":{"bigip":"/Common/snat"}`},
		"member":       {`"10.0.0.1"`, `"10.0.0.7"`},
	} {
		s.SetTenant(tenant, bytes.Replace(s.Tenant(tenant), []byte(edit[0]), []byte(edit[1]), 1))
		drifted(name, true)
		drifted(name+", then cured", false)
	}
}

func TestForeignTenantIsLeftAlone(t *testing.T) {
	s, c := start(t)
	ctx := t.Context()
	s.AddTenant(tenant)
	unmarked := s.Tenant(tenant)
	for _, foreign := range [][]byte{unmarked, []byte(`{"class":"Tenant","label":"another cluster"}`)} {
		s.SetTenant(tenant, foreign)
		for _, c := range []*f5.Client{c, connect(t, s, "")} {
			_, drift := c.Drifted(ctx, serving(one))
			for _, err := range []error{drift, c.Check(ctx), c.Sync(ctx, serving(one)), c.Admit(ctx, cp, one), c.Withdraw(ctx, cp, one, nil), c.Remove(ctx)} {
				expectProblem(t, err, "endpoint.f5.tenant", "not this cluster's")
			}
		}
	}
	expect(t, s, 0)
}

func TestNoTenantIsMadeWithoutAMark(t *testing.T) {
	s, _ := start(t)
	c := connect(t, s, "")
	must.Succeed(t, c.Check(t.Context()))
	must.Fail(t, c.Sync(t.Context(), serving(one)), "no ID")
	expect(t, s, 0)
}

func TestSlowTasksAndABusyDevice(t *testing.T) {
	s, c := start(t)
	other := connect(t, s, "other", func(f *spec.F5) { f.Tenant = "other" })
	s.SetDelay(1500 * time.Millisecond)
	done := make(chan error)
	go func() { done <- c.Admit(t.Context(), cp, one) }()
	go func() { done <- c.Admit(t.Context(), cp, two) }()
	go func() { done <- other.Admit(t.Context(), cp, three) }()
	must.Succeed(t, errors.Join(<-done, <-done, <-done))
	expect(t, s, 3, one, two)
}

func TestTaskOutlivesItsRun(t *testing.T) {
	s, c := start(t)
	s.SetDelay(2 * time.Second)
	hasty := connect(t, s, id, func(f *spec.F5) { f.Timeout = spec.Duration(900 * time.Millisecond) })
	must.Fail(t, hasty.Sync(t.Context(), serving(one)), "timed out", "in progress", "endpoint.f5.timeout")
	s.SetDelay(0)
	must.Succeed(t, c.Remove(t.Context()))
	expect(t, s, 2)
}

func TestLostAnswer(t *testing.T) {
	s, c := start(t)
	s.SetDelay(1200 * time.Millisecond)
	s.LoseNextAnswer()
	must.Succeed(t, c.Admit(t.Context(), cp, one))
	expect(t, s, 1, one)
}

func TestRestartDuringATask(t *testing.T) {
	s, c := start(t)
	s.SetDelay(time.Hour)
	done := make(chan error, 1)
	go func() { done <- c.Admit(t.Context(), cp, one) }()
	for len(s.Writes()) == 0 && len(done) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	s.SetDelay(0)
	s.CancelTasks()
	s.ExpireTokens()
	must.Succeed(t, <-done)
	expect(t, s, 2, one)
	if s.Logins() != 2 {
		t.Errorf("got %d logins, want 2", s.Logins())
	}
}

func TestFailedTasks(t *testing.T) {
	s, c := start(t)
	s.FailNextTask("0107176c:3: Invalid Node")
	must.Fail(t, c.Admit(t.Context(), cp, one), tenant, "422 declaration failed: 0107176c:3: Invalid Node")
	must.Fail(t, connect(t, s, "<id>").Admit(t.Context(), cp, one), "422 declaration is invalid", "label")
	expect(t, s, 2)
}

func TestStoppedAS3IsNotAnAbsentTenant(t *testing.T) {
	s, c := start(t)
	s.SetVersion("")
	ctx, cancel := context.WithTimeout(t.Context(), 900*time.Millisecond)
	defer cancel()
	_, err := c.Drifted(ctx, serving(one))
	must.Fail(t, err, "not registered")
}

func TestPasswords(t *testing.T) {
	s, _ := start(t)
	for _, password := range []string{`it's "odd"`, `back\slash\n`, " spaced ", "pä$$:w%rd&<😀>\n"} {
		s.SetPassword(password)
		must.Succeed(t, connect(t, s, id).Check(t.Context()))
	}
	before := s.Logins()
	c := connect(t, s, id, func(f *spec.F5) { f.Password = "mistyped" })
	for _, err := range []error{c.Check(t.Context()), c.Admit(t.Context(), cp, one), c.Remove(t.Context())} {
		expectProblem(t, err, "endpoint.f5.password", "refused")
		if strings.Contains(fmt.Sprintf("%+v", err), "mistyped") {
			t.Errorf("the password shows in %v", err)
		}
	}
	if tries := s.Logins() - before; tries != 1 {
		t.Errorf("the wrong password was tried %d times", tries)
	}
}

func TestVariables(t *testing.T) {
	s := f5test.Start(t)
	anonymous := endpoint(s, func(f *spec.F5) { f.User, f.Password = "", "" })
	t.Setenv(f5.UserVariable, "")
	t.Setenv(f5.PasswordVariable, "")
	_, err := f5.New(anonymous, id)
	must.Fail(t, err, "endpoint.f5.user", "BIGIP_USER", "endpoint.f5.password")
	t.Setenv(f5.UserVariable, s.Settings().User)
	_, err = f5.New(anonymous, id)
	expectProblem(t, err, "endpoint.f5.password", "BIGIP_PASSWORD")
	t.Setenv(f5.PasswordVariable, string(s.Settings().Password))
	c, err := f5.New(anonymous, id)
	must.Succeed(t, err)
	if s.Logins() != 0 {
		t.Error("New signed in")
	}
	must.Succeed(t, c.Check(t.Context()))
}

func TestTenantNames(t *testing.T) {
	s, _ := start(t)
	for _, name := range []string{"", "Common", "common", "a,b", "a%2Cb", "a/b", "..", "a.b", "*", "a?b", "a-", "a\n", "updateMode"} {
		_, err := f5.New(endpoint(s, func(f *spec.F5) { f.Tenant = name }), id)
		expectProblem(t, err, "endpoint.f5.tenant")
	}
}

func TestTrust(t *testing.T) {
	s, _ := start(t)
	expectProblem(t, connect(t, s, id, func(f *spec.F5) { f.CA = "" }).Check(t.Context()), "endpoint.f5.ca", "not trusted")
	must.Succeed(t, connect(t, s, id, func(f *spec.F5) { f.CA, f.AllowUnverifiedSSL = "", true }).Check(t.Context()))
	_, err := f5.New(endpoint(s, func(f *spec.F5) { f.CA = "ca.pem" }), id)
	expectProblem(t, err, "endpoint.f5.ca", "no certificate")
}

func TestCheck(t *testing.T) {
	s, c := start(t)
	s.SetVersion("")
	expectProblem(t, c.Check(t.Context()), "endpoint.f5.server", "not running AS3")
	s.SetVersion("3.9.0")
	expectProblem(t, c.Check(t.Context()), "endpoint.f5.server", "3.9.0", "3.36.0")
	s.SetVersion("3.36.0")
	must.Succeed(t, c.Check(t.Context()))
	s.AddPartition(tenant)
	expectProblem(t, c.Check(t.Context()), "endpoint.f5.tenant", "partition")
	expect(t, s, 0)
}
