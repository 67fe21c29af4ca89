package nlb

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// batchSize keeps a large pool within what AWS takes in one request.
const batchSize = 100

// Drifted counts a group that is gone as drift, so that it does not stop the update that makes it again.
func (c *Client) Drifted(ctx context.Context, members balancer.Members) (bool, error) {
	for _, g := range c.groups {
		targets, err := wait.Value(ctx, c.limits.change, func(ctx context.Context) ([]target, error) { return c.describe(ctx, g) })
		if errors.Is(err, errGone) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		if missing, stray := compare(targets, g.Pool, members); len(missing)+len(stray) > 0 {
			return true, nil
		}
	}
	return false, nil
}

// Sync waits neither for health checks nor for draining.
func (c *Client) Sync(ctx context.Context, members balancer.Members) error {
	for _, g := range c.groups {
		err := wait.For(ctx, c.limits.change, func(ctx context.Context) error {
			targets, err := c.describe(ctx, g)
			if err != nil {
				return err
			}
			missing, stray := compare(targets, g.Pool, members)
			for batch := range slices.Chunk(missing, batchSize) {
				if err := c.register(ctx, g, batch...); err != nil {
					return err
				}
			}
			for batch := range slices.Chunk(stray, batchSize) {
				if err := c.deregister(ctx, g, batch); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func compare(targets []target, pool string, members balancer.Members) (missing []netip.Addr, stray []target) {
	present := map[netip.Addr]bool{}
	for _, t := range targets {
		if !t.registered() {
			continue
		}
		present[t.address] = true
		if !slices.Contains(members.Serving[pool], t.address) && !slices.Contains(members.Passing[pool], t.address) {
			stray = append(stray, t)
		}
	}
	for _, address := range members.Serving[pool] {
		if !present[address] {
			missing = append(missing, address)
		}
	}
	return missing, stray
}
