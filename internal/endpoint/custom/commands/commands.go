// Package commands sets a balancer's members by running the commands that a driver has named.
package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// Client is a balancer.Balancer. It trusts no command's exit status alone, and looks for its effect in the list.
type Client struct {
	settings balancer.Commands
	// running lets one command run at a time, so that none has to guard against another.
	running sync.Mutex
}

var _ balancer.Balancer = (*Client)(nil)

// New runs no command.
func New(settings balancer.Commands) *Client { return &Client{settings: settings} }

// Admit runs the command even for an address that is listed, since that one may be draining.
func (c *Client) Admit(ctx context.Context, pool string, address netip.Addr) error {
	if !slices.Contains(c.settings.Pools, pool) {
		return nil
	}
	if _, err := c.run(ctx, "Admit", c.settings.Admit, pool, address); err != nil {
		return err
	}
	return c.await(ctx, pool, func(listed members) error {
		if !listed.has(address) {
			return fmt.Errorf("the driver's Admit command has succeeded, but its List command does not show %s", address)
		}
		return nil
	})
}

// Withdraw takes a control plane out only while another is up.
func (c *Client) Withdraw(ctx context.Context, pool string, address netip.Addr, progress func(string)) error {
	if !slices.Contains(c.settings.Pools, pool) {
		return nil
	}
	var isListed bool
	err := c.await(ctx, pool, func(listed members) error {
		isListed = listed.has(address)
		if !isListed || pool != spec.ControlPlanePool || listed.hasOtherUp(address) {
			return nil
		}
		progress("waiting for another control plane to be up")
		return fmt.Errorf("the driver's List command shows no other control plane that is up, so without %s nothing would serve the API", address)
	})
	if err != nil || !isListed {
		return err
	}
	progress("withdrawing " + address.String())
	return c.remove(ctx, pool, address)
}

func (c *Client) remove(ctx context.Context, pool string, address netip.Addr) error {
	if _, err := c.run(ctx, "Withdraw", c.settings.Withdraw, pool, address); err != nil {
		return err
	}
	return c.await(ctx, pool, func(listed members) error {
		if listed.has(address) {
			return fmt.Errorf("the driver's Withdraw command has succeeded, but its List command still shows %s", address)
		}
		return nil
	})
}

// Drifted runs only the List command.
func (c *Client) Drifted(ctx context.Context, wanted balancer.Members) (bool, error) {
	for _, pool := range c.settings.Pools {
		missing, stray, err := c.compare(ctx, pool, wanted)
		if err != nil || len(missing)+len(stray) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// Sync admits before it takes out.
func (c *Client) Sync(ctx context.Context, wanted balancer.Members) error {
	for _, pool := range c.settings.Pools {
		missing, stray, err := c.compare(ctx, pool, wanted)
		if err != nil {
			return err
		}
		for _, address := range missing {
			if err := c.Admit(ctx, pool, address); err != nil {
				return err
			}
		}
		for _, address := range stray {
			if err := c.remove(ctx, pool, address); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Client) compare(ctx context.Context, pool string, wanted balancer.Members) (missing, stray []netip.Addr, err error) {
	listed, err := c.list(ctx, pool)
	if err != nil {
		return nil, nil, err
	}
	missing = slices.DeleteFunc(slices.Clone(wanted.Serving[pool]), listed.has)
	for _, address := range slices.Concat(wanted.Serving[pool], wanted.Passing[pool]) {
		delete(listed, address)
	}
	return missing, slices.SortedFunc(maps.Keys(listed), netip.Addr.Compare), nil
}

// await lists the members until they pass a check. A List command that fails ends the wait.
func (c *Client) await(ctx context.Context, pool string, check func(members) error) error {
	return wait.WithBackoff(ctx, c.settings.Timeout, func(ctx context.Context) error {
		listed, err := c.list(ctx, pool)
		if errors.Is(err, errCutShort) {
			// The wait's own deadline has passed, and the last check says more.
			return err
		}
		if err != nil {
			return wait.Final(err)
		}
		return check(listed)
	})
}

func (c *Client) list(ctx context.Context, pool string) (members, error) {
	output, err := c.run(ctx, "List", c.settings.List, pool, netip.Addr{})
	if err != nil {
		return nil, err
	}
	return parseMembers(output)
}
