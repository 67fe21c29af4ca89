package kube

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Command is how one of the control plane's programs was started.
type Command struct {
	Node, Program string
	Words         []string
}

// Commands reads the command lines of kubeadm's static pods. It makes one attempt.
func (c *Client) Commands(ctx context.Context) (commands []Command, err error) {
	pods, err := c.api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if !isControlPlanePod(pod) {
			continue
		}
		for _, container := range pod.Spec.Containers {
			commands = append(commands, Command{pod.Spec.NodeName, container.Name, slices.Concat(container.Command, container.Args)})
		}
	}
	return commands, nil
}
