package f5

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// Admit declares the tenant if there is none.
func (c *Client) Admit(ctx context.Context, pool string, address netip.Addr) error {
	if pool != spec.ControlPlanePool {
		return nil
	}
	return c.change(ctx, func(current stored) (*write, error) {
		members, err := current.members()
		if err != nil || slices.Contains(members, address) {
			return nil, err
		}
		return c.deploy(c.tenantWith(append(members, address)))
	})
}

// Withdraw refuses to take out the last member.
func (c *Client) Withdraw(ctx context.Context, pool string, address netip.Addr, progress func(string)) error {
	if pool != spec.ControlPlanePool {
		return nil
	}
	return c.change(ctx, func(current stored) (*write, error) {
		members, err := current.members()
		if err != nil || !slices.Contains(members, address) {
			return nil, err
		}
		members = slices.DeleteFunc(members, func(member netip.Addr) bool { return member == address })
		if len(members) == 0 {
			return nil, fmt.Errorf("%s is the pool's last member, and without it nothing would serve the API", address)
		}
		if progress != nil {
			progress(fmt.Sprintf("taking %s out of the BIG-IP's pool", address))
		}
		return c.deploy(c.tenantWith(members))
	})
}

// Drifted compares declarations, so it does not see a change that was made outside AS3.
func (c *Client) Drifted(ctx context.Context, members balancer.Members) (bool, error) {
	var drifted bool
	err := c.retry(ctx, func(ctx context.Context) error {
		current, err := c.read(ctx)
		drifted = err == nil && !current.is(c.wanted(current, members))
		return err
	})
	return drifted, err
}

// Sync declares the whole tenant, unless it is as wanted.
func (c *Client) Sync(ctx context.Context, members balancer.Members) error {
	return c.change(ctx, func(current stored) (*write, error) {
		if want := c.wanted(current, members); !current.is(want) {
			return c.deploy(want)
		}
		return nil, nil
	})
}

// Remove deletes the cluster's tenant, if there is one.
func (c *Client) Remove(ctx context.Context) error {
	return c.change(ctx, func(current stored) (*write, error) {
		if current == nil {
			return nil, nil
		}
		if c.settings.SyncGroup == "" {
			return &write{method: http.MethodDelete}, nil
		}
		// A DELETE cannot name a device group. Deploying an empty tenant removes it too, and can.
		return c.deploy(&tenant{Class: "Tenant"})
	})
}

func (c *Client) wanted(current stored, members balancer.Members) *tenant {
	addresses := slices.Clone(members.Serving[spec.ControlPlanePool])
	// Members that cannot be read were edited by hand, and Sync is the cure for that.
	present, _ := current.members()
	for _, address := range members.Passing[spec.ControlPlanePool] {
		if slices.Contains(present, address) {
			addresses = append(addresses, address)
		}
	}
	return c.tenantWith(addresses)
}

func (c *Client) deploy(t *tenant) (*write, error) {
	if c.clusterID == "" {
		return nil, errors.New("the cluster has no ID yet to mark the tenant with")
	}
	body, err := c.request(t)
	return &write{http.MethodPost, body}, err
}
