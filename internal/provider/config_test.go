package provider_test

import (
	"context"
	"math"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Replacing a provider replaces all its resources, so a new password would rebuild the cluster.
func TestNoChangeOfConfigurationIsAReplacement(t *testing.T) {
	old := properties(t, wire.Config{VCenter: wire.VCenter{Server: "a", Password: "old"}, Cluster: new(spectest.Cluster(t)), Identity: "keys"})
	for name, c := range map[string]struct {
		inputs property.Map
		want   map[string]p.DiffKind
	}{
		"nothing":     {old, nil},
		"secrecy":     {old.Set("identity", old.Get("identity").WithSecret(true)), nil},
		"the unknown": {old.Set("identity", property.New(property.Computed)), map[string]p.DiffKind{"identity": p.Update}},
		"all settings": {
			properties(t, wire.Config{VCenter: wire.VCenter{Server: "b", Password: "new", Insecure: true}, Identity: "other keys"}),
			map[string]p.DiffKind{"vcenter": p.Update, "cluster": p.Update, "identity": p.Update},
		},
	} {
		t.Run(name, func(t *testing.T) {
			diff, err := provider.New().DiffConfig(t.Context(), p.DiffRequest{State: old, Inputs: c.inputs})
			must.Succeed(t, err)
			wantDiff(t, diff, c.want)
		})
	}
}

// passwordSent returns the password with which a provider tries to log in, or "" if it does not try.
func (w *world) passwordSent(stored string, program bool) string {
	w.t.Helper()
	config := wire.VCenter(w.Settings)
	config.Password = stored
	// Whether vCenter accepts it is beside the point.
	_, _ = w.start(wire.Config{VCenter: config}, program).Create(w.ctx, w.previewOfIdentity())
	for _, call := range w.Calls("Login") {
		return call.Body.(*types.Login).Password
	}
	return ""
}

func TestWhenTheEnvironmentsPasswordIsUsed(t *testing.T) {
	const environment = "from the environment"
	sameServer := func(server string) string { return "https://" + server + "/sdk" }
	for name, c := range map[string]struct {
		stored  string
		program bool
		server  func(string) string
		want    string
	}{
		"a destroy after the password changed": {"stale", false, sameServer, environment},
		"a destroy with no server named":       {"stale", false, func(string) string { return "" }, environment},
		"a destroy in another server's shell":  {"stored", false, func(string) string { return "127.0.0.1:1" }, "stored"},
		"a program with a password":            {"stated", true, sameServer, "stated"},
		"a program with none":                  {"", true, sameServer, environment},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			t.Setenv(spec.ServerVariable, c.server(w.Settings.Server))
			t.Setenv(spec.PasswordVariable, environment)
			if got := w.passwordSent(c.stored, c.program); got != c.want {
				t.Errorf("sent %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnInterruptLogsOutAndEndsWhatWaits(t *testing.T) {
	w := newWorld(t)
	instance := w.planner()
	_, err := instance.Create(w.ctx, w.previewOfIdentity())
	must.Succeed(t, err)
	must.Succeed(t, instance.Cancel(w.ctx))
	if logouts := len(w.Calls("Logout")); logouts != 1 {
		t.Errorf("logged out %d times", logouts)
	}

	w.GoAway(math.MaxInt)
	ctx, cancel := context.WithTimeout(w.ctx, 10*time.Second)
	defer cancel()
	_, err = instance.Create(ctx, w.previewOfIdentity())
	must.Fail(t, err, "stopped by an interrupt")
}

func TestAResourceOfALaterReleaseIsNotForgotten(t *testing.T) {
	must.Fail(t, provider.New().Delete(t.Context(), p.DeleteRequest{Urn: urn("slipway:index:Novelty")}), "Novelty", "release")
}
