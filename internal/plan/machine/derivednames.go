package machine

import "github.com/slipway/slipway/internal/config/spec"

// ImportName is the name of the template that a cluster makes from an OVA.
func ImportName(cluster, clusterID string, image spec.Image) string {
	return cluster + "-image-" + digest([]string{clusterID, ImageDigest(image)})
}

// DiskDirectory is the directory that holds a cluster's root disks on a standalone host's datastore.
func DiskDirectory(cluster, clusterID string) string {
	return cluster + "-disks-" + digest([]string{clusterID})
}

// RuleName is the name of a pool's DRS anti-affinity rule.
func RuleName(cluster, clusterID, pool string) string {
	return cluster + "-" + pool + "-" + digest([]string{clusterID})
}
