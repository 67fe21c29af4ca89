package cni

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
)

// startingTaints are on a node that waits for its pod network. The cordon's is not among them.
var startingTaints = []string{kubeadm.ControlPlaneRole, corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable, spec.UninitializedTaint}

// taintKeys lists those that the user has given to pools.
func taintKeys(pools []spec.Pool) (keys []string) {
	for _, pool := range pools {
		for _, taint := range pool.Taints {
			keys = append(keys, taint.Key)
		}
	}
	return keys
}

// operatorTaints are those of the nodes on which an operator can always run: the control plane's, or else any.
func operatorTaints(cluster spec.Cluster) []string {
	if pool, own := cluster.Pool(spec.ControlPlanePool); own {
		return taintKeys([]spec.Pool{pool})
	}
	return taintKeys(cluster.Workers())
}

func tolerating(keys ...[]string) (tolerations []any) {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(keys...)))) {
		tolerations = append(tolerations, values{"key": key, "operator": "Exists"})
	}
	return tolerations
}
