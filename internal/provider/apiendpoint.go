package provider

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/endpoint"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/endpoint/custom/commands"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// apiEndpoint stands between an endpoint's resources and all that uses the cluster. It refuses an address that
// has moved, keeps the members of a driver's balancer right, and waits for an external control plane.
type apiEndpoint struct{ *lifecycleProvider }

// isKnown is false in a preview that makes or replaces a part of the balancer.
func isKnown(in wire.APIEndpointInputs) bool {
	return in.APIAddress.Host != "" && in.APIAddress.PublicHost != "" &&
		!slices.ContainsFunc(in.TargetGroups, func(group balancer.TargetGroup) bool { return group.ARN == "" })
}

func (f apiEndpoint) create(ctx context.Context, in wire.APIEndpointInputs, preview bool) (wire.APIEndpointState, error) {
	state := wire.APIEndpointState{APIEndpointInputs: in}
	c, err := f.cluster(ctx)
	if err != nil {
		return state, err
	}
	if c.Cluster.IsHosted() {
		state.APIAddress, state.URL = c.APIAddress, c.APIAddress.PublicURL()
		if preview {
			return state, nil
		}
		state.Server = state.URL
		return state, c.AwaitExternal(ctx)
	}
	if in.APIAddress.Host == "" || in.APIAddress.PublicHost == "" {
		if preview {
			return state, nil
		}
		return state, errors.New("the endpoint's driver returned no host; set Frontend.Host, or endpoint.host")
	}
	state.URL, state.Server = in.APIAddress.PublicURL(), in.APIAddress.ForSlipway(c.Cluster.Endpoint).URL()
	if err := c.CheckAPIAddress(ctx, in.APIAddress); err != nil || preview {
		return state, err
	}
	if len(in.TargetGroups) == 0 && !f.hasMemberCommands() {
		return state, nil
	}
	return state, c.syncBalancer(ctx)
}

func (f apiEndpoint) diff(ctx context.Context, in wire.APIEndpointInputs, old wire.APIEndpointState) (changes, error) {
	c, err := f.cluster(ctx)
	if err != nil {
		return nil, err
	}
	if c.Cluster.IsHosted() {
		in.APIAddress = c.APIAddress
	}
	switch {
	case !sameAPIAddress(in.APIAddress, old.APIAddress) || in.APIAddress.ForSlipway(c.Cluster.Endpoint).URL() != old.Server:
		return changes{"front": p.Update}, nil
	case !slices.Equal(in.TargetGroups, old.TargetGroups):
		return changes{"targetGroups": p.Update}, nil
	case len(in.TargetGroups) > 0:
		return c.balancerDrift(ctx, "targetGroups")
	case f.hasMemberCommands():
		return c.balancerDrift(ctx, wire.MembersField)
	}
	return nil, nil
}

func sameAPIAddress(a, b machine.APIAddress) bool {
	return a.PublicURL() == b.PublicURL() && a.Host == b.Host && a.Authority == b.Authority && slices.Equal(a.Names, b.Names)
}

func (f apiEndpoint) update(ctx context.Context, in wire.APIEndpointInputs, _ wire.APIEndpointState, preview bool) (wire.APIEndpointState, error) {
	return f.create(ctx, in, preview)
}

// delete comes before that of any balancer, whose address could not come back.
func (f apiEndpoint) delete(context.Context, wire.APIEndpointState) error {
	return f.checkRemovalApproved()
}

func (c *cluster) syncBalancer(ctx context.Context) error {
	members, err := c.Members(ctx)
	if err != nil {
		return err
	}
	return c.Balancer.Sync(ctx, members)
}

// balancerDrift shows a balancer that was changed by hand, or left behind by a killed update, as a change to an input.
func (c *cluster) balancerDrift(ctx context.Context, input string) (changes, error) {
	members, err := c.Members(ctx)
	if err != nil {
		return nil, err
	}
	if drifted, err := c.Balancer.Drifted(ctx, members); err != nil || !drifted {
		return nil, err
	}
	return changes{input: p.Update}, nil
}

// balancer is nil for an endpoint whose members are not set through an API. The caller holds the lock.
func (s *lifecycleProvider) balancer(ctx context.Context) (balancer.Balancer, error) {
	return endpoint.Of(s.config.Cluster.Endpoint).Balancer(ctx, base.Access{ClusterID: s.identity.ID, FromDriver: s.driversBalancer})
}

// driversBalancer is the one that the program's Frontend describes.
func (s *lifecycleProvider) driversBalancer(ctx context.Context) (balancer.Balancer, error) {
	switch {
	case s.apiEndpoint == nil:
		return unknownBalancer{}, nil
	case len(s.apiEndpoint.TargetGroups) > 0:
		return s.outside.TargetGroups(ctx, s.config.AWS, s.apiEndpoint.TargetGroups)
	case s.members != nil:
		return commands.New(*s.members), nil
	}
	return nil, nil
}

// noteMembers learns a driver's commands, which are nil while a preview does not know all of them. They stay out of state,
// so no credential of theirs is stored, a new one is no change, and nothing that state holds is ever run.
func (s *lifecycleProvider) noteMembers(input property.Value) error {
	members, err := wire.Convert[*balancer.Commands](plainOf(input))
	s.mu.Lock()
	defer s.mu.Unlock()
	if members != nil {
		s.members, s.opened = members, nil
	}
	return err
}

func (s *lifecycleProvider) hasMemberCommands() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members != nil
}

// unknownBalancer keeps a node from joining or leaving behind the back of a balancer that this run has not seen.
type unknownBalancer struct{}

var errNoAPIEndpoint = errors.New("this update leaves the endpoint out; update the whole stack, with no --target")

func (unknownBalancer) Admit(context.Context, string, netip.Addr) error { return errNoAPIEndpoint }
func (unknownBalancer) Sync(context.Context, balancer.Members) error    { return errNoAPIEndpoint }

func (unknownBalancer) Withdraw(context.Context, string, netip.Addr, func(string)) error {
	return errNoAPIEndpoint
}

func (unknownBalancer) Drifted(context.Context, balancer.Members) (bool, error) {
	return false, errNoAPIEndpoint
}
