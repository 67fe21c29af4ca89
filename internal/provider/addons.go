package provider

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/provider/wire"
)

// addons keeps kube-proxy and CoreDNS at the control plane's version and repository, and approves the kubelets' renewals.
type addons struct{ *lifecycleProvider }

// create also upgrades: the version may have been changed after an interrupted first update.
func (a addons) create(ctx context.Context, in wire.KubeadmAddons, preview bool) (wire.KubeadmAddons, error) {
	if preview {
		return in, nil
	}
	c, err := a.cluster(ctx)
	if err != nil {
		return in, err
	}
	// With a --target the provider can have another spec than this resource.
	if in.KubernetesVersion != c.Cluster.KubernetesVersion {
		return in, fmt.Errorf("the control plane is not at %s yet; update the whole stack, with no --target", in.KubernetesVersion)
	}
	if err := c.FinishControlPlane(ctx); err != nil {
		return in, err
	}
	if err := c.ApproveKubeletCSRs(ctx); err != nil {
		return in, err
	}
	if err := c.hideFlags(ctx); err != nil {
		return in, err
	}
	return in, c.API.UpgradeAddons(ctx, in.KubernetesVersion)
}

func (a addons) diff(ctx context.Context, in, old wire.KubeadmAddons) (changes, error) {
	found := changes{}
	if in.KubernetesVersion != old.KubernetesVersion {
		found["kubernetesVersion"] = p.Update
	}
	if in.ImageRepository != old.ImageRepository {
		found["imageRepository"] = p.Update
	}
	if len(found) > 0 {
		return found, nil
	}
	c, err := a.cluster(ctx)
	if err != nil {
		return nil, err
	}
	// A cluster that does not answer is for the planner to report.
	if waiting, _ := c.PendingKubeletCSRs(ctx); len(waiting) > 0 {
		found["kubeletCertificates"] = p.Update
	}
	if c.exposesFlags(ctx) {
		found["flagsReadableByNodes"] = p.Update
	}
	return found, nil
}

func (a addons) update(ctx context.Context, in, old wire.KubeadmAddons, preview bool) (wire.KubeadmAddons, error) {
	// This comes first, since the old repository may lack the new version.
	if in.ImageRepository != old.ImageRepository && !preview {
		c, err := a.cluster(ctx)
		if err == nil {
			err = c.kube.MoveAddons(ctx, old.ImageRepository, in.ImageRepository)
		}
		if err != nil {
			return old, err
		}
	}
	return a.create(ctx, in, preview)
}

// delete makes the same check as the ClusterInit's, which the engine skips in a stack that only the first release has updated.
func (a addons) delete(ctx context.Context, _ wire.KubeadmAddons) error {
	return clusterInit(a).delete(ctx, wire.ClusterInitState{})
}
