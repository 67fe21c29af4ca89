package policy

import (
	"fmt"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

var controlPlaneReplicas = rule[noOptions]{
	name:          "control-plane-replicas",
	description:   "The control plane must have an odd number of machines, and at least three.",
	forProduction: true,
	cluster: func(_ noOptions, c spec.Cluster, found *spec.Problems) {
		if pool, own := c.Pool(spec.ControlPlanePool); own && (*pool.Replicas < 3 || *pool.Replicas%2 == 0) {
			found.Add("controlPlane.replicas", fmt.Sprintf("is %d", *pool.Replicas), "use 3, 5 or 7, so that etcd outlives the loss of a machine")
		}
	},
}

var controlPlaneSpread = rule[noOptions]{
	name:          "control-plane-spread",
	description:   "The control plane's machines must be kept on distinct hosts.",
	forProduction: true,
	reads:         []string{"placement.datacenter", "placement.cluster"},
	cluster: func(_ noOptions, c spec.Cluster, found *spec.Problems) {
		pool, own := c.Pool(spec.ControlPlanePool)
		if !own {
			return
		}
		type computeCluster struct{ datacenter, name string }
		taken := map[computeCluster]bool{}
		for slot := range *pool.Replicas {
			placement := pool.At(slot).Placement
			at := computeCluster{placement.Datacenter, placement.Cluster}
			switch {
			case at.name == "":
				found.Add("placement.cluster", "is not set, as on a standalone host", "name a compute cluster that has a host for each control plane")
			case taken[at] && !c.ControlPlane.WantsRule():
				found.Add("controlPlane.antiAffinity", "is false, and control planes share a compute cluster", "remove it, or give each a failure domain with a compute cluster of its own")
			}
			taken[at] = true
		}
	},
}

// The ClusterIdentity is judged, and not the planner, by whose turn an update would already have lifted the protection.
var deletionProtection = rule[noOptions]{
	name:          "deletion-protection",
	description:   "The cluster must be protected from a destroy.",
	forProduction: true,
	resource: func(_ noOptions, r subject, found *spec.Problems) error {
		if r.Type == wire.IdentityType && !r.Options.Protect {
			found.Add("deletionProtection", "is not true", "set it; to retire the cluster, make this rule advisory for the update that turns it off")
		}
		return nil
	},
}
