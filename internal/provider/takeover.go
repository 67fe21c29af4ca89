package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// recoverableIdentity is the clusterIdentity, which a recovery makes from the keys of a cluster that exists.
type recoverableIdentity struct{ clusterIdentity }

func (a recoverableIdentity) create(ctx context.Context, in wire.IdentityRequest, preview bool) (wire.IdentityState, error) {
	state := wire.IdentityState{IdentityInputs: in.IdentityInputs, Format: wire.Format}
	if in.Takeover == nil {
		return a.clusterIdentity.create(ctx, in.IdentityInputs, preview)
	}
	if in.Takeover.Identity == "" {
		if err := a.checkAddedPoolIsNew(ctx, in.Name); err != nil {
			return state, err
		}
		return a.clusterIdentity.create(ctx, in.IdentityInputs, preview)
	}
	identity, err := pki.DecodeIdentity(in.Takeover.Identity)
	if err != nil {
		return state, err
	}
	state.ClusterID = identity.ID
	state.AuthorityExpiry, err = identity.Kubernetes.Expiry()
	if err != nil {
		return state, err
	}
	state, vms, err := a.takeOver(ctx, state, identity, preview)
	if err != nil {
		return state, err
	}
	state, err = renew(state)
	if err != nil || preview {
		return state, err
	}
	return state, a.bindKubeconfig(ctx, state, identity, vms)
}

func (a recoverableIdentity) diff(ctx context.Context, in wire.IdentityRequest, old wire.IdentityState) (changes, error) {
	found, err := a.clusterIdentity.diff(ctx, in.IdentityInputs, old)
	if err == nil && in.Takeover != nil {
		found["takeover"] = p.Update
	}
	return found, err
}

func (a recoverableIdentity) update(
	ctx context.Context, in wire.IdentityRequest, old wire.IdentityState, preview bool,
) (wire.IdentityState, error) {
	if in.Takeover == nil {
		return a.clusterIdentity.update(ctx, in.IdentityInputs, old, preview)
	}
	identity, err := pki.DecodeIdentity(old.Identity)
	if err != nil {
		return old, err
	}
	if in.Takeover.Identity != "" {
		given, err := pki.DecodeIdentity(in.Takeover.Identity)
		if err != nil {
			return old, err
		}
		if given.ID != identity.ID || given.Kubernetes.Certificate != identity.Kubernetes.Certificate {
			return old, fmt.Errorf("this stack holds another cluster named %s than the one to recover; use an empty stack", old.Name)
		}
		identity.Owner = max(identity.Owner, given.Owner)
	}
	state := old
	state.IdentityInputs = in.IdentityInputs
	state, _, err = a.takeOver(ctx, state, identity, preview)
	if err != nil {
		return old, err
	}
	state.IdentityInputs = old.IdentityInputs
	return a.clusterIdentity.update(ctx, in.IdentityInputs, state, preview)
}

// takeOver checks the keys against what runs, fences every other state, and returns this one's with its new owner.
func (a recoverableIdentity) takeOver(
	ctx context.Context, state wire.IdentityState, identity pki.Identity, preview bool,
) (wire.IdentityState, []machine.VM, error) {
	clusterVMs := a.vcenter.ClusterVMs(state.Name, identity.ID)
	vms, err := clusterVMs.List(ctx, lifecycle.Everything)
	if err != nil {
		return state, nil, err
	}
	if err := a.checkKeys(ctx, state.IdentityInputs, identity, vms); err != nil {
		return state, nil, err
	}
	if err := a.checkClock(ctx, state.IdentityInputs); err != nil {
		return state, nil, err
	}
	identity.Owner = machine.NextOwner(time.Now(), identity.Owner, vms)
	state.Owner = identity.Owner
	state.Identity, err = identity.Encode()
	if err != nil || preview {
		return state, vms, err
	}
	// It is the control plane's last step that finishes a recovery, and an external one has none.
	ownership := machine.Ownership{ClusterID: identity.ID, Owner: identity.Owner, Unfinished: state.Fixed[wire.ModeField] != wire.ExternalMode}
	return state, vms, raiseFence(ctx, clusterVMs, vms, ownership)
}

