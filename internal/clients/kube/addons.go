package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/coredns/corefile-migration/migration"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	kubeProxy = "kube-proxy"
	coreDNS   = "coredns"
)

// UpgradeAddons brings kube-proxy and CoreDNS up to a version of Kubernetes, which joining does not do.
// One that has been removed stays removed.
func (c *Client) UpgradeAddons(ctx context.Context, version spec.Version) error {
	if err := retry(ctx, "stating kube-proxy's mode", c.pinProxyMode); err != nil {
		return err
	}
	err := c.editKubeProxy(ctx, "upgrading kube-proxy", func(pod *corev1.PodSpec) bool {
		container, from := taggedContainer(pod, kubeProxy)
		// A newer one is the user's choice. Another build of the same release is not.
		if container == nil || from == version || from.Compare(version) > 0 {
			return false
		}
		retag(container, from, version)
		return true
	})
	if err != nil {
		return err
	}
	target := spec.MinorOf(version).CoreDNS
	return c.editCoreDNS(ctx, "upgrading CoreDNS", func(ctx context.Context, pod *corev1.PodSpec) (bool, error) {
		container, from := taggedContainer(pod, coreDNS)
		// A vendor numbers its builds of CoreDNS apart from those of Kubernetes, so the next tag cannot be told.
		if container == nil || from.Build != "" || from.Compare(target) >= 0 {
			return false, nil
		}
		retag(container, from, target)
		return true, c.migrateCorefile(ctx, from, target)
	})
}

// pinProxyMode writes kube-proxy's default mode into its ConfigMap. Kubernetes plans to change that default, and
// a cluster's nodes must not switch one by one as they are replaced.
func (c *Client) pinProxyMode(ctx context.Context) error {
	const key = "config.conf"
	configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	stored, err := configMaps.Get(ctx, kubeProxy, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	var config map[string]json.RawMessage
	// A file that does not parse is no longer kubeadm's, and is left to the user.
	if err := yaml.Unmarshal([]byte(stored.Data[key]), &config); err != nil || config == nil {
		return nil
	}
	if mode := string(config["mode"]); mode != "" && mode != `""` && mode != "null" {
		return nil
	}
	config["mode"] = json.RawMessage(strconv.Quote(kubeadm.KubeProxyMode))
	pinned, err := yaml.Marshal(config)
	if err != nil {
		return wait.Final(err)
	}
	stored.Data[key] = string(pinned)
	_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	return err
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

// taggedContainer finds a container whose tag is a version. An image that is pinned in some other way is the user's choice.
func taggedContainer(pod *corev1.PodSpec, name string) (*corev1.Container, spec.Version) {
	for i, container := range pod.Containers {
		tag := container.Image[strings.LastIndex(container.Image, ":")+1:]
		if version, err := spec.ParseVersion(strings.Replace(tag, "_", "+", 1)); container.Name == name && err == nil {
			return &pod.Containers[i], version
		}
	}
	return nil, spec.Version{}
}

// retag keeps a tag's v, or its lack of one.
func retag(container *corev1.Container, from, to spec.Version) {
	container.Image = strings.TrimSuffix(container.Image, from.ImageTag()[1:]) + to.ImageTag()[1:]
}

func (c *Client) migrateCorefile(ctx context.Context, from, to spec.Version) error {
	configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	stored, err := configMaps.Get(ctx, coreDNS, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	source := from.String()[1:]
	target := to.String()[1:]
	corefile := stored.Data["Corefile"]
	// Migrating rewrites the file and drops its comments, so it is left alone unless something must change.
	notices, err := migration.Deprecated(source, target, corefile)
	if err == nil && len(notices) == 0 {
		return nil
	}
	stored.Data["Corefile"], err = migration.Migrate(source, target, corefile, false)
	if err != nil {
		return wait.Final(fmt.Errorf("migrating the Corefile: %w; set the image of the deployment coredns to %s yourself", err, to))
	}
	_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	return err
}
