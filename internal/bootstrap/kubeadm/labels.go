package kubeadm

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// ControlPlaneRole is both kubeadm's label and its taint.
	ControlPlaneRole = rolePrefix + "control-plane"
	// PoolLabel holds the name of a node's pool.
	PoolLabel = "slipway/pool"
	// OwnerLabel holds the ID of the stack's cluster, since several stacks may join nodes to one control plane.
	OwnerLabel = "slipway/cluster-id"

	rolePrefix = "node-role.kubernetes.io/"
)

// Labels returns the labels of a zone pool's nodes.
func Labels(pool spec.Pool) map[string]string {
	labels := map[string]string{PoolLabel: pool.Name}
	maps.Copy(labels, pool.Labels)
	for key, value := range map[string]string{corev1.LabelTopologyZone: pool.Domain.Name, corev1.LabelTopologyRegion: pool.Domain.Region} {
		if value != "" {
			labels[key] = value
		}
	}
	for _, role := range pool.Roles {
		labels[rolePrefix+role] = ""
	}
	// That one is kubeadm's, and must never be removed with a role.
	delete(labels, ControlPlaneRole)
	return labels
}

// Taints returns the taints of a pool's nodes. It is never nil, which kubeadm would fill with its default.
func Taints(cluster spec.Cluster, pool spec.Pool) []corev1.Taint {
	taints := []corev1.Taint{}
	implied := corev1.Taint{Key: ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}
	imply := pool.IsControlPlane() && !cluster.ControlPlane.Schedulable
	for _, t := range pool.Taints {
		taint := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		taints, imply = append(taints, taint), imply && !taint.MatchTaint(&implied)
	}
	if imply {
		taints = append(taints, implied)
	}
	return taints
}
