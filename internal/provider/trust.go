package provider

import (
	"context"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// withPluginTrust sees to it that the vSphere plugin verifies vCenter. The plugin logs in as soon as it is configured,
// and Pulumi configures the planning provider before it: an update in the program's order, a refresh and a destroy in
// that of the state, where a Machine, and so the lifecycle provider, also comes before any VM.
func withPluginTrust(inner p.Provider) p.Provider {
	var fromProgram atomic.Bool
	outer := inner
	outer.CheckConfig = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		fromProgram.Store(true)
		if roleOf(req.Inputs) == forPlanning {
			if err := preparePlugin(ctx, req.Inputs); err != nil {
				return p.CheckResponse{}, err
			}
		}
		return inner.CheckConfig(ctx, req)
	}
	outer.Configure = func(ctx context.Context, req p.ConfigureRequest) error {
		if !fromProgram.Load() {
			if err := prepareFromState(ctx, req.Args); err != nil {
				return err
			}
		}
		return inner.Configure(ctx, req)
	}
	return outer
}

func preparePlugin(ctx context.Context, settings property.Map) error {
	config, err := decode[wire.Config](settings)
	if err != nil {
		return err
	}
	return vcenter.PreparePlugin(ctx, spec.VCenter(config.VCenter))
}

// prepareFromState lets the environment allow an unverified connection, since a refresh and a destroy take their settings
// from state, where they cannot be corrected. The plugin's stored settings then decide.
func prepareFromState(ctx context.Context, stored property.Map) (err error) {
	switch kind := roleOf(stored); {
	case kind == forPlanning:
		err = preparePlugin(ctx, stored)
	case kind == forLifecycle && stored.Get(wire.PluginVerifiesKey).IsNull():
		err = checkStoredPlugin(stored)
	}
	if connection.EnvironmentAllowsUnverified() {
		return nil
	}
	return err
}

// checkStoredPlugin is for a stack from the first release, which told the plugin not to verify without being asked to.
func checkStoredPlugin(stored property.Map) error {
	config, err := decode[wire.Config](stored)
	if err != nil || config.VCenter.Insecure || config.VCenter.Trust == (spec.Trust{}) {
		return err
	}
	return spec.Problem{
		Field:   "vcenter",
		Message: "the settings in this stack's state may have the vSphere plugin send the password without verifying vCenter",
		Remedy:  "run one update without --refresh, which corrects them; or, to go on unverified, set " + spec.InsecureVariable + "=true",
	}
}
