package provider

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// delete is the one step that knows the whole cluster is going, so it destroys the VMs that still serve.
func (a clusterIdentity) delete(ctx context.Context, old wire.IdentityState) error {
	if err := checkFormat(old); err != nil {
		return err
	}
	if err := forecast.CheckRemoval(old.Name); err != nil {
		return err
	}
	clusterVMs := a.vcenter.ClusterVMs(old.Name, old.ClusterID)
	abandons := os.Getenv(lifecycle.AbandonVariable) == "true"
	if external := a.config.External; external != nil && old.Fixed[wire.ModeField] == wire.ExternalMode && !abandons {
		settings := spec.Cluster{Name: old.Name, Drain: external.Drain, ControlPlane: spec.ControlPlane{External: &spec.External{}}}
		settings.AllowVolumeLoss = strings.Split(os.Getenv(spec.VolumeLossVariable), ",")
		c, err := a.open(ctx, settings, pki.Identity{ID: old.ClusterID}, clusterVMs)
		if err == nil {
			// Its own error, since abandoning the nodes is no remedy for it.
			if err := c.CheckVMsVisible(ctx, false); err != nil {
				return err
			}
			err = c.RemoveAllNodes(ctx)
		}
		// Abandoning the nodes would lose the volumes that it names.
		if _, refused := errors.AsType[spec.Problems](err); refused {
			return err
		}
		if err != nil {
			return fmt.Errorf("taking the nodes out of the external control plane: %w\nFix that and destroy again. If the control plane "+
				"is gone, or you accept that the pods die, node-local volumes are lost and the Node objects stay, destroy with %s=true",
				err, lifecycle.AbandonVariable)
		}
	}
	if old.Fixed[wire.ModeField] != wire.ExternalMode {
		if err := a.checkBeforeTeardown(ctx, old, clusterVMs); err != nil {
			return err
		}
	}
	if err := a.withdraw(ctx, old, clusterVMs); err != nil {
		return err
	}
	if err := lifecycle.Teardown(ctx, clusterVMs, p.GetLogger(ctx).InfoStatus); err != nil {
		return err
	}
	// An update that was killed may have made a rule that is not in state.
	for _, pool := range []string{spec.ControlPlanePool, spec.BalancerPool} {
		if _, err := clusterVMs.SyncAntiAffinityRule(ctx, pool, nil, false); err != nil {
			return err
		}
	}
	return clusterVMs.DeleteUnusedImages(ctx, nil, func(machine.Name) bool { return false })
}

// checkBeforeTeardown looks at a control plane of Slipway's once more. It covers an update that was killed before it recorded the init.
func (a clusterIdentity) checkBeforeTeardown(ctx context.Context, old wire.IdentityState, clusterVMs ClusterVMs) error {
	var nodes map[string]machine.Node
	// A balancer that chose its own name is gone by now.
	if server, err := url.Parse(old.Server); err == nil && old.Server != "" {
		identity, err := pki.DecodeIdentity(old.Identity)
		if err != nil {
			return err
		}
		// The ClusterIdentity's own URL always has a port.
		port, _ := strconv.Atoi(server.Port())
		endpoint := spec.DirectEndpoint(server.Hostname(), port)
		c, err := a.open(ctx, spec.Cluster{Name: old.Name, Endpoint: endpoint}, identity, clusterVMs)
		if err == nil {
			err = c.CheckVMsVisible(ctx, false)
		}
		if err != nil {
			return err
		}
		nodes = lifecycle.TryListNodes(ctx, c.API)
	}
	p.GetLogger(ctx).Warning(strings.Join(lifecycle.DestroyWarnings(old.Name, nodes), " "))
	return nil
}
