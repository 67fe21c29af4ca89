package nlb

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/slipway/slipway/internal/clients/wait"
)

// pending is what a wait is for, as opposed to a failure to look.
type pending struct{ state, remedy string }

func (p pending) Error() string { return "waiting for " + p.state + "; " + p.remedy }

// Withdraw waits until the other targets can take over, deregisters the address, and waits until it has drained.
func (c *Client) Withdraw(ctx context.Context, pool string, address netip.Addr, progress func(string)) error {
	groups := c.groupsOf(pool)
	err := c.poll(ctx, c.limits.relief, progress, func(ctx context.Context) error { return c.leave(ctx, groups, address) })
	if err == nil {
		err = c.poll(ctx, c.limits.drain, progress, func(ctx context.Context) error { return c.drained(ctx, groups, address) })
	}
	if err != nil {
		return fmt.Errorf("withdrawing %s: %w", address, err)
	}
	return nil
}

// poll is wait.For at a slower pace, and reports each new state once.
func (c *Client) poll(ctx context.Context, timeout time.Duration, progress func(string), attempt func(context.Context) error) error {
	var pause time.Duration
	var reported string
	return wait.For(ctx, timeout, func(ctx context.Context) error {
		if err := wait.Pause(ctx, pause); err != nil {
			return err
		}
		pause = c.limits.pace
		err := attempt(ctx)
		if p, ok := errors.AsType[pending](err); ok && p.state != reported && progress != nil {
			reported = p.state
			progress("waiting for " + p.state)
		}
		return err
	})
}

// leave deregisters from no group until all of them can do without the address.
func (c *Client) leave(ctx context.Context, groups []group, address netip.Addr) error {
	c.leaving.Lock()
	defer c.leaving.Unlock()
	own := make([][]target, len(groups))
	for i, g := range groups {
		targets, err := c.describe(ctx, g)
		if err != nil && !errors.Is(err, errGone) {
			return err
		}
		var others []target
		for _, t := range targets {
			if t.address != address {
				others = append(others, t)
			} else if t.registered() {
				own[i] = append(own[i], t)
			}
		}
		if len(own[i]) > 0 && !canTakeOver(g, others) {
			return pending{
				fmt.Sprintf("the other targets of target group %s to pass their health checks: %s", g.name, list(others)),
				"check the firewall between the balancer and the nodes",
			}
		}
	}
	for i, g := range groups {
		if err := c.deregister(ctx, g, own[i]); err != nil && !errors.Is(err, errGone) {
			return err
		}
	}
	return nil
}

// canTakeOver wants a healthy target only of an API group: nothing need be listening behind any other.
func canTakeOver(g group, others []target) bool {
	some := func(state types.TargetHealthStateEnum) bool {
		return slices.ContainsFunc(others, func(t target) bool { return t.state == state })
	}
	return !some(types.TargetHealthStateEnumInitial) && (!g.API || some(types.TargetHealthStateEnumHealthy))
}

func (c *Client) drained(ctx context.Context, groups []group, address netip.Addr) error {
	for _, g := range groups {
		targets, err := c.describe(ctx, g)
		if err != nil && !errors.Is(err, errGone) {
			return err
		}
		for _, t := range targets {
			if t.address == address && t.state != types.TargetHealthStateEnumUnused {
				return pending{fmt.Sprintf("target group %s to drain: %s", g.name, t), "check that nothing else registers it"}
			}
		}
	}
	return nil
}

func list(targets []target) string {
	if len(targets) == 0 {
		return "there are none"
	}
	var texts []string
	for _, t := range targets {
		texts = append(texts, t.String())
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}
