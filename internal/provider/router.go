package provider

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/provider/wire"
)

// router passes each of the engine's calls to the handler of its resource's type.
type router struct {
	steps
	handlers map[string]handler
	// beforeChange, if there is one, can refuse each creation, update and deletion.
	beforeChange func(context.Context) error
	// checked holds the URNs that the program has declared in this run.
	checked sync.Map
	// hasProgram is set by the first of them, which may be long before any machine.
	hasProgram atomic.Bool
}

var errOldProgram = errors.New("this program is built with an older release of Slipway than pulumi-resource-slipway; " +
	"upgrade the module with `go get`, or run `go install github.com/slipway/slipway/cmd/pulumi-resource-slipway` in the program's directory")

// accept notes that the program declares a resource, which must be one of the role's.
func (r *router) accept(urn resource.URN) error {
	kind := string(urn.Type())
	if wire.CurrentType(kind) != kind {
		return errOldProgram
	}
	if r.handlers[kind] == nil {
		return notServed(urn)
	}
	r.checked.Store(urn, true)
	r.hasProgram.Store(true)
	return nil
}

func (r *router) Create(ctx context.Context, req p.CreateRequest) (response p.CreateResponse, err error) {
	err = r.route(ctx, req.Urn, nameIn(req.Properties), !req.DryRun, func(ctx context.Context, h handler) (err error) {
		response, err = h.Create(ctx, req)
		return err
	})
	return response, err
}

func (r *router) Diff(ctx context.Context, req p.DiffRequest) (response p.DiffResponse, err error) {
	// A refresh asks too, with no check before it and with the last update's inputs, which the user may have taken back.
	if _, checked := r.checked.Load(req.Urn); !checked {
		return response, nil
	}
	err = r.route(ctx, req.Urn, "", false, func(ctx context.Context, h handler) (err error) {
		response, err = h.Diff(ctx, req)
		return err
	})
	return response, err
}

func (r *router) Update(ctx context.Context, req p.UpdateRequest) (response p.UpdateResponse, err error) {
	err = r.route(ctx, req.Urn, nameIn(req.Inputs), !req.DryRun, func(ctx context.Context, h handler) (err error) {
		response, err = h.Update(ctx, req)
		return err
	})
	return response, err
}

func (r *router) Delete(ctx context.Context, req p.DeleteRequest) error {
	return r.route(ctx, req.Urn, nameIn(req.Properties), true, func(ctx context.Context, h handler) error { return h.Delete(ctx, req) })
}

// route runs a call as one step. name is that of the machine that it works on, if any.
func (r *router) route(ctx context.Context, urn resource.URN, name string, changes bool, call func(context.Context, handler) error) error {
	h := r.handlers[wire.CurrentType(urn.Type())]
	if h == nil {
		return notServed(urn)
	}
	return r.run(ctx, name, func(ctx context.Context) error {
		if changes && r.beforeChange != nil {
			if err := r.beforeChange(ctx); err != nil {
				return err
			}
		}
		return call(ctx, h)
	})
}

// nameIn is empty if the name is not known yet.
func nameIn(properties property.Map) string {
	if name := properties.Get("name"); name.IsString() {
		return name.AsString()
	}
	return ""
}
