package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// edits is what a session learns from Check, and from nothing in state.
type edits struct {
	// accepted are the planner's inputs in the last update that it let through.
	accepted wire.MachinePlanInputs
	// volumeLoss is this run's allowVolumeLoss.
	volumeLoss []string
}

// noteEdits returns the inputs that the engine is to keep.
//
// allowVolumeLoss comes with the APIEndpoint, on which every drain depends, and is taken out again. As a setting of the
// provider it would be a change in the next plan, and would still hold in a run that has no program.
func (s *session) noteEdits(req p.CheckRequest) (_ property.Map, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	// A --replace checks a second time, with no old inputs.
	case req.Urn.Type() == wire.MachinePlanType && req.State.Len() > 0:
		s.edits.accepted, err = decode[wire.MachinePlanInputs](req.State)
	case req.Urn.Type() == wire.APIEndpointType:
		var entries []string
		if entries, err = wire.Convert[[]string](plainOf(req.Inputs.Get(spec.VolumeLossField))); len(entries) > 0 && !slices.Equal(entries, s.edits.volumeLoss) {
			s.edits.volumeLoss, s.opened = entries, nil
		}
		return req.Inputs.Delete(spec.VolumeLossField), err
	}
	return req.Inputs, err
}

// edit compares the planner's inputs with those that it last accepted.
func (s *session) edit(in wire.MachinePlanInputs) (planner.Edit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldCNI, oldErr := podNetworkOf(s.edits.accepted)
	newCNI, newErr := podNetworkOf(in)
	return planner.Edit{WasProtected: s.edits.accepted.Cluster.DeletionProtection, OldCNI: oldCNI, NewCNI: newCNI}, errors.Join(oldErr, newErr)
}

// podNetworkOf has only the type for the inputs of the first release.
func podNetworkOf(in wire.MachinePlanInputs) (spec.CNI, error) {
	charts := wire.Charts{CNI: in.Cluster.CNI}
	err := json.Unmarshal([]byte(cmp.Or(in.Charts, "{}")), &charts)
	return charts.CNI, err
}
