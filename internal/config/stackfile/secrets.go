package stackfile

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/spec"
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
	maps.Copy(all, c.Endpoint.Effects().Credentials)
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

// checkSecrets refuses what is encrypted in vain. It warns of the cluster's credentials that are in the clear, and of
// other values that are not.
func (r *Report) checkSecrets(encrypted []string) {
	all, refused := credentials(r.Cluster), spec.CheckEncrypted(r.Cluster, encrypted)
	r.Problems = append(r.Problems, refused...)
	for _, field := range encrypted {
		isRefused := slices.ContainsFunc(refused, func(p spec.Problem) bool { return p.Field == field })
		if _, expected := all[field]; !expected && !isRefused {
			r.warn(field, "is encrypted, so it is not checked, and --print does not show its value")
		}
	}
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if value := all[field]; value != "" && value != spec.Secret {
			r.warn(field, "is not encrypted; set it with `pulumi config set --path --secret cluster."+field+"`")
		}
	}
}

// CheckEncrypted refuses what a stack file has encrypted and cannot stay secret, given its cluster as decrypted and merged.
// Pulumi tells a program only that some part of the key is encrypted, so the file has to say which. One that cannot be read,
// or has other settings, is not where they came from.
func CheckEncrypted(path, decrypted string) spec.Problems {
	data, err := readRegular(path)
	if err != nil {
		return nil
	}
	stack, err := load(&workspace.Project{Name: project}, data, nil)
	if err != nil {
		return nil
	}
	stated := stack.settings[ClusterKey]
	// What cannot be merged is reported elsewhere.
	blinded, _ := Merge(path, stated.text)
	if !isPartOf(parsed(blinded.Text), parsed(decrypted)) {
		return nil
	}
	if stated.encrypted {
		return spec.Problems{{
			Field: ClusterKey, Message: "is encrypted as a whole, and has settings that cannot stay secret",
			Remedy: "encrypt only the values that are secret, with `pulumi config set --path --secret`",
		}}
	}
	return spec.CheckEncrypted(spec.Inspect([]byte(decrypted)).Cluster, spec.Inspect([]byte(stated.text)).Secrets)
}

// checkPlain refuses a stack key that is encrypted in vain.
func (r *Report) checkPlain(settings map[string]setting, keys ...string) {
	r.Problems = append(r.Problems, spec.CheckPlain(func(key string) bool { return settings[key].encrypted }, keys...)...)
}
