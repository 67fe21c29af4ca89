package kube

import (
	"context"
	"fmt"
	"strings"

	"github.com/coredns/corefile-migration/migration"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wait"
)

const (
	kubeProxy = "kube-proxy"
	coreDNS   = "coredns"
)

// coreDNSVersions has what kubeadm installs, by minor version of Kubernetes.
var coreDNSVersions = map[int]string{31: "v1.11.3", 32: "v1.11.3", 33: "v1.12.0", 34: "v1.12.1", 35: "v1.13.1"}

// UpgradeAddons brings kube-proxy and CoreDNS up to a version of Kubernetes, which joining does not do.
// One that has been removed stays removed.
func (c *Client) UpgradeAddons(ctx context.Context, version spec.Version) error {
	err := c.editKubeProxy(ctx, "upgrading kube-proxy", func(pod *corev1.PodSpec) bool {
		_, older := retag(pod, kubeProxy, version)
		return older
	})
	if err != nil {
		return err
	}
	target := spec.MustVersion(coreDNSVersions[version.Minor])
	return c.editCoreDNS(ctx, "upgrading CoreDNS", func(ctx context.Context, pod *corev1.PodSpec) (bool, error) {
		from, older := retag(pod, coreDNS, target)
		if !older {
			return false, nil
		}
		return true, c.migrateCorefile(ctx, from, target)
	})
}

func (c *Client) editKubeProxy(ctx context.Context, what string, edit func(*corev1.PodSpec) (changed bool)) error {
	return retry(ctx, what, func(ctx context.Context) error {
		sets := c.api.AppsV1().DaemonSets(metav1.NamespaceSystem)
		set, err := sets.Get(ctx, kubeProxy, metav1.GetOptions{})
		if err == nil && edit(&set.Spec.Template.Spec) {
			_, err = sets.Update(ctx, set, metav1.UpdateOptions{})
		}
		return ignoreNotFound(err)
	})
}

func (c *Client) editCoreDNS(ctx context.Context, what string, edit func(context.Context, *corev1.PodSpec) (changed bool, err error)) error {
	return retry(ctx, what, func(ctx context.Context) error {
		deployments := c.api.AppsV1().Deployments(metav1.NamespaceSystem)
		deployment, err := deployments.Get(ctx, coreDNS, metav1.GetOptions{})
		if err != nil {
			return ignoreNotFound(err)
		}
		if changed, err := edit(ctx, &deployment.Spec.Template.Spec); err != nil || !changed {
			return err
		}
		_, err = deployments.Update(ctx, deployment, metav1.UpdateOptions{})
		return ignoreNotFound(err)
	})
}

// retag raises a container's tag. An image that is newer, or pinned in some other way, is the user's choice.
func retag(pod *corev1.PodSpec, container string, to spec.Version) (from spec.Version, changed bool) {
	for i, c := range pod.Containers {
		colon := strings.LastIndex(c.Image, ":")
		if from, err := spec.ParseVersion(c.Image[colon+1:]); c.Name == container && err == nil && from.Compare(to) < 0 {
			pod.Containers[i].Image = strings.TrimSuffix(c.Image, from.String()[1:]) + to.String()[1:]
			return from, true
		}
	}
	return spec.Version{}, false
}

func (c *Client) migrateCorefile(ctx context.Context, from, to spec.Version) error {
	configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	stored, err := configMaps.Get(ctx, coreDNS, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	source, target, corefile := from.String()[1:], to.String()[1:], stored.Data["Corefile"]
	// Migrating rewrites the file and drops its comments, so it is left alone unless something must change.
	notices, err := migration.Deprecated(source, target, corefile)
	if err == nil && len(notices) == 0 {
		return nil
	}
	if stored.Data["Corefile"], err = migration.Migrate(source, target, corefile, false); err != nil {
		return wait.Final(fmt.Errorf("migrating the Corefile: %w; set the image of the deployment coredns to %s yourself", err, to))
	}
	_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	return err
}
