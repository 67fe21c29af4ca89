package vspherecloud

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Warnings lists what is likely to cause trouble, given the account that Pulumi itself uses. Each starts with its field.
func Warnings(s Setup, deployer string) (warnings []string) {
	check := func(field string, account spec.Account) {
		if strings.EqualFold(account.User, deployer) {
			warnings = append(warnings,
				field+".user: is the account that builds the cluster, so whoever reads its Secret can destroy every VM; make one for this alone")
		}
		if s.Cluster.VCenter == (spec.Trust{}) && !s.Insecure {
			warnings = append(warnings,
				field+": its pods trust only public authorities, not this machine's or trustedCAs; if vCenter has another, set vcenter.ca")
		}
	}
	if s.Cluster.CloudProvider.HasController() {
		check("cloudProvider", s.Cluster.CloudProvider.Account)
		// Kubernetes lets a cloud controller lag by one minor release.
		if version := s.Cluster.KubernetesVersion; version.Minor > newestController+1 && s.Cluster.CloudProvider.Image == "" {
			warnings = append(warnings, fmt.Sprintf("cloudProvider.image: the newest controller that this Slipway knows, %s, "+
				"is not made for Kubernetes 1.%d; name the image of one that is",
				controllerRelease(version), version.Minor))
		}
	}
	if s.Cluster.CSI != nil {
		check("csi", s.Cluster.CSI.Account)
	}
	return warnings
}
