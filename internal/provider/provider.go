// Package provider serves Slipway's resources to Pulumi's engine.
package provider

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/provider/wire"
)

// Guarded returns an instance as Pulumi starts it: with the checks that keep credentials out of other plugins' logs and
// off unverified connections.
func Guarded() p.Provider { return withQuietLogs(withPluginTrust(New())) }

// New returns one instance of the provider.
func New() p.Provider { return NewFor(network{}) }

// NewFor returns one that works on other systems than the real ones.
func NewFor(outside Outside) p.Provider {
	i := &instance{outside: outside, interruption: newInterruption(), chosen: noRole{}}
	return p.Provider{
		CheckConfig: i.checkConfig,
		DiffConfig:  i.diffConfig,
		Configure:   i.configure,
		Cancel:      i.cancel,
		Invoke:      i.invoke,
		// A refresh changes nothing here, and so works on a dead cluster. Every plan looks at vCenter anyway.
		Read: func(_ context.Context, req p.ReadRequest) (p.ReadResponse, error) {
			return p.ReadResponse{ID: req.ID, Properties: req.Properties, Inputs: req.Inputs}, nil
		},
		Check: func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
			return i.role().Check(ctx, req)
		},
		Create: func(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
			return i.role().Create(ctx, req)
		},
		Diff: func(ctx context.Context, req p.DiffRequest) (p.DiffResponse, error) {
			return i.role().Diff(ctx, req)
		},
		Update: func(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
			return i.role().Update(ctx, req)
		},
		Delete: func(ctx context.Context, req p.DeleteRequest) error {
			return i.role().Delete(ctx, req)
		},
	}
}

// instance is one process of the provider. Its settings give it one role, which serves its resources.
type instance struct {
	outside      Outside
	interruption *interruption

	mu     sync.Mutex
	chosen role
	// fromProgram is false if the settings come from state, as in a plain destroy or refresh. The engine checks only a program's.
	fromProgram bool
	// storedRelay is set if state has other settings for a relay than the program.
	storedRelay *wire.Relay
}

func (i *instance) role() role {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.chosen
}

func (i *instance) checkConfig(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.fromProgram = true
	return p.CheckResponse{Inputs: req.Inputs}, nil
}

// diffConfig never asks for a replacement, which would replace every resource for a new password.
func (i *instance) diffConfig(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	response := p.DiffResponse{DetailedDiff: map[string]p.PropertyDiff{}}
	if roleOf(req.Inputs) == forComponents {
		return response, nil
	}
	for _, name := range []string{wire.VCenterKey, wire.ClusterKey, wire.SlotsKey, "identity", "external", "aws", wire.RelayKey} {
		if !reflect.DeepEqual(plainOf(req.State.Get(name)), plainOf(req.Inputs.Get(name))) {
			response.HasChanges = true
			response.DetailedDiff[name] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
		}
	}
	if roleOf(req.Inputs) != forRelay || !response.HasChanges {
		return response, nil
	}
	stored, err := relayOf(req.State)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.storedRelay = &stored
	return response, err
}

func (i *instance) configure(_ context.Context, req p.ConfigureRequest) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	chosen, err := i.newRole(req.Args)
	if err == nil {
		i.chosen = chosen
	}
	return err
}

func (i *instance) newRole(settings property.Map) (role, error) {
	kind := roleOf(settings)
	switch kind {
	case forComponents:
		return noRole{}, nil
	case forRelay:
		return newRelayProvider(settings, i.storedRelay)
	}
	config, err := decode[wire.Config](settings)
	if err != nil {
		return nil, err
	}
	if kind == forLifecycle && config.Identity == "" {
		// A --target has left the cluster's identity out of its first update.
		return noRole{}, nil
	}
	if config.Cluster != nil {
		config.Cluster = new(config.Cluster.WithSlots(config.Slots))
	}
	// By the time that the lifecycle provider is used, the planning provider has reached vCenter.
	hasAnswered := kind == forLifecycle
	s := &session{outside: i.outside, config: config, vcenter: i.outside.VCenter(credentials(config.VCenter, i.fromProgram), hasAnswered)}
	if kind == forPlanning {
		return newPlanningProvider(s, i.interruption), nil
	}
	return newLifecycleProvider(s, i.interruption)
}

// cancel is called on an interrupt, and before the engine ends the provider.
func (i *instance) cancel(ctx context.Context) error {
	i.interruption.ask()
	i.role().Cancel(ctx)
	return nil
}

// invoke serves the functions that the components call.
func (i *instance) invoke(ctx context.Context, req p.InvokeRequest) (p.InvokeResponse, error) {
	switch req.Token {
	case wire.RevisionFunction:
		return p.InvokeResponse{Return: property.Map{}.Set("revision", property.New(float64(wire.Revision)))}, nil
	case wire.OwnerFunction, wire.SlotsFunction:
		planning, ok := i.role().(*planningProvider)
		if !ok {
			return p.InvokeResponse{}, fmt.Errorf("this instance of Slipway's provider makes no plans, and so has no function %s", req.Token)
		}
		if req.Token == wire.SlotsFunction {
			return planning.chooseSlots(ctx, req)
		}
		return p.InvokeResponse{}, planning.checkOwner(ctx, req)
	case wire.RunFunction:
		lifecycle, ok := i.role().(*lifecycleProvider)
		if !ok {
			return p.InvokeResponse{}, fmt.Errorf("this instance of Slipway's provider has no machines, and so no function %s", req.Token)
		}
		return p.InvokeResponse{Return: property.Map{}.Set("id", property.New(lifecycle.runID))}, nil
	}
	return p.InvokeResponse{}, fmt.Errorf("this release of Slipway has no function %s", req.Token)
}
