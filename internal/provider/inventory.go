package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/addons/inventory"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/provider/wire"
)

// inventoryStep is the inventory, which comes before the stack installs anything, or the removal, which comes after.
// Each runs once for each new Round in the plan.
type inventoryStep struct {
	*lifecycleProvider
	work func(inventory.Cluster, context.Context, wire.Contents) error
}

func newInventory(s *lifecycleProvider) inventoryStep {
	return inventoryStep{s, inventory.Cluster.Prepare}
}
func newRemoval(s *lifecycleProvider) inventoryStep {
	return inventoryStep{s, inventory.Cluster.Finish}
}

func (i inventoryStep) create(ctx context.Context, in wire.InventoryInputs, preview bool) (wire.InventoryState, error) {
	state := wire.InventoryState{Round: in.Round}
	if preview {
		return state, nil
	}
	c, err := i.cluster(ctx)
	if err != nil {
		return state, err
	}
	installed, err := i.inventory(c)
	if err != nil {
		return state, err
	}
	in.Contents.Recovering = in.Recovering
	return state, wait.For(ctx, kube.Patience, func(ctx context.Context) error {
		err := i.work(installed, ctx, in.Contents)
		if _, refused := errors.AsType[spec.Problems](err); refused {
			return wait.Final(err)
		}
		return err
	})
}

func (inventoryStep) diff(_ context.Context, in wire.InventoryInputs, old wire.InventoryState) (changes, error) {
	if in.Round == old.Round {
		return nil, nil
	}
	return changes{"round": p.Update}, nil
}

func (i inventoryStep) update(
	ctx context.Context, in wire.InventoryInputs, _ wire.InventoryState, preview bool,
) (wire.InventoryState, error) {
	return i.create(ctx, in, preview)
}

func (inventoryStep) delete(context.Context, wire.InventoryState) error { return nil }

func (s *session) inventory(c *cluster) (installed inventory.Cluster, err error) {
	installed = inventory.Cluster{ID: c.Identity.ID, External: s.config.External != nil, Namespace: "default"}
	if installed.External {
		installed.Namespace, err = kube.DefaultNamespace(s.config.External.Kubeconfig)
		if err != nil {
			return installed, err
		}
	}
	installed.API, installed.Dynamic, err = c.kube.Interfaces()
	return installed, err
}

// planInventory decides whether the inventory and the removal have work. c is nil if the cluster does not answer.
func (l *machinePlanResource) planInventory(
	ctx context.Context, c *cluster, contents wire.Contents, charts []*chart, old wire.InventoryPlan, plan *wire.Plan,
) (spec.Problems, error) {
	found := inventory.Guess(contents)
	if c != nil && (!contents.IsEmpty() || old.Round > 0) {
		installed, err := l.inventory(c)
		if err != nil {
			return nil, err
		}
		seen, err := wait.Value(ctx, releaseTimeout, func(ctx context.Context) (inventory.Findings, error) {
			return installed.Survey(ctx, contents)
		})
		switch {
		case err == nil:
			found = seen
		case contents.Recovering:
			return nil, unseenInRecovery("what the stack has installed", err)
		default:
			p.GetLogger(ctx).Warningf("The cluster does not show what the stack has installed, so the plan goes by the stack's state: %v",
				err)
		}
	}

	// A snapshot may have what the stack has since removed.
	restores := plan.Initializing && old.Round > 0
	endangers := slices.ContainsFunc(charts, func(c *chart) bool {
		return c.changes() && slices.Contains(found.Exposed, wire.Release{Namespace: c.Namespace, Name: c.Name})
	})
	plan.Round = old.Round
	if found.Due || restores || endangers {
		plan.Round++
	}
	plan.Retries = map[string]int{}
	for _, wanted := range contents.Releases {
		plan.Retries[wanted.String()] = old.Retries[wanted.String()]
	}
	for _, release := range found.Retries {
		plan.Retries[release.String()]++
		p.GetLogger(ctx).Infof("Helm's record of %s is not as the last finished update left it, so Helm runs again.", release)
	}
	maps.DeleteFunc(plan.Retries, func(_ string, count int) bool { return count == 0 })

	// Pulumi itself shows each of them as retained.
	for _, object := range found.Objects {
		p.GetLogger(ctx).Info(object.String())
	}
	plan.Forecast.Objects = found.Objects
	return found.Problems, ctx.Err()
}

// withdraw takes all that the stack has installed out of an external control plane, which would otherwise keep its credentials.
// It comes after the nodes have left, since their volumes need the CSI driver to detach.
func (a clusterIdentity) withdraw(ctx context.Context, old wire.IdentityState, clusterVMs ClusterVMs) error {
	if a.config.External == nil || old.Fixed[wire.ModeField] != wire.ExternalMode {
		return nil
	}
	c, err := a.open(ctx, spec.Cluster{Name: old.Name}, pki.Identity{ID: old.ClusterID}, clusterVMs)
	if err != nil || c.kube == nil {
		return err
	}
	installed, err := a.inventory(c)
	if err != nil {
		return err
	}
	abandons, patience := os.Getenv(lifecycle.AbandonVariable) == "true", kube.Patience
	if abandons {
		patience = releaseTimeout
	}
	_, err = c.API.Answering(ctx)
	if err == nil {
		err = wait.For(ctx, patience, func(ctx context.Context) error {
			objects, err := installed.Withdraw(ctx)
			for _, object := range objects {
				p.GetLogger(ctx).Info(object.String())
			}
			return err
		})
	}
	switch {
	case err == nil:
		return nil
	case abandons:
		p.GetLogger(ctx).Warningf("What this stack installed is still in the external control plane, if that still exists. "+
			"Change the passwords that it was given: %v", err)
		return ctx.Err()
	}
	return fmt.Errorf("taking the stack's add-ons and credentials out of the external control plane: %w\n"+
		"Fix that and destroy again. If the control plane is gone, destroy with %s=true", err, lifecycle.AbandonVariable)
}
