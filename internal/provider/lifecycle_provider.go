package provider

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// lifecycleProvider serves the machines and nodes of one cluster. Its settings hold the cluster's spec and keys.
type lifecycleProvider struct {
	*session
	*router
	identity   pki.Identity
	clusterVMs ClusterVMs
	// runID is random. The engine starts a new instance for each preview and each update.
	runID string

	mu     sync.Mutex
	opened *cluster
	// apiEndpoint, replace and volumeLoss, which is allowVolumeLoss, are what the program has declared in this run.
	apiEndpoint *wire.APIEndpointInputs
	replace     []string
	volumeLoss  []string
	// members are the commands of the driver that has declared the endpoint.
	members *balancer.Commands

	// declared holds the resources that the program still wants, by type and name.
	declared sync.Map
	// anyDeclared is false in a destroy.
	anyDeclared atomic.Bool
	swept       sync.Once
	// emptying has a mutex for each slot whose machines are being deleted.
	emptying sync.Map
}

func newLifecycleProvider(s *session, interruption *interruption) (*lifecycleProvider, error) {
	identity, err := pki.DecodeIdentity(s.config.Identity)
	if err != nil {
		return nil, err
	}
	l := &lifecycleProvider{session: s, identity: identity, clusterVMs: s.clusterVMsOf(s.config.Cluster.Name, identity), runID: rand.Text()}
	l.router = &router{
		steps:        steps{interruption: interruption, vcenter: s.vcenter, mustFinish: l.isUnderWay},
		beforeChange: l.checkFence,
		handlers: map[string]handler{
			wire.MachineType:          adapt(machineResource{l}),
			wire.ClusterInitType:      adapt(keptInit{clusterInit{l}}),
			wire.RolloutType:          adapt(rollout{l}),
			wire.NodeType:             adapt(keptNode{node{l}}),
			wire.AntiAffinityRuleType: adapt(rule{l}),
			wire.KubeadmAddonsType:    adapt(keptAddons{addons{l}}),
			wire.APIEndpointType:      adapt(apiEndpoint{l}),
			wire.InventoryType:        adapt(newInventory(l)),
			wire.RemovalType:          adapt(newRemoval(l)),
			wire.AppliedType:          adapt(appliedSettings{l}, "applied", "previous", "store"),
			wire.UpdateEndType:        adapt(updateEnd{l}),
			wire.TenantType:           adapt(tenant{l}),
		},
	}
	return l, nil
}

// Check notes what the program declares.
func (l *lifecycleProvider) Check(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	if err := l.accept(req.Urn); err != nil {
		return p.CheckResponse{}, err
	}
	if name := nameIn(req.Inputs); name != "" {
		l.declared.Store(string(req.Urn.Type())+" "+name, true)
		l.anyDeclared.Store(true)
	}
	if req.Urn.Type() != wire.APIEndpointType {
		return p.CheckResponse{Inputs: req.Inputs}, nil
	}
	inputs, err := l.checkAPIEndpoint(req.Inputs)
	return p.CheckResponse{Inputs: inputs}, err
}

// checkAPIEndpoint returns the inputs that the engine is to keep.
//
// allowVolumeLoss and replace come with the API endpoint, on which every drain depends, and are taken out again. As settings
// of the provider they would be a change in the next plan, and would still hold in a run that has no program.
func (l *lifecycleProvider) checkAPIEndpoint(inputs property.Map) (property.Map, error) {
	in, err := decode[wire.APIEndpointInputs](inputs)
	if err != nil {
		return inputs, err
	}
	l.noteAPIEndpoint(in)
	if err := l.noteMembers(inputs.Get(wire.MembersField)); err != nil {
		return inputs, err
	}

	allowed, err := wire.Convert[[]string](plainOf(inputs.Get(spec.VolumeLossField)))
	if err != nil {
		return inputs, err
	}
	replace, err := wire.Convert[[]string](plainOf(inputs.Get(spec.ReplaceField)))
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(allowed) > 0 && !slices.Equal(allowed, l.volumeLoss) {
		l.volumeLoss, l.opened = allowed, nil
	}
	if len(replace) > 0 && !slices.Equal(replace, l.replace) {
		l.replace, l.opened = replace, nil
	}
	return inputs.Delete(spec.VolumeLossField, spec.ReplaceField, wire.MembersField), err
}

// isDeclared tells the Delete that follows a --replace from a real one: the same name is still wanted.
func (l *lifecycleProvider) isDeclared(kind, name string) bool {
	_, ok := l.declared.Load(kind + " " + name)
	return ok
}

// isUnderWay tells whether a join or a drain has begun in a machine's slot. One that still waits for its turn has not.
func (l *lifecycleProvider) isUnderWay(ctx context.Context, text string) bool {
	name, isMachine := machine.ParseName(l.config.Cluster.Name, text)
	if !isMachine {
		return false
	}
	// If vCenter cannot tell, the step could not finish either.
	vms, _ := l.clusterVMs.List(ctx, func(other machine.Name) bool { return other.Slot == name.Slot })
	return slices.ContainsFunc(vms, func(vm machine.VM) bool {
		switch vm.Status.Phase {
		case machine.Joining, machine.Leaving, machine.Left:
			return true
		case machine.Joined:
			succeeds := slices.ContainsFunc(vms, func(other machine.VM) bool { return vm.Name.Succeeds(other.Name) })
			return vm.Status.Unverified || succeeds
		}
		return false
	})
}

// checkRemovalApproved stops an update that takes the whole cluster away, unless the approved plan said that it would.
func (l *lifecycleProvider) checkRemovalApproved() error {
	if l.anyDeclared.Load() {
		return nil
	}
	return forecast.CheckRemoval(l.config.Cluster.Name)
}
