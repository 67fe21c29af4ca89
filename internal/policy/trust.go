package policy

import (
	"strconv"

	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

type trust struct {
	// AllowUncheckedPlugin accepts that only Slipway's own connections check vcenter.ca or vcenter.thumbprint.
	AllowUncheckedPlugin bool `json:"allowUncheckedPlugin"`
}

var vCenterVerified = rule[trust]{
	name:        "vcenter-certificate-verified",
	description: "vCenter's certificate must be verified.",
	resource: func(o trust, r subject, found *spec.Problems) error {
		const remedy = "set it to false, and give vcenter.ca or vcenter.thumbprint unless the system, or SSL_CERT_FILE, trusts vCenter"
		switch r.Type {
		case wire.ProviderType:
			if r.Properties.Get("vcenter").HasComputed() && o.AllowUncheckedPlugin {
				// The thumbprint may be what this preview lacks.
				return nil
			}
			config, err := inputsOf[struct{ VCenter wire.VCenter }](r)
			if v := config.VCenter; v.Insecure && (v.Trust == spec.Trust{} || !o.AllowUncheckedPlugin) {
				found.Add(spec.InsecureField, "is true, here or in "+spec.InsecureVariable, remedy)
			}
			return err
		case vsphereProviderType:
			// Slipway's own provider, which has been judged above, connects before its plugin does.
			if pluginSkipsCheck(r) && (!o.AllowUncheckedPlugin || !r.isSlipways()) {
				found.Add(spec.InsecureField, "is not false, so the vSphere plugin does not check the certificate", remedy)
			}
		}
		return nil
	},
}

// pluginSkipsCheck allows for a provider's inputs being text.
func pluginSkipsCheck(r subject) bool {
	var text string
	switch stated := r.Properties.Get("allowUnverifiedSsl"); {
	case stated.IsBool():
		return stated.AsBool()
	case stated.IsString():
		text = stated.AsString()
	case stated.IsNull():
		return connection.EnvironmentAllowsUnverified()
	}
	skips, _ := strconv.ParseBool(text)
	return skips
}
