package provider

import (
	"context"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The stack's kubeconfig is bound once: here if the cluster runs, and otherwise after its init or its repair. One that has lost its
// binding is never bound again, so a leaked copy cannot follow. Slipway itself does not use it.

// grantsTimeout is short, since a cluster that is silent only puts a renewal off.
const grantsTimeout = 5 * time.Second

// renewal says whether to issue a kubeconfig, and where to bind it.
type renewal struct {
	due bool
	// api is nil if there is no cluster yet.
	api *kube.Client
	// afterRepair says that the API will answer once this update has renewed the control plane's certificates.
	afterRepair bool
}

func (a clusterIdentity) needsKubeconfig(ctx context.Context, in wire.IdentityInputs, old wire.IdentityState) bool {
	// What stands in the way is for the planner to report.
	next, err := a.planRenewal(ctx, in, old)
	return err == nil && next.due
}

func (a clusterIdentity) planRenewal(ctx context.Context, in wire.IdentityInputs, old wire.IdentityState) (renewal, error) {
	expiring := time.Until(old.KubeconfigExpiry) < in.Certificates.RenewBefore.Std()
	if old.Fixed[wire.ModeField] == wire.ExternalMode {
		return renewal{due: expiring}, nil
	}
	vms, err := a.vcenter.ClusterVMs(old.Name, old.ClusterID).List(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return renewal{}, err
	}
	if !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.HasJoined() && vm.PoweredOn }) {
		uninitialized := !slices.ContainsFunc(vms, machine.VM.HasJoined)
		// In a restore nobody can tell whether it was revoked after the snapshot was made.
		return renewal{due: in.Restoring || uninitialized && expiring}, nil
	}
	apiAddress, stated := machine.StatedAPIAddress(in.Endpoint)
	if !stated {
		apiAddress, _ = machine.RecordedAPIAddress(vms)
	}
	identity, err := pki.DecodeIdentity(old.Identity)
	if err != nil {
		return renewal{}, err
	}
	connection, err := a.outside.ControlPlane(apiAddress.ForSlipway(in.Endpoint), identity)
	if err != nil || connection.Client == nil {
		return renewal{}, err
	}
	asking, cancel := context.WithTimeout(ctx, grantsTimeout)
	defer cancel()
	grants, silence := connection.Client.Grants(asking)
	if silence != nil && slices.ContainsFunc(vms, lifecycle.CanRenewInPlace) {
		// Nobody can tell whether the last one is bound: a killed update may have issued it.
		return renewal{due: true, afterRepair: true}, ctx.Err()
	}
	if silence != nil {
		if expiring {
			p.GetLogger(ctx).Warningf("The kubeconfig is due for renewal, which waits for an update in which the API answers: %v", silence)
		}
		return renewal{}, ctx.Err()
	}
	id := kube.KubeadmGroup
	if grant, ok := pki.StackGrant(old.Kubeconfig); ok {
		id = grant.ID
	}
	revoked := !slices.ContainsFunc(grants, func(grant pki.Grant) bool { return grant.ID == id })
	return renewal{due: expiring || revoked, api: connection.Client}, nil
}

func (a clusterIdentity) update(ctx context.Context, in wire.IdentityInputs, old wire.IdentityState, preview bool) (wire.IdentityState, error) {
	state := old
	state.IdentityInputs = in
	next, err := a.planRenewal(ctx, in, old)
	// The server can change only while there is no VM.
	if err != nil || !next.due && in.Server == old.Server {
		return state, err
	}
	renewed, err := renew(state)
	if err != nil || preview {
		return renewed, err
	}
	grant, _ := pki.StackGrant(renewed.Kubeconfig)
	if next.afterRepair {
		a.unbound.Store(&grant)
	}
	if next.api == nil {
		return renewed, nil
	}
	err = next.api.Grant(ctx, grant)
	if kube.IsEtcdFull(err) {
		// This may be the update that raises the quota.
		p.GetLogger(ctx).Warning("The kubeconfig is due for renewal, which waits for an update that finds room in etcd.")
		return state, nil
	}
	return renewed, err
}

// renew issues the kubeconfig.
func renew(state wire.IdentityState) (wire.IdentityState, error) {
	identity, err := pki.DecodeIdentity(state.Identity)
	if err != nil {
		return state, err
	}
	now := time.Now()
	grant := pki.NewGrant(pki.StackUser, now, state.Certificates.Validity.Std())
	kubeconfig, err := identity.Issue(state.Name, state.Server, grant, now)
	state.Kubeconfig, state.KubeconfigExpiry = string(kubeconfig), grant.Expires
	return state, err
}

// admitOnly leaves one kubeconfig with rights in a cluster that has just started. A snapshot brings back the bindings of those
// that have since been revoked, and kubeadm binds its whole group.
func (c *cluster) admitOnly(ctx context.Context, grant *pki.Grant) error {
	if grant == nil || grant.ID == "" {
		return nil
	}
	if _, err := c.kube.Revoke(ctx, func(other pki.Grant) bool { return other.ID != grant.ID }); err != nil {
		return err
	}
	return c.kube.Grant(ctx, *grant)
}
