package provider_test

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/provider"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEachRoleServesOnlyItsOwnResources(t *testing.T) {
	w := newWorld(t)
	for kind, instance := range map[string]p.Provider{
		wire.NodeType: w.planner(), wire.IdentityType: w.lifecycle(true), wire.RelayType: w.lifecycle(true), wire.MachineType: provider.New(),
	} {
		_, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(kind)})
		must.Fail(t, err, "does not serve "+kind)
		must.Fail(t, instance.Delete(w.ctx, p.DeleteRequest{Urn: urn(kind)}), "does not serve "+kind)
	}
}

// Pulumi gives its default provider the stack's slipway:* keys, as texts.
func TestTheDefaultProviderNeedsNoSettings(t *testing.T) {
	for _, settings := range []property.Map{{}, property.Map{}.Set("cluster", property.New(`{"name": "prod"}`))} {
		instance := provider.Guarded()
		_, err := instance.CheckConfig(t.Context(), p.CheckRequest{Inputs: settings})
		must.Succeed(t, err)
		must.Succeed(t, instance.Configure(t.Context(), p.ConfigureRequest{Args: settings}))
		must.Succeed(t, provider.Guarded().Configure(t.Context(), p.ConfigureRequest{Args: settings}))
		must.Succeed(t, instance.Cancel(t.Context()))
	}
}

// It would send no last plan, and would not understand which machines are new.
func TestAProgramOfTheFirstReleaseIsRefused(t *testing.T) {
	w := newWorld(t)
	_, err := w.planner().Check(w.ctx, p.CheckRequest{Urn: urn(wire.FormerTypes[wire.IdentityType])})
	must.Fail(t, err, "older release", "go install")
}

func TestAMachineNamesTheRunThatPreparedIt(t *testing.T) {
	w := newWorld(t)
	runOf := func(instance p.Provider) string {
		answer, err := instance.Invoke(w.ctx, p.InvokeRequest{Token: wire.RunFunction})
		must.Succeed(t, err)
		return answer.Return.Get("id").AsString()
	}
	instance := w.lifecycle(true)
	created, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachineType), Properties: named("prod-cp-0-g1"), DryRun: true})
	must.Succeed(t, err)
	prepared := typed[wire.MachineState](t, created.Properties).Prepared
	if this, next := runOf(instance), runOf(w.lifecycle(true)); prepared == "" || prepared != this || prepared == next {
		t.Errorf("prepared in %q; this run is %q and the next %q", prepared, this, next)
	}
}