func (a recoverableIdentity) checkKeys(ctx context.Context, in wire.IdentityInputs, identity pki.Identity, vms []machine.VM) error {
	vmRefs, err := a.vcenter.ClusterVMs(in.Name, "").Survey(ctx)
	if err != nil {
		return err
	}
	for _, vmRef := range vmRefs {
		if vmRef.Mark.Cluster == in.Name && vmRef.Mark.ClusterID != identity.ID {
			return spec.Problem{
				Field:   "name",
				Message: fmt.Sprintf("the VM %s belongs to another cluster named %s than the one to recover", vmRef.Name, in.Name),
				Remedy:  "use a backup or a kubeconfig of that cluster",
			}
		}
	}
	if in.Fixed[wire.ModeField] == wire.ExternalMode {
		return nil
	}
	for _, vm := range vms {
		if built := vm.Mark.Endpoint; built != "" && vm.HasJoined() && in.Endpoint.Host != "" && built != in.Endpoint.HostPort() {
			return spec.Problem{
				Field:   "endpoint.host",
				Message: fmt.Sprintf("%s was built for the endpoint %s, not %s", vm.Name, built, in.Endpoint.HostPort()),
				Remedy:  "give the cluster's own host and port",
			}
		}
	}
	mayHoldData := func(vm machine.VM) bool { return vm.Name.IsControlPlane() && (vm.HasJoined() || vm.Status.RunsInit) }
	if !in.Restoring && !slices.ContainsFunc(vms, mayHoldData) {
		return planner.LostControlPlane
	}
	if endpoint, known := endpointOf(in, vms); known {
		if holder := a.outside.AskEndpoint(ctx, endpoint, identity.Kubernetes); holder != "" {
			return spec.Problem{
				Field:   "endpoint",
				Message: "leads to " + holder + ", which has other keys than the cluster to recover",
				Remedy:  "use a backup or a kubeconfig of that cluster, or take it off the endpoint",
			}
		}
	}
	return nil
}

func endpointOf(in wire.IdentityInputs, vms []machine.VM) (_ spec.Endpoint, known bool) {
	apiAddress, known := machine.StatedAPIAddress(in.Endpoint)
	if !known {
		apiAddress, known = machine.RecordedAPIAddress(vms)
	}
	return apiAddress.ForSlipway(in.Endpoint), known
}

// checkAddedPoolIsNew refuses a pool whose identity was in the lost state alone.
func (a recoverableIdentity) checkAddedPoolIsNew(ctx context.Context, name string) error {
	vmRefs, err := a.vcenter.ClusterVMs(name, "").Survey(ctx)
	for _, vmRef := range vmRefs {
		if vmRef.Mark.Cluster == name {
			return spec.Problem{
				Field:   "name",
				Message: fmt.Sprintf("the pool %s was added on its own, so it has an identity that neither a backup nor the cluster holds", name),
				Remedy: "give the pool another name and other addresses, which builds it anew, or leave it out; " +
					"its old nodes keep running until you drain them and delete their VMs",
			}
		}
	}
	return err
}

// bindKubeconfig gives the new kubeconfig its rights in a cluster that runs. A restore does that itself.
func (a recoverableIdentity) bindKubeconfig(ctx context.Context, state wire.IdentityState, identity pki.Identity, vms []machine.VM) error {
	if !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && vm.HasJoined() && vm.PoweredOn }) {
		return nil
	}
	endpoint, _ := endpointOf(state.IdentityInputs, vms)
	connection, err := a.outside.ControlPlane(endpoint, identity)
	if err != nil || connection.Client == nil {
		return err
	}
	grant, _ := pki.StackGrant(state.Kubeconfig)
	silence := wait.For(ctx, releaseTimeout, func(ctx context.Context) error { return connection.Client.Grant(ctx, grant) })
	if silence != nil {
		// This update may be about to repair the cluster.
		a.unbound.Store(&grant)
		p.GetLogger(ctx).Warningf("The stack's kubeconfig gets its rights once an update finds the API answering: %v", silence)
	}
	return ctx.Err()
}

// delete reads every VM, since it may be the only step of a destroy.
func (a recoverableIdentity) delete(ctx context.Context, old wire.IdentityState) error {
	if err := checkFormat(old); err != nil {
		return err
	}
	vms, err := a.clusterVMsOf(old.Name, pki.Identity{ID: old.ClusterID, Owner: old.Owner}).List(ctx, lifecycle.Everything)
	if err != nil {
		return err
	}
	if err := checkRecoveryFinished(vms, old.Owner); err != nil {
		return err
	}
	return a.clusterIdentity.delete(ctx, old)
}
