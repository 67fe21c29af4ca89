package stackfile

import "github.com/slipway/slipway/internal/spec"

const (
	f5PasswordField = "endpoint.f5.password"
	kubeconfigField = "controlPlane.external.kubeconfig"
)

// checkEncrypted warns of a stack key that holds a credential in the clear.
func (r *Report) checkEncrypted(settings map[string]setting, key string) {
	if value := settings[key]; value.text != "" && !value.encrypted {
		r.warn(key, "is not encrypted; set it with `pulumi config set --secret "+key+"`")
	}
}

// checkSecrets warns of the cluster's credentials that are in the clear, and of other values that are not.
func (r *Report) checkSecrets(encrypted []string) {
	for _, field := range encrypted {
		if field != f5PasswordField && field != kubeconfigField {
			r.warn(field, "is encrypted, so it is not checked, and --print does not show its value")
		}
	}
	if f5 := r.Cluster.Endpoint.F5; f5 != nil {
		r.checkCredential(f5PasswordField, f5.Password)
	}
	if external := r.Cluster.ControlPlane.External; external != nil {
		r.checkCredential(kubeconfigField, external.Kubeconfig)
	}
}

func (r *Report) checkCredential(field string, value spec.Text) {
	if value != "" && value != spec.Secret {
		r.warn(field, "is not encrypted; set it with `pulumi config set --path --secret cluster."+field+"`")
	}
}
