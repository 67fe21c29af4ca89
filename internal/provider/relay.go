package provider

import (
	"context"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/relay"
	"github.com/slipway/slipway/internal/provider/wire"
)

// relayLife outlasts any update. The key never leaves this process.
const relayLife = 7 * 24 * time.Hour

// relayProvider serves one relay. It is an instance of its own, because Pulumi ends an instance when its settings change,
// and the relay has to last as long as the plugin that uses it. Its Cancel does nothing: after an interrupt the plugin
// still finishes its steps through the relay.
type relayProvider struct {
	noRole
	open *relay.Relay
}

// newRelayProvider also serves the stored settings, if they are others.
func newRelayProvider(settings property.Map, stored *wire.Relay) (*relayProvider, error) {
	in, err := relayOf(settings)
	if err != nil {
		return nil, err
	}
	r := &relayProvider{open: relay.New(in.Name)}
	if stored != nil {
		// What the stack has in a cluster that it leaves is deleted there. These settings may be of no use any more,
		// which is no reason to refuse the new ones.
		_ = r.serve(*stored)
	}
	return r, r.serve(in)
}

func relayOf(settings property.Map) (wire.Relay, error) {
	return wire.Convert[wire.Relay](plainOf(settings.Get(wire.RelayKey)))
}

func requireRelay(urn resource.URN) error {
	if urn.Type() != wire.RelayType {
		return notServed(urn)
	}
	return nil
}

func (*relayProvider) Check(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	return p.CheckResponse{Inputs: req.Inputs}, requireRelay(req.Urn)
}

func (*relayProvider) Create(_ context.Context, req p.CreateRequest) (p.CreateResponse, error) {
	return p.CreateResponse{ID: req.Urn.Name()}, requireRelay(req.Urn)
}

func (*relayProvider) Diff(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	return p.DiffResponse{}, requireRelay(req.Urn)
}

func (r *relayProvider) Delete(_ context.Context, req p.DeleteRequest) error {
	if err := requireRelay(req.Urn); err != nil {
		return err
	}
	return r.open.Close()
}

func (r *relayProvider) serve(in wire.Relay) error {
	if in.Identity == "" {
		return r.open.Serve(in.Context(), in.Kubeconfig)
	}
	// The stack's own kubeconfig may have expired, or been revoked.
	identity, err := pki.DecodeIdentity(in.Identity)
	if err != nil {
		return err
	}
	user, err := identity.Kubernetes.IssueClient("slipway", "system:masters", time.Now(), relayLife)
	if err != nil {
		return err
	}
	kubeconfig, err := identity.Kubeconfig(in.Name, in.Server, user)
	if err != nil {
		return err
	}
	return r.open.Serve(in.Context(), string(kubeconfig))
}
