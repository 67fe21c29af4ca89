package wire

import "github.com/slipway/slipway/internal/config/spec"

// Release names a Helm release.
type Release struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Rollout is the inputs and the state of the wait for the pod network's pods to take on a revision of its release.
type Rollout struct {
	Release  Release `json:"release"`
	Revision int     `json:"revision"`
	// OperatorNamespace is the namespace in which the chart's operator keeps the pods, if it has one.
	OperatorNamespace string `json:"operated,omitempty"`
	// SkippedNodes are the nodes that are to be replaced anyway.
	SkippedNodes []string `json:"excused,omitempty"`
}

// KubeadmAddons are the inputs and the state of kube-proxy and CoreDNS.
type KubeadmAddons struct {
	KubernetesVersion spec.Version `json:"kubernetesVersion"`
	ImageRepository   string       `json:"imageRepository,omitempty"`
	// KeepHealthy is an input only, of an update that may leave control planes which the settings do not describe.
	KeepHealthy bool `json:"keepHealthy,omitempty"`
}
