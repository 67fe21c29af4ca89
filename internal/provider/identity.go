package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// abandonVariable is no setting, since those of a destroy come from state and may be past changing.
const abandonVariable = "SLIPWAY_ABANDON_NODES"

// clusterIdentity holds a cluster's identity. Everything else depends on it, so it is the last to be deleted.
type clusterIdentity struct{ *session }

func (a clusterIdentity) create(ctx context.Context, in wire.IdentityInputs, preview bool) (wire.IdentityState, error) {
	state := wire.IdentityState{IdentityInputs: in, Format: wire.Format}
	if in.Restoring {
		return state, backup.NoKeys
	}
	vmRefs, err := a.vcenter.Fleet(in.Name, "").Survey(ctx)
	if err != nil {
		return state, err
	}
	for _, vmRef := range vmRefs {
		if vmRef.Mark.Cluster == in.Name {
			return state, spec.Problem{
				Field:   "name",
				Message: fmt.Sprintf("vCenter already holds a cluster named %s (the VM %s), and a new identity would disown it", in.Name, vmRef.Name),
				Remedy:  "if this stack's state was lost, bring it back with `pulumi stack import`; for a second cluster, give slipway:cluster its own name, endpoint and addresses",
			}
		}
	}
	if err := a.checkClock(ctx, in); err != nil || preview {
		return state, err
	}
	identity, err := pki.NewIdentity(time.Now())
	if err != nil {
		return state, err
	}
	if state.Identity, err = identity.Encode(); err != nil {
		return state, err
	}
	if state.AuthorityExpiry, err = identity.Kubernetes.Expiry(); err != nil {
		return state, err
	}
	state.ClusterID = identity.ID
	return renew(state)
}

func (a clusterIdentity) diff(ctx context.Context, in wire.IdentityInputs, old wire.IdentityState) (changes, error) {
	if err := checkFormat(old); err != nil {
		return nil, err
	}
	found := changes{}
	if !maps.Equal(in.Fixed, old.Fixed) || !maps.EqualFunc(in.Growing, old.Growing, slices.Equal) {
		found["fixed"] = p.Update
		if err := a.refuseChanges(ctx, in, old); err != nil {
			return nil, err
		}
	}
	if in.Certificates != old.Certificates || a.needsKubeconfig(ctx, in, old) {
		found["certificates"] = p.Update
		return found, a.checkClock(ctx, in)
	}
	return found, nil
}

// checkClock comes before a certificate is issued that lasts.
func (a clusterIdentity) checkClock(ctx context.Context, in wire.IdentityInputs) error {
	now, err := a.vcenter.Fleet(in.Name, "").Now(ctx)
	if err != nil {
		return err
	}
	return diagnosis.CheckClock(time.Since(now), "vCenter's", 0).Err()
}

func checkFormat(state wire.IdentityState) error {
	if state.Format > wire.Format {
		return fmt.Errorf("this stack's state has format %d, and this release of Slipway reads up to %d; use a later release", state.Format, wire.Format)
	}
	return nil
}

// refuseChanges lets a mistake be corrected as long as there is no VM.
func (a clusterIdentity) refuseChanges(ctx context.Context, in wire.IdentityInputs, old wire.IdentityState) error {
	vms, err := a.vcenter.Fleet(old.Name, old.ClusterID).List(ctx, lifecycle.Everything)
	if err != nil || len(vms) == 0 && in.Name == old.Name {
		return err
	}
	var problems spec.Problems
	for _, field := range slices.Sorted(maps.Keys(old.Fixed)) {
		if value, stated := in.Fixed[field]; stated && value != old.Fixed[field] && value != spec.UnknownText {
			problems.Add(field, fmt.Sprintf("cannot change from %s to %s", cmp.Or(old.Fixed[field], "none"), cmp.Or(value, "none")),
				"put it back, or build a new cluster in another stack")
		}
	}
	for _, field := range slices.Sorted(maps.Keys(old.Growing)) {
		for _, entry := range old.Growing[field] {
			if list, stated := in.Growing[field]; stated && !slices.Contains(list, entry) && !slices.Contains(list, spec.UnknownText) {
				problems.Add(field, "cannot lose "+entry+", since that would replace the load balancer and change its name", "put it back")
			}
		}
	}
	return problems.Err()
}

// delete is the one step that knows the whole cluster is going, so it destroys the VMs that still serve.
func (a clusterIdentity) delete(ctx context.Context, old wire.IdentityState) error {
	if err := checkFormat(old); err != nil {
		return err
	}
	fleet := a.vcenter.Fleet(old.Name, old.ClusterID)
	if external := a.config.External; external != nil && old.Fixed[wire.ModeField] == wire.ExternalMode && os.Getenv(abandonVariable) != "true" {
		settings := spec.Cluster{Name: old.Name, Drain: external.Drain, ControlPlane: spec.ControlPlane{External: &spec.External{}}}
		settings.AllowVolumeLoss = strings.Split(os.Getenv(spec.VolumeLossVariable), ",")
		c, err := a.open(ctx, settings, pki.Identity{ID: old.ClusterID}, fleet)
		if err == nil {
			// Its own error, since abandoning the nodes is no remedy for it.
			if err := c.CheckSeen(ctx, false); err != nil {
				return err
			}
			err = c.RemoveAllNodes(ctx)
		}
		// Abandoning the nodes would lose the volumes that it names.
		if _, refused := errors.AsType[spec.Problems](err); refused {
			return err
		}
		if err != nil {
			return fmt.Errorf("taking the nodes out of the external control plane: %w\nMend that and destroy again. If the control plane "+
				"is gone, or you accept that the pods die, node-local volumes are lost and the Node objects stay, destroy with %s=true", err, abandonVariable)
		}
	}
	if old.Fixed[wire.ModeField] != wire.ExternalMode {
		if err := a.takeLeave(ctx, old, fleet); err != nil {
			return err
		}
	}
	if err := a.withdraw(ctx, old, fleet); err != nil {
		return err
	}
	if err := lifecycle.Teardown(ctx, fleet, p.GetLogger(ctx).InfoStatus); err != nil {
		return err
	}
	// An update that was killed may have made a rule that is not in state.
	for _, pool := range []string{spec.ControlPlanePool, spec.BalancerPool} {
		if _, err := fleet.KeepApart(ctx, pool, nil, false); err != nil {
			return err
		}
	}
	return fleet.Sweep(ctx, nil, func(machine.Name) bool { return false })
}

// takeLeave is the last look at a control plane of Slipway's. It covers an update that was killed before it recorded the founder.
func (a clusterIdentity) takeLeave(ctx context.Context, old wire.IdentityState, fleet Fleet) error {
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
		c, err := a.open(ctx, spec.Cluster{Name: old.Name, Endpoint: endpoint}, identity, fleet)
		if err == nil {
			err = c.CheckSeen(ctx, false)
		}
		if err != nil {
			return err
		}
		nodes = lifecycle.GlanceAtNodes(ctx, c.API)
	}
	p.GetLogger(ctx).Warning(strings.Join(lifecycle.Voided(old.Name, nodes), " "))
	return nil
}
