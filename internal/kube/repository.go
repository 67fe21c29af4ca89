package kube

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/spec"
)

// MoveAddons points kube-proxy and CoreDNS at another image repository. An empty one is kubeadm's own.
func (c *Client) MoveAddons(ctx context.Context, from, to string) error {
	return retry(ctx, "moving kube-proxy and CoreDNS to another repository", func(ctx context.Context) error {
		sets, deployments := c.api.AppsV1().DaemonSets(metav1.NamespaceSystem), c.api.AppsV1().Deployments(metav1.NamespaceSystem)
		set, err := sets.Get(ctx, kubeProxy, metav1.GetOptions{})
		if err == nil && rehome(&set.Spec.Template.Spec, kubeProxy, from, to) {
			_, err = sets.Update(ctx, set, metav1.UpdateOptions{})
		}
		if ignoreNotFound(err) != nil {
			return err
		}
		deployment, err := deployments.Get(ctx, coreDNS, metav1.GetOptions{})
		if err == nil && rehome(&deployment.Spec.Template.Spec, coreDNS, from, to) {
			_, err = deployments.Update(ctx, deployment, metav1.UpdateOptions{})
		}
		return ignoreNotFound(err)
	})
}

// rehome leaves an image from anywhere else alone, as the user's choice.
func rehome(pod *corev1.PodSpec, program, from, to string) (changed bool) {
	for i, container := range pod.Containers {
		if tag, ours := strings.CutPrefix(container.Image, imageIn(from, program)+":"); ours {
			pod.Containers[i].Image, changed = imageIn(to, program)+":"+tag, true
		}
	}
	return changed
}

// imageIn follows kubeadm, which gives CoreDNS a directory of its own in the default repository alone.
func imageIn(repository, program string) string {
	if repository = cmp.Or(repository, spec.DefaultImageRepository); repository == spec.DefaultImageRepository && program == coreDNS {
		repository += "/" + coreDNS
	}
	return repository + "/" + program
}
