// Package provider serves Slipway's lifecycle resources to Pulumi's engine.
package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/provider/wire"
)

const version = "0.1.0"

// Serve runs the provider until the engine ends it.
func Serve(ctx context.Context) error {
	serving, stop := wait.WhileParentLives(ctx)
	defer stop()
	instance := guarded(New())
	err := p.RunProvider(serving, wire.Package, version, instance)
	// An engine that was killed has not had it log out.
	return errors.Join(err, instance.Cancel(ctx))
}

// New returns one instance of the provider.
func New() p.Provider { return NewFor(network{}) }

// NewFor returns one that works on other systems than the real ones.
func NewFor(outside Outside) p.Provider {
	s := &session{outside: outside, interruption: newInterruption()}
	r := router{session: s, handlers: map[string]handler{
		wire.IdentityType:         adapt(clusterIdentity{s}, "identity", "kubeconfig"),
		wire.MachinePlanType:      adapt(&machinePlanResource{session: s}),
		wire.MachineType:          adapt(machineResource{s}),
		wire.ClusterInitType:      adapt(clusterInit{s}),
		wire.RolloutType:          adapt(rollout{s}),
		wire.NodeType:             adapt(node{s}),
		wire.AntiAffinityRuleType: adapt(rule{s}),
		wire.KubeadmAddonsType:    adapt(addons{s}),
		wire.APIEndpointType:      adapt(apiEndpoint{s}),
		wire.InventoryType:        adapt(newInventory(s)),
		wire.RemovalType:          adapt(newRemoval(s)),
		wire.TenantType:           adapt(tenant{s}),
	}}
	return p.Provider{
		CheckConfig: func(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
			s.programRuns.Store(true)
			return p.CheckResponse{Inputs: req.Inputs}, nil
		},
		DiffConfig: diffConfig,
		Configure:  s.configure,
		Cancel:     s.cancel,
		Invoke:     invoke,
		Check:      s.check,
		// A refresh changes nothing here, and so works on a dead cluster. Every plan looks at vCenter anyway.
		Read: func(_ context.Context, req p.ReadRequest) (p.ReadResponse, error) {
			return p.ReadResponse{ID: req.ID, Properties: req.Properties, Inputs: req.Inputs}, nil
		},
		Create: func(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
			return route(ctx, r, req.Urn, nameIn(req.Properties), handler.Create, req)
		},
		Diff: func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
			// A refresh asks too, with no check before it and with the last update's inputs, which the user may have taken back.
			if _, checked := s.checked.Load(req.Urn); !checked {
				return p.DiffResponse{}, nil
			}
			return route(ctx, r, req.Urn, "", handler.Diff, req)
		},
		Update: func(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
			return route(ctx, r, req.Urn, nameIn(req.Inputs), handler.Update, req)
		},
		Delete: func(ctx context.Context, req p.DeleteRequest) error {
			_, err := route(ctx, r, req.Urn, nameIn(req.Properties), func(h handler, ctx context.Context, req p.DeleteRequest) (struct{}, error) {
				return struct{}{}, h.Delete(ctx, req)
			}, req)
			return err
		},
	}
}

// check notes what the program declares.
func (s *session) check(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	// After a refresh the engine goes on with the instance that it has configured from state.
	s.programRuns.Store(true)
	s.checked.Store(req.Urn, true)
	if name := nameIn(req.Inputs); name != "" {
		s.declare(string(req.Urn.Type()), name)
	}
	if req.Urn.Type() == wire.APIEndpointType {
		in, err := decode[wire.APIEndpointInputs](req.Inputs)
		if err != nil {
			return p.CheckResponse{}, err
		}
		s.noteAPIEndpoint(in)
	}
	inputs, err := s.noteEdits(req)
	return p.CheckResponse{Inputs: inputs}, err
}

// nameIn is empty if the name is not known yet.
func nameIn(properties property.Map) string {
	if name := properties.Get("name"); name.IsString() {
		return name.AsString()
	}
	return ""
}

type router struct {
	*session
	handlers map[string]handler
}

// route calls a resource's handler. name is that of the machine that it works on, if any.
func route[Request, Response any](ctx context.Context, r router, urn resource.URN, name string,
	call func(handler, context.Context, Request) (Response, error), request Request,
) (response Response, err error) {
	h, ok := r.handlers[wire.CurrentType(urn.Type())]
	if !ok {
		return response, fmt.Errorf("this release of Slipway has no resource %s; use the release that wrote the stack, or a later one", urn.Type())
	}
	err = r.step(ctx, name, func(ctx context.Context) (err error) {
		response, err = call(h, ctx, request)
		return err
	})
	return response, err
}

// invoke serves the one function, by which a program makes sure that none of its settings would be dropped.
func invoke(_ context.Context, req p.InvokeRequest) (p.InvokeResponse, error) {
	if req.Token != wire.RevisionFunction {
		return p.InvokeResponse{}, fmt.Errorf("this release of Slipway has no function %s", req.Token)
	}
	return p.InvokeResponse{Return: property.Map{}.Set("revision", property.New(float64(wire.Revision)))}, nil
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
