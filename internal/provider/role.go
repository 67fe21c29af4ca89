package provider

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/provider/wire"
)

// role is what an instance of the provider is for: a planningProvider, a lifecycleProvider or a relayProvider.
type role interface {
	handler
	Check(context.Context, p.CheckRequest) (p.CheckResponse, error)
	Cancel(context.Context)
}

type roleKind int

const (
	// forComponents is Pulumi's default provider, which only constructs components. It is given the stack's slipway:* keys.
	forComponents roleKind = iota
	forPlanning
	forLifecycle
	forRelay
)

// roleOf goes by which settings there are, since a preview may not know their values.
func roleOf(settings property.Map) roleKind {
	has := func(key string) bool { return !settings.Get(key).IsNull() }
	switch {
	case has(wire.RelayKey):
		return forRelay
	case !has(wire.VCenterKey):
		return forComponents
	case has(wire.ClusterKey):
		return forLifecycle
	}
	return forPlanning
}

func notServed(urn resource.URN) error {
	return fmt.Errorf("this instance of Slipway's provider does not serve %s; declare resources only through Slipway's components, "+
		"and use the release that wrote the stack, or a later one", urn.Type())
}

// noRole serves no resource.
type noRole struct{}

func (noRole) Check(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	return p.CheckResponse{}, notServed(req.Urn)
}

func (noRole) Create(_ context.Context, req p.CreateRequest) (p.CreateResponse, error) {
	return p.CreateResponse{}, notServed(req.Urn)
}

func (noRole) Diff(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	return p.DiffResponse{}, notServed(req.Urn)
}

func (noRole) Update(_ context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
	return p.UpdateResponse{}, notServed(req.Urn)
}

func (noRole) Delete(_ context.Context, req p.DeleteRequest) error { return notServed(req.Urn) }

func (noRole) Cancel(context.Context) {}
