package provider

import (
	"context"
	"os"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// withPluginTrust sees to it that the vSphere plugin verifies vCenter. The plugin logs in as soon as it is configured,
// and Pulumi configures the planner before it: an update in the program's order, a refresh and a destroy in that of
// the state, where a Machine, and so the lifecycle provider, also comes before any VM.
func withPluginTrust(inner p.Provider) p.Provider {
	var checked atomic.Bool
	outer := inner
	outer.CheckConfig = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		checked.Store(true)
		config, err := decode[wire.Config](req.Inputs)
		if err == nil && config.Cluster == nil {
			err = vcenter.PreparePlugin(ctx, spec.VCenter(config.VCenter))
		}
		if err != nil {
			return p.CheckResponse{}, err
		}
		return inner.CheckConfig(ctx, req)
	}
	outer.Configure = func(ctx context.Context, req p.ConfigureRequest) error {
		config, err := decode[wire.Config](req.Args)
		switch {
		case err != nil || checked.Load():
		case config.Cluster == nil:
			err = prepareFromState(ctx, config.VCenter)
		case req.Args.Get(wire.PluginVerifiesKey).IsNull():
			err = checkStoredPlugin(config.VCenter)
		}
		if err != nil {
			return err
		}
		return inner.Configure(ctx, req)
	}
	return outer
}

// unverifiedIsAllowed reads the variable, since the settings of a refresh and a destroy may be past changing.
func unverifiedIsAllowed() bool {
	allowed, _ := spec.ParseInsecure(os.Getenv(spec.InsecureVariable))
	return allowed
}

func prepareFromState(ctx context.Context, stored wire.VCenter) error {
	err := vcenter.PreparePlugin(ctx, spec.VCenter(stored))
	if unverifiedIsAllowed() {
		// The plugin's stored settings decide.
		return nil
	}
	return err
}

// checkStoredPlugin is for a stack from the first release, which told the plugin not to verify without being asked to.
func checkStoredPlugin(stored wire.VCenter) error {
	if stored.Insecure || stored.Trust == (spec.Trust{}) || unverifiedIsAllowed() {
		return nil
	}
	return spec.Problem{
		Field:   "vcenter",
		Message: "the settings in this stack's state may have the vSphere plugin send the password without verifying vCenter",
		Remedy:  "run one update without --refresh, which corrects them; or, to go on unverified, set " + spec.InsecureVariable + "=true",
	}
}
