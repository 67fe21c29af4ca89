package provider

import (
	"context"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/provider/wire"
)

// planningProvider serves a cluster's identity and its plan. It needs only vCenter's settings, so it works in the first preview.
type planningProvider struct {
	*router
	plan *machinePlanResource
	// keys are the encoded identity in state, once the engine has shown it.
	keys atomic.Pointer[string]
}

func newPlanningProvider(s *session, interruption *interruption) *planningProvider {
	plan := &machinePlanResource{session: s}
	return &planningProvider{plan: plan, router: &router{
		steps: steps{interruption: interruption, vcenter: s.vcenter, mustFinish: func(context.Context, string) bool { return false }},
		handlers: map[string]handler{
			wire.IdentityType:    adapt(recoverableIdentity{clusterIdentity{s}}, "identity", "kubeconfig"),
			wire.MachinePlanType: adapt(plan),
		},
	}}
}

func (l *planningProvider) Check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	response := p.CheckResponse{Inputs: req.Inputs}
	if err := l.accept(req.Urn); err != nil || req.Urn.Type() != wire.MachinePlanType {
		return response, err
	}
	err := l.run(ctx, "", func(ctx context.Context) (err error) {
		response.Inputs, err = l.plan.check(ctx, req.Inputs, req.State)
		return err
	})
	return response, err
}
