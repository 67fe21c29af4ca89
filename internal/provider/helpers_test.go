package provider_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// sharedIdentity spares each test four RSA keys.
var sharedIdentity = sync.OnceValues(func() (pki.Identity, error) { return pki.NewIdentity(time.Now()) })

// world is a vCenter, and the settings of a cluster whose API does not answer.
type world struct {
	*vcentertest.Server
	t   *testing.T
	ctx context.Context

	cluster      spec.Cluster
	id, identity string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	for _, variable := range []string{spec.ServerVariable, spec.UserVariable, spec.PasswordVariable} {
		t.Setenv(variable, "")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	w := &world{Server: vcentertest.New(t), t: t, ctx: ctx, cluster: spectest.Cluster(t)}

	// Its certificate is not the cluster's, so it counts as silent.
	endpoint := httptest.NewUnstartedServer(http.NotFoundHandler())
	endpoint.Config.ErrorLog = log.New(io.Discard, "", 0)
	endpoint.StartTLS()
	t.Cleanup(endpoint.Close)
	w.cluster.Endpoint = spec.Endpoint{Type: spec.EndpointExternal, Host: "127.0.0.1", Port: endpoint.Listener.Addr().(*net.TCPAddr).Port}

	identity, err := sharedIdentity()
	must.Succeed(t, err)
	w.id = identity.ID
	w.identity, err = identity.Encode()
	must.Succeed(t, err)
	return w
}

// start configures a provider. The engine checks the configuration, and each resource before its diff, only if a program declares them.
func (w *world) start(config wire.Config, program bool) p.Provider {
	w.t.Helper()
	instance, args := provider.New(), properties(w.t, config)
	if program {
		_, err := instance.CheckConfig(w.ctx, p.CheckRequest{Inputs: args})
		must.Succeed(w.t, err)
	}
	must.Succeed(w.t, instance.Configure(w.ctx, p.ConfigureRequest{Args: args}))
	diff := instance.Diff
	if program {
		instance.Diff = func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
			checked, err := instance.Check(ctx, p.CheckRequest{Urn: req.Urn, Inputs: req.Inputs})
			if err != nil {
				return p.DiffResponse{}, err
			}
			req.Inputs = checked.Inputs
			return diff(ctx, req)
		}
	}
	return instance
}

// planner is the provider of the cluster's identity and its plan.
func (w *world) planner() p.Provider {
	return w.start(wire.Config{VCenter: wire.VCenter(w.Settings)}, true)
}

// lifecycle is the provider of all else.
func (w *world) lifecycle(program bool) p.Provider {
	return w.start(wire.Config{VCenter: wire.VCenter(w.Settings), Cluster: &w.cluster, Identity: w.identity}, program)
}

// addMachine makes one of the cluster's VMs.
func (w *world) addMachine(name string, phase machine.Phase) {
	w.t.Helper()
	w.AddMachine(name, w.id)
	w.setPhase(name, phase)
}

func (w *world) setPhase(name string, phase machine.Phase) {
	w.t.Helper()
	w.editStatus(name, func(status *machine.Status) { status.Phase = phase })
}

func (w *world) editStatus(text string, edit func(*machine.Status)) {
	w.t.Helper()
	fleet := vcenter.New(w.Settings, false).ClusterVMs(w.cluster.Name, w.id)
	name, _ := machine.ParseName(w.cluster.Name, text)
	vm, _, err := fleet.Get(w.ctx, name)
	must.Succeed(w.t, err)
	edit(&vm.Status)
	must.Succeed(w.t, fleet.Save(w.ctx, vm, nil))
}

func (w *world) wantVMs(want ...string) {
	w.t.Helper()
	if got := w.VMs(); !slices.Equal(got, want) {
		w.t.Errorf("vCenter holds %v, want %v", got, want)
	}
}

func urn(token string) resource.URN {
	return resource.NewURN("test", "slipway", "", tokens.Type(token), "c")
}

func properties[T any](t *testing.T, value T) property.Map {
	t.Helper()
	plain, err := wire.Convert[map[string]any](value)
	must.Succeed(t, err)
	return resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(plain))
}

func typed[T any](t *testing.T, properties property.Map) T {
	t.Helper()
	for name, value := range properties.All {
		properties = properties.Set(name, value.WithSecret(false))
	}
	value, err := wire.Convert[T](resource.ToResourcePropertyMap(properties).Mappable())
	must.Succeed(t, err)
	return value
}

// following adds the last plan to a plan's inputs, as a program does.
func following(t *testing.T, last wire.MachinePlanState, inputs property.Map) property.Map {
	t.Helper()
	text, err := json.Marshal(last)
	must.Succeed(t, err)
	return inputs.Set(wire.LastPlanKey, property.New(string(text)))
}

// wantDiff compares the kind of each change.
func wantDiff(t *testing.T, diff p.DiffResponse, want map[string]p.DiffKind) {
	t.Helper()
	same := maps.EqualFunc(diff.DetailedDiff, want, func(got p.PropertyDiff, kind p.DiffKind) bool { return got.Kind == kind })
	if !same || diff.HasChanges != (len(want) > 0) || diff.DeleteBeforeReplace {
		t.Errorf("got %+v, want the changes %v", diff, want)
	}
}
