package vcenter

import (
	"context"

	"github.com/vmware/govmomi/vim25"

	"github.com/slipway/slipway/internal/plan/machine"
)

// InventoryScan is what a plan must know of vCenter beside the cluster's own VMs.
type InventoryScan struct {
	Neighbours machine.Neighbours
	// MarkedNames has, by spec.Pool.Key, the marks' names for the objects that the spec names in another way.
	MarkedNames map[string]machine.ObjectNames

	// These are for the preflight that follows the plan.
	aliases   map[string][]machine.Alias
	inventory inventory
	warnings  []string
}

// InventoryScan runs before the plan, so its request has no NewVMs. It leaves reporting problems to the preflight.
func (c *Client) InventoryScan(ctx context.Context, request Request) (found InventoryScan, err error) {
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		inv, err := readInventory(ctx, client)
		if err != nil {
			return err
		}
		found = InventoryScan{MarkedNames: map[string]machine.ObjectNames{}, aliases: map[string][]machine.Alias{}, inventory: inv}
		p := c.newPreflight(client, inv, request)
		p.listZonePools()
		for _, zonePool := range p.zonePools {
			if err := p.noteDenial(false, zonePool.locate(ctx)); err != nil {
				return err
			}
			key := zonePool.pool.Key()
			found.MarkedNames[key], found.aliases[key], err = zonePool.reconcileNames(ctx)
			if err != nil {
				return err
			}
		}
		found.warnings = p.Warnings
		found.Neighbours, err = p.findNeighbours(ctx)
		return err
	})
	return found, err
}
