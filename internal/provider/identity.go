package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/provider/wire"
)

// clusterIdentity holds a cluster's identity. Everything else depends on it, so it is the last to be deleted.
type clusterIdentity struct{ *session }

func (a clusterIdentity) create(ctx context.Context, in wire.IdentityInputs, preview bool) (wire.IdentityState, error) {
	state := wire.IdentityState{IdentityInputs: in, Format: wire.Format}
	if in.Restoring {
		return state, backup.NoKeys
	}
	vmRefs, err := a.vcenter.ClusterVMs(in.Name, "").Survey(ctx)
	if err != nil {
		return state, err
	}
	for _, vmRef := range vmRefs {
		if vmRef.Mark.Cluster == in.Name {
			return state, spec.Problem{
				Field:   "name",
				Message: fmt.Sprintf("vCenter already holds a cluster named %s (the VM %s), and a new identity would disown it", in.Name, vmRef.Name),
				Remedy: "if this stack's state was lost, bring it back with `slipway recover` or `pulumi stack import`; " +
					"for a second cluster, give slipway:cluster its own name, endpoint and addresses",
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
	state.Identity, err = identity.Encode()
	if err != nil {
		return state, err
	}
	state.AuthorityExpiry, err = identity.Kubernetes.Expiry()
	if err != nil {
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
	now, err := a.vcenter.ClusterVMs(in.Name, "").Now(ctx)
	if err != nil {
		return err
	}
	return diagnosis.CheckClock(time.Since(now), "vCenter's", 0).Err()
}

func checkFormat(state wire.IdentityState) error {
	if state.Format > wire.Format {
		return fmt.Errorf("this stack's state has format %d, and this release of Slipway reads up to %d; use a later release",
			state.Format, wire.Format)
	}
	return nil
}

// refuseChanges lets a mistake be corrected as long as there is no VM.
func (a clusterIdentity) refuseChanges(ctx context.Context, in wire.IdentityInputs, old wire.IdentityState) error {
	vms, err := a.vcenter.ClusterVMs(old.Name, old.ClusterID).List(ctx, lifecycle.Everything)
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
