package provider

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/wire"
)

// adminGroup has its rights from a binding, which can be revoked. Those of system:masters cannot.
const adminGroup = "kubeadm:cluster-admins"

func (anchor) needsKubeconfig(_ context.Context, in wire.AnchorInputs, old wire.AnchorState) bool {
	return time.Until(old.KubeconfigExpiry) < in.Certificates.RenewBefore.Std()
}

func (a anchor) update(ctx context.Context, in wire.AnchorInputs, old wire.AnchorState, _ bool) (wire.AnchorState, error) {
	state := old
	state.AnchorInputs = in
	if a.needsKubeconfig(ctx, in, old) || in.Server != old.Server {
		return renew(state)
	}
	return state, nil
}

// renew issues the kubeconfig.
func renew(state wire.AnchorState) (wire.AnchorState, error) {
	identity, err := pki.DecodeIdentity(state.Identity)
	if err != nil {
		return state, err
	}
	admin, err := identity.Kubernetes.IssueClient("slipway-admin", adminGroup, time.Now(), state.Certificates.Validity.Std())
	if err != nil {
		return state, err
	}
	if state.KubeconfigExpiry, err = admin.Expiry(); err != nil {
		return state, err
	}
	kubeconfig, err := identity.Kubeconfig(state.Name, state.Server, admin)
	state.Kubeconfig = string(kubeconfig)
	return state, err
}
