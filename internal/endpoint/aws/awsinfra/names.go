package awsinfra

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// These names are a stored format: another spelling replaces the resource, and with a balancer the API's address.

// longestName is Elastic Load Balancing's limit for balancers and target groups.
const longestName = 32

func balancerName(cluster, clusterID string, side spec.Side) string {
	// AWS keeps this prefix for the DNS names of internal balancers.
	if strings.HasPrefix(cluster+"-", "internal-") {
		cluster = "k8s-" + cluster
	}
	return fit(cluster, fmt.Sprintf("-%.3s-%s", side, shortID(clusterID)))
}

// securityGroupName has a prefix because a cluster's name may start with "sg-", and a group's may not.
func securityGroupName(cluster, clusterID string, side spec.Side) string {
	return fmt.Sprintf("slipway-%s-%s-%s", cluster, side, shortID(clusterID))
}

// targetGroupName differs for a group and its successor, which exist side by side during an update.
func targetGroupName(cluster, clusterID string, r route) string {
	digest := sha256.Sum256([]byte(clusterID + "/" + r.groupKey()))
	return fit(cluster, fmt.Sprintf("-%.3s-%d-%x", r.side, r.Port, digest[:4]))
}

// groupKey holds all that a target group cannot change. That includes the kind of check: the plugin keeps
// an HTTP check's path and matcher when they are left out, and then refuses them beside TCP.
func (r route) groupKey() string {
	return fmt.Sprintf("%s-%d-%s-%d-%s", r.side, r.Port, r.Pool, r.TargetPort, strings.ToLower(r.healthProtocol()))
}

func fit(cluster, suffix string) string {
	return strings.TrimRight(cluster[:min(len(cluster), longestName-len(suffix))], "-") + suffix
}

func shortID(clusterID string) string {
	return fmt.Sprintf("%.8s", strings.ReplaceAll(clusterID, "-", ""))
}
