package provider

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/balancer"
	"github.com/slipway/slipway/internal/f5"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wire"
)

// frontend stands between an endpoint's resources and all that uses the cluster. It refuses an address that
// has moved, keeps the target groups' members right, and waits for an external control plane.
type frontend struct{ *session }

// isKnown is false in a preview that makes or replaces a part of the balancer.
func isKnown(in wire.FrontendInputs) bool {
	return in.Front.Host != "" && in.Front.PublicHost != "" &&
		!slices.ContainsFunc(in.TargetGroups, func(group balancer.TargetGroup) bool { return group.ARN == "" })
}

func (f frontend) create(ctx context.Context, in wire.FrontendInputs, preview bool) (wire.FrontendState, error) {
	state := wire.FrontendState{FrontendInputs: in}
	c, err := f.cluster(ctx)
	if err != nil {
		return state, err
	}
	if c.Cluster.IsHosted() {
		if state.Front, state.URL = c.Front, c.Front.PublicURL(); preview {
			return state, nil
		}
		state.Server = state.URL
		return state, c.AwaitExternal(ctx)
	}
	if in.Front.Host == "" || in.Front.PublicHost == "" {
		if preview {
			return state, nil
		}
		return state, errors.New("the endpoint's driver returned no host; set Frontend.Host, or endpoint.host")
	}
	state.URL, state.Server = in.Front.PublicURL(), in.Front.ForSlipway(c.Cluster.Endpoint).URL()
	if err := c.CheckFront(ctx, in.Front); err != nil || preview || len(in.TargetGroups) == 0 {
		return state, err
	}
	return state, c.syncBalancer(ctx)
}

func (f frontend) diff(ctx context.Context, in wire.FrontendInputs, old wire.FrontendState) (changes, error) {
	c, err := f.cluster(ctx)
	if err != nil {
		return nil, err
	}
	if c.Cluster.IsHosted() {
		in.Front = c.Front
	}
	switch {
	case !sameFront(in.Front, old.Front) || in.Front.ForSlipway(c.Cluster.Endpoint).URL() != old.Server:
		return changes{"front": p.Update}, nil
	case !slices.Equal(in.TargetGroups, old.TargetGroups):
		return changes{"targetGroups": p.Update}, nil
	case len(in.TargetGroups) == 0:
		return nil, nil
	}
	return c.balancerDrift(ctx, "targetGroups")
}

func sameFront(a, b machine.Front) bool {
	return a.PublicURL() == b.PublicURL() && a.Host == b.Host && a.Authority == b.Authority && slices.Equal(a.Names, b.Names)
}

func (f frontend) update(ctx context.Context, in wire.FrontendInputs, _ wire.FrontendState, preview bool) (wire.FrontendState, error) {
	return f.create(ctx, in, preview)
}

func (frontend) delete(context.Context, wire.FrontendState) error { return nil }

func (c *cluster) syncBalancer(ctx context.Context) error {
	members, err := c.Members(ctx)
	if err != nil {
		return err
	}
	return c.Balancer.Sync(ctx, members)
}

// balancerDrift shows a balancer that was changed by hand, or left behind by a killed update, as a change to a property.
func (c *cluster) balancerDrift(ctx context.Context, property string) (changes, error) {
	members, err := c.Members(ctx)
	if err != nil {
		return nil, err
	}
	if drifted, err := c.Balancer.Drifted(ctx, members); err != nil || !drifted {
		return nil, err
	}
	return changes{property: p.Update}, nil
}

// balancer is nil for an endpoint whose members are not set through an API. The caller holds the lock.
func (s *session) balancer(ctx context.Context) (balancer.Balancer, error) {
	switch endpoint := s.config.Cluster.Endpoint; {
	case endpoint.Type == spec.EndpointF5:
		return f5.New(endpoint, s.identity.ID)
	case s.frontend != nil && len(s.frontend.TargetGroups) > 0:
		return s.outside.TargetGroups(ctx, s.config.AWS, s.frontend.TargetGroups)
	case s.frontend == nil && (endpoint.Type == spec.EndpointAWS || endpoint.Type == spec.EndpointCustom):
		return unknownBalancer{}, nil
	}
	return nil, nil
}

// unknownBalancer keeps a node from joining or leaving behind the back of a balancer that this run has not seen.
type unknownBalancer struct{}

var errNoFrontend = errors.New("this update leaves the endpoint out; run `pulumi up` with no --target")

func (unknownBalancer) Admit(context.Context, string, netip.Addr) error { return errNoFrontend }
func (unknownBalancer) Sync(context.Context, balancer.Members) error    { return errNoFrontend }

func (unknownBalancer) Withdraw(context.Context, string, netip.Addr, func(string)) error {
	return errNoFrontend
}

func (unknownBalancer) Drifted(context.Context, balancer.Members) (bool, error) {
	return false, errNoFrontend
}
