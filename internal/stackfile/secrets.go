package stackfile

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/spec"
)

// checkEncrypted warns of a stack key that holds a credential in the clear.
func (r *Report) checkEncrypted(settings map[string]setting, key string) {
	if value := settings[key]; value.text != "" && !value.encrypted {
		r.warn(key, "is not encrypted; set it with `pulumi config set --secret "+key+"`")
	}
}

// credentials has the settings that must be encrypted, by field.
func credentials(c spec.Cluster) map[string]spec.Text {
	all := map[string]spec.Text{"cloudProvider.password": c.CloudProvider.Password}
	if f5 := c.Endpoint.F5; f5 != nil {
		all["endpoint.f5.password"] = f5.Password
	}
	if external := c.ControlPlane.External; external != nil {
		all["controlPlane.external.kubeconfig"] = external.Kubeconfig
	}
	if management := c.CloudProvider.Management; management != nil {
		all[spec.ManagementField+".kubeconfig"] = management.Kubeconfig
	}
	if c.CSI != nil {
		all["csi.password"] = c.CSI.Password
	}
	return all
}

// checkSecrets warns of the cluster's credentials that are in the clear, and of other values that are not.
func (r *Report) checkSecrets(encrypted []string) {
	all := credentials(r.Cluster)
	for _, field := range encrypted {
		if _, expected := all[field]; !expected {
			r.warn(field, "is encrypted, so it is not checked, and --print does not show its value")
		}
	}
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if value := all[field]; value != "" && value != spec.Secret {
			r.warn(field, "is not encrypted; set it with `pulumi config set --path --secret cluster."+field+"`")
		}
	}
}
