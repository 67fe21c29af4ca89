package kube

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
)

// MoveAddons points kube-proxy and CoreDNS at another image repository. An empty one is kubeadm's own.
func (c *Client) MoveAddons(ctx context.Context, from, to string) error {
	err := c.editKubeProxy(ctx, "moving kube-proxy to another repository", func(pod *corev1.PodSpec) bool {
		return changeRepository(pod, kubeProxy, from, to)
	})
	if err != nil {
		return err
	}
	return c.editCoreDNS(ctx, "moving CoreDNS to another repository", func(_ context.Context, pod *corev1.PodSpec) (bool, error) {
		return changeRepository(pod, coreDNS, from, to), nil
	})
}

// changeRepository changes the repository of a program's image. It leaves an image from any other repository alone, as the user's choice.
func changeRepository(pod *corev1.PodSpec, program, from, to string) (changed bool) {
	for i, container := range pod.Containers {
		if tag, ours := strings.CutPrefix(container.Image, imageIn(from, program)+":"); ours {
			pod.Containers[i].Image = imageIn(to, program) + ":" + tag
			changed = true
		}
	}
	return changed
}

// imageIn follows kubeadm, which gives CoreDNS a directory of its own in the default repository alone.
func imageIn(repository, program string) string {
	repository = cmp.Or(repository, spec.DefaultImageRepository)
	if repository == spec.DefaultImageRepository && program == coreDNS {
		repository += "/" + coreDNS
	}
	return repository + "/" + program
}
