package provider

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/provider/wire"
)

// changes has, by property, what a diff found.
type changes map[string]p.DiffKind

// lifecycleOf is one type of resource, in typed form. An input that is not known yet is zero, and an output
// that is left out of a preview is unknown.
type lifecycleOf[In, State any] interface {
	create(ctx context.Context, in In, preview bool) (State, error)
	diff(ctx context.Context, in In, old State) (changes, error)
	update(ctx context.Context, in In, old State, preview bool) (State, error)
	delete(ctx context.Context, old State) error
}

// handler is the same in Pulumi's form.
type handler interface {
	Create(context.Context, p.CreateRequest) (p.CreateResponse, error)
	Diff(context.Context, p.DiffRequest) (p.DiffResponse, error)
	Update(context.Context, p.UpdateRequest) (p.UpdateResponse, error)
	Delete(context.Context, p.DeleteRequest) error
}

type adapter[In, State any] struct {
	lifecycleOf[In, State]
	secrets []string
}

func adapt[In, State any](lifecycle lifecycleOf[In, State], secrets ...string) handler {
	return adapter[In, State]{lifecycle, secrets}
}

func (a adapter[In, State]) Create(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
	in, err := decode[In](req.Properties)
	if err != nil {
		return p.CreateResponse{}, err
	}
	state, err := a.create(ctx, in, req.DryRun)
	if err != nil {
		return p.CreateResponse{}, err
	}
	response := p.CreateResponse{}
	if !req.DryRun {
		response.ID = req.Urn.Name()
	}
	response.Properties, err = a.encode(state)
	return response, err
}

func (a adapter[In, State]) Diff(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	in, old, err := a.decodeBoth(req.Inputs, req.State)
	if err != nil {
		return p.DiffResponse{}, err
	}
	found, err := a.diff(ctx, in, old)
	response := p.DiffResponse{HasChanges: len(found) > 0, DetailedDiff: map[string]p.PropertyDiff{}}
	for name, kind := range found {
		response.DetailedDiff[name] = p.PropertyDiff{Kind: kind, InputDiff: true}
	}
	return response, err
}

func (a adapter[In, State]) Update(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
	in, old, err := a.decodeBoth(req.Inputs, req.State)
	if err != nil {
		return p.UpdateResponse{}, err
	}
	state, err := a.update(ctx, in, old, req.DryRun)
	if err != nil {
		return p.UpdateResponse{}, err
	}
	properties, err := a.encode(state)
	return p.UpdateResponse{Properties: properties}, err
}

func (a adapter[In, State]) Delete(ctx context.Context, req p.DeleteRequest) error {
	old, err := decode[State](req.Properties)
	if err != nil {
		return err
	}
	return a.delete(ctx, old)
}

func (adapter[In, State]) decodeBoth(inputs, state property.Map) (in In, old State, err error) {
	in, err = decode[In](inputs)
	if err == nil {
		old, err = decode[State](state)
	}
	return in, old, err
}

func (a adapter[In, State]) encode(state State) (property.Map, error) {
	plain, err := wire.Convert[map[string]any](state)
	if err != nil {
		return property.Map{}, err
	}
	properties := resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(plain))
	for _, name := range a.secrets {
		if value, ok := properties.GetOk(name); ok {
			properties = properties.Set(name, value.WithSecret(true))
		}
	}
	return properties, nil
}

func decode[T any](properties property.Map) (T, error) {
	typed, err := wire.Convert[T](plainOf(property.New(properties)))
	if err != nil {
		return typed, fmt.Errorf("reading a resource's properties: %w", err)
	}
	return typed, nil
}

// plainOf drops secrecy and dependencies, and makes the unknown null.
func plainOf(value property.Value) any {
	switch {
	case value.IsBool():
		return value.AsBool()
	case value.IsNumber():
		return value.AsNumber()
	case value.IsString():
		return value.AsString()
	case value.IsArray():
		list := []any{}
		for _, element := range value.AsArray().All {
			list = append(list, plainOf(element))
		}
		return list
	case value.IsMap():
		fields := map[string]any{}
		for name, field := range value.AsMap().All {
			fields[name] = plainOf(field)
		}
		return fields
	}
	return nil
}
