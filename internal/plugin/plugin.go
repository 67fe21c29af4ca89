// Package plugin is pulumi-resource-slipway: the provider of the lifecycle resources, and on top of it the schema and the
// components for programs in other languages.
package plugin

import (
	"context"
	"errors"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	host "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/provider"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Serve runs the plugin until the engine ends it.
func Serve(ctx context.Context) error {
	serving, stop := wait.WhileParentLives(ctx)
	defer stop()
	instance := withoutStackKeys(provider.Guarded())
	instance.GetSchema = getSchema
	err := host.MainContext(serving, wire.Package, func(engine *host.HostClient) (pulumirpc.ResourceProviderServer, error) {
		inner, err := p.RawServer(wire.Package, version(), instance)(engine)
		return &server{ResourceProviderServer: inner, engine: engine}, err
	})
	// An engine that was killed has not had it log out.
	return errors.Join(err, instance.Cancel(ctx))
}

// server answers Construct itself, since pulumi-go-provider drops a component's aliases and its outputs' dependencies.
type server struct {
	pulumirpc.ResourceProviderServer
	engine *host.HostClient
}

// Attach tells a plugin that was started by hand, as in a debugger, where the engine is.
func (s *server) Attach(ctx context.Context, req *pulumirpc.PluginAttach) (_ *emptypb.Empty, err error) {
	s.engine, err = host.NewHostClient(req.GetAddress())
	if err != nil {
		return nil, err
	}
	return s.ResourceProviderServer.Attach(ctx, req)
}

// withoutStackKeys gives the default provider no settings. Pulumi would pass it each slipway:* key of the stack, and store
// them. That instance only constructs components, which declare providers of their own.
func withoutStackKeys(inner p.Provider) p.Provider {
	outer := inner
	outer.CheckConfig = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		hasParent := req.Urn.QualifiedType() != req.Urn.Type()
		if !hasParent && providers.IsDefaultProvider(req.Urn) {
			req.Inputs = onlyVersion(req.Inputs)
		}
		return inner.CheckConfig(ctx, req)
	}
	return outer
}

func onlyVersion(config property.Map) (kept property.Map) {
	if value, found := config.GetOk("version"); found {
		return kept.Set("version", value)
	}
	return kept
}
