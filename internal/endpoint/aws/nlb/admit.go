package nlb

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

var _ balancer.Slow = (*Client)(nil)

// Admit registers the address in every group of the pool, which also brings back one that is draining. It returns once
// AWS lists the target, which it may not do at once: until then, the withdrawal of a predecessor would not wait for it.
func (c *Client) Admit(ctx context.Context, pool string, address netip.Addr) error {
	for _, g := range c.groupsOf(pool) {
		err := wait.For(ctx, c.limits.change, func(ctx context.Context) error { return c.register(ctx, g, address) })
		if err == nil {
			err = c.poll(ctx, c.limits.change, nil, func(ctx context.Context) error {
				_, err := c.find(ctx, g, address)
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("registering %s: %w", address, err)
		}
	}
	return nil
}

// AwaitAdmitted waits until the address has left the state initial in the API's groups. It need not be healthy:
// a group with no healthy target sends connections to all of them.
func (c *Client) AwaitAdmitted(ctx context.Context, pool string, address netip.Addr, progress func(string)) error {
	groups := slices.DeleteFunc(c.groupsOf(pool), func(g group) bool { return !g.API })
	return c.poll(ctx, c.limits.relief, progress, func(ctx context.Context) error {
		for _, g := range groups {
			t, err := c.find(ctx, g, address)
			if err != nil {
				return err
			}
			if t.state == types.TargetHealthStateEnumInitial {
				return pending{fmt.Sprintf("target group %s to take its target in: %s", g.name, t), "check the balancer's state in AWS, and run the update again"}
			}
		}
		return nil
	})
}

// find fails while a group does not list the address.
func (c *Client) find(ctx context.Context, g group, address netip.Addr) (target, error) {
	targets, err := c.describe(ctx, g)
	if err != nil {
		return target{}, err
	}
	i := slices.IndexFunc(targets, func(t target) bool { return t.address == address && t.registered() })
	if i < 0 {
		return target{}, pending{fmt.Sprintf("target group %s to list %s", g.name, address), "check that nothing else deregisters it"}
	}
	return targets[i], nil
}
