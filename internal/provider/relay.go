package provider

import (
	"context"
	"errors"
	"sync"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/relay"
	"github.com/slipway/slipway/internal/provider/wire"
)

// relayLife outlasts any update. The key never leaves this process.
const relayLife = 7 * 24 * time.Hour

// relaying is an instance of the provider that serves a relay, and nothing else. Pulumi ends an instance when its
// settings change, and the relay has to last as long as the plugin that uses it.
type relaying struct {
	mu sync.Mutex
	// earlier is what state has, if that is another.
	earlier *wire.Relay
	open    *relay.Relay
}

// withRelay passes on all that is not a relay's.
func withRelay(inner p.Provider) p.Provider {
	r, outer := &relaying{}, inner
	outer.CheckConfig = func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
		if isRelay(req.Inputs) {
			return p.CheckResponse{Inputs: req.Inputs}, nil
		}
		return inner.CheckConfig(ctx, req)
	}
	outer.DiffConfig = func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
		if isRelay(req.Inputs) {
			return r.diffConfig(req)
		}
		return inner.DiffConfig(ctx, req)
	}
	outer.Configure = func(ctx context.Context, req p.ConfigureRequest) error {
		if isRelay(req.Args) {
			return r.configure(req)
		}
		return inner.Configure(ctx, req)
	}
	outer.Create = func(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
		if req.Urn.Type() == wire.RelayType {
			return p.CreateResponse{ID: req.Urn.Name()}, nil
		}
		return inner.Create(ctx, req)
	}
	outer.Diff = func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
		if req.Urn.Type() == wire.RelayType {
			return p.DiffResponse{}, nil
		}
		return inner.Diff(ctx, req)
	}
	outer.Delete = func(ctx context.Context, req p.DeleteRequest) error {
		if req.Urn.Type() == wire.RelayType {
			return r.close()
		}
		return inner.Delete(ctx, req)
	}
	// Cancel does not close the relay: after an interrupt the plugin still finishes its steps through it.
	return outer
}

func isRelay(config property.Map) bool {
	_, is := config.GetOk(wire.RelayKey)
	return is
}

func relayOf(config property.Map) (wire.Relay, error) {
	return wire.Convert[wire.Relay](plainOf(config.Get(wire.RelayKey)))
}

func (r *relaying) diffConfig(req p.DiffRequest) (p.DiffResponse, error) {
	old, oldErr := relayOf(req.State)
	in, err := relayOf(req.Inputs)
	if err := errors.Join(oldErr, err); err != nil || in == old {
		return p.DiffResponse{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.earlier = &old
	return p.DiffResponse{HasChanges: true, DetailedDiff: map[string]p.PropertyDiff{wire.RelayKey: {Kind: p.Update, InputDiff: true}}}, nil
}

func (r *relaying) configure(req p.ConfigureRequest) error {
	in, err := relayOf(req.Args)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = relay.New(in.Name)
	if r.earlier != nil {
		// What the stack has in a cluster that it leaves is deleted there. These settings may be of no use any more,
		// which is no reason to refuse the new ones.
		_ = r.serve(*r.earlier)
	}
	return r.serve(in)
}

func (r *relaying) serve(in wire.Relay) error {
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

func (r *relaying) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open.Close()
}
