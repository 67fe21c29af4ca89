// Package provider serves Slipway's lifecycle resources to Pulumi's engine.
package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/wait"
	"github.com/slipway/slipway/internal/wire"
)

const version = "0.1.0"

// Serve runs the provider until the engine ends it.
func Serve(ctx context.Context) error {
	serving, stop := wait.WhileParentLives(ctx)
	defer stop()
	instance := New()
	err := p.RunProvider(serving, wire.Package, version, instance)
	// An engine that was killed has not had it log out.
	return errors.Join(err, instance.Cancel(ctx))
}

// New returns one instance of the provider.
func New() p.Provider {
	s := newSession()
	handlers := map[string]handler{
		wire.AnchorType:   adapt(anchor{s}, "identity", "kubeconfig"),
		wire.LedgerType:   adapt(&ledgerResource{session: s}),
		wire.MachineType:  adapt(machineResource{s}),
		wire.FounderType:  adapt(founder{s}),
		wire.RolloutType:  adapt(rollout{s}),
		wire.NodeType:     adapt(node{s}),
		wire.RuleType:     adapt(rule{s}),
		wire.AddonsType:   adapt(addons{s}),
		wire.FrontendType: adapt(frontend{s}),
		wire.TenantType:   adapt(tenant{s}),
	}
	return p.Provider{
		CheckConfig: func(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
			s.programRuns.Store(true)
			return p.CheckResponse{Inputs: req.Inputs}, nil
		},
		DiffConfig: diffConfig,
		Configure:  s.configure,
		Cancel:     s.cancel,
		Check: func(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
			if name := req.Inputs.Get("name"); name.IsString() {
				s.declare(string(req.Urn.Type()), name.AsString())
			}
			if req.Urn.Type() == wire.FrontendType {
				in, err := decode[wire.FrontendInputs](req.Inputs)
				if err != nil {
					return p.CheckResponse{}, err
				}
				s.noteFrontend(in)
			}
			return p.CheckResponse{Inputs: req.Inputs}, nil
		},
		// A refresh changes nothing here, and so works on a dead cluster. Every plan looks at vCenter anyway.
		Read: func(_ context.Context, req p.ReadRequest) (p.ReadResponse, error) {
			return p.ReadResponse{ID: req.ID, Properties: req.Properties, Inputs: req.Inputs}, nil
		},
		Create: func(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
			return route(ctx, s, handlers, req.Urn, handler.Create, req)
		},
		Diff: func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
			return route(ctx, s, handlers, req.Urn, handler.Diff, req)
		},
		Update: func(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
			return route(ctx, s, handlers, req.Urn, handler.Update, req)
		},
		Delete: func(ctx context.Context, req p.DeleteRequest) error {
			_, err := route(ctx, s, handlers, req.Urn, func(h handler, ctx context.Context, req p.DeleteRequest) (struct{}, error) {
				return struct{}{}, h.Delete(ctx, req)
			}, req)
			return err
		},
	}
}

// route calls a resource's handler with a context that an interrupt ends.
func route[Request, Response any](ctx context.Context, s *session, handlers map[string]handler, urn resource.URN,
	call func(handler, context.Context, Request) (Response, error), request Request,
) (response Response, err error) {
	h, ok := handlers[string(urn.Type())]
	if !ok {
		return response, fmt.Errorf("this release of Slipway has no resource %s; use the release that wrote the stack, or a later one", urn.Type())
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.interrupted, cancel)()
	return call(h, ctx, request)
}

// diffConfig never asks for a replacement, which would replace every resource for a new password.
func diffConfig(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	response := p.DiffResponse{DetailedDiff: map[string]p.PropertyDiff{}}
	for _, name := range []string{"vcenter", "cluster", "identity", "external", "aws"} {
		if !reflect.DeepEqual(plainOf(req.State.Get(name)), plainOf(req.Inputs.Get(name))) {
			response.HasChanges, response.DetailedDiff[name] = true, p.PropertyDiff{Kind: p.Update, InputDiff: true}
		}
	}
	return response, nil
}
