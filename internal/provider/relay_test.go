package provider

import (
	"context"
	"crypto/rand"
	"os/user"
	"strings"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/relay"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func settingsOf[T any](t *testing.T, key string, value T) property.Map {
	t.Helper()
	plain, err := wire.Convert[map[string]any](map[string]T{key: value})
	must.Succeed(t, err)
	return resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(plain))
}

func TestARelayServesItsNewSettingsAndTheStoredOnes(t *testing.T) {
	identity, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	encoded, err := identity.Encode()
	must.Succeed(t, err)
	old := wire.Relay{Name: "test-" + rand.Text(), Identity: encoded, Server: "https://127.0.0.1:1"}
	moved := old
	moved.Server = "https://127.0.0.1:2"
	instance, ctx := Guarded(), t.Context()
	for _, in := range []wire.Relay{old, moved} {
		diff, err := instance.DiffConfig(ctx, p.DiffRequest{State: settingsOf(t, wire.RelayKey, old), Inputs: settingsOf(t, wire.RelayKey, in)})
		must.Succeed(t, err)
		if diff.HasChanges != (in == moved) {
			t.Errorf("for %s: got %+v", in.Server, diff)
		}
	}
	must.Succeed(t, instance.Configure(ctx, p.ConfigureRequest{Args: settingsOf(t, wire.RelayKey, moved)}))

	account, err := user.Current()
	must.Succeed(t, err)
	path := account.HomeDir + strings.TrimPrefix(relay.Reference(old.Name), "~")
	file, err := clientcmd.LoadFromFile(path)
	must.Succeed(t, err)
	if len(file.Contexts) != 2 || file.Contexts[old.Context()] == nil || len(file.AuthInfos[moved.Context()].ClientKeyData) > 0 {
		t.Errorf("got %v", file)
	}
	must.Succeed(t, instance.Delete(ctx, p.DeleteRequest{Urn: resource.NewURN("stack", "project", "", wire.RelayType, "c")}))
	if _, err := clientcmd.LoadFromFile(path); err == nil {
		t.Error("the file outlasts its resource")
	}
}

func TestStoredSettingsThatLeaveThePluginUnverifiedAreNotUsed(t *testing.T) {
	pinned := wire.VCenter{Server: "127.0.0.1:1", Trust: spec.Trust{Thumbprint: strings.Repeat("ab", 32)}}
	asked := pinned
	asked.Insecure = true
	for name, c := range map[string]struct {
		vcenter                    wire.VCenter
		variable                   string
		recorded, program, refused bool
	}{
		"from the first release": {vcenter: pinned, refused: true},
		"after an update":        {vcenter: pinned, recorded: true},
		"in an update":           {vcenter: pinned, program: true},
		"as the stack asks":      {vcenter: asked},
		"as the variable asks":   {vcenter: pinned, variable: "true"},
		"with no trust":          {vcenter: wire.VCenter{Server: pinned.Server}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(spec.InsecureVariable, c.variable)
			args := settingsOf(t, "vcenter", c.vcenter).Set("cluster", property.New(property.Map{}))
			if c.recorded {
				args = args.Set(wire.PluginVerifiesKey, property.New(true))
			}
			instance := withPluginTrust(p.Provider{
				CheckConfig: func(context.Context, p.CheckRequest) (p.CheckResponse, error) { return p.CheckResponse{}, nil },
				Configure:   func(context.Context, p.ConfigureRequest) error { return nil },
			})
			if c.program {
				_, err := instance.CheckConfig(t.Context(), p.CheckRequest{Inputs: args})
				must.Succeed(t, err)
			}
			if err := instance.Configure(t.Context(), p.ConfigureRequest{Args: args}); c.refused != (err != nil) {
				t.Errorf("got %v", err)
			}
		})
	}
}
