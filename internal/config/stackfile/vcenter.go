package stackfile

import (
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
)

// checkVCenter requires no key, since each can come from a VSPHERE_* variable instead.
func (r *Report) checkVCenter(settings map[string]setting) {
	if server := settings[spec.ServerField]; server.encrypted {
		r.warn(spec.ServerField, "is encrypted, so it is not checked")
	} else if server.text != "" {
		r.checkServer(server.text)
	}
	r.checkEncrypted(settings, spec.PasswordField)
	r.checkPlain(settings, spec.PlainVSphereKeys...)
	if insecure := settings[spec.InsecureField]; insecure.text != "" && !insecure.encrypted {
		// The vSphere plugin reads this key too, and knows no yes or no.
		if skip, err := strconv.ParseBool(insecure.text); err != nil {
			r.Problems.Add(spec.InsecureField, "is neither true nor false", "write true or false")
		} else if skip && r.Cluster.VCenter != (spec.Trust{}) {
			r.warn(spec.InsecureField, "turns off the vSphere plugin's check of vCenter's certificate, though Slipway's own stays on; "+
				"remove it, since the plugin can check against vcenter.ca or vcenter.thumbprint too")
		} else if skip {
			r.warn(spec.InsecureField, "vCenter's certificate is not checked, so whoever is on the path can read the password")
		}
	}
}

func (r *Report) checkServer(server string) {
	// Without a cluster there are no ranges to compare with, and the default ones would mislead.
	if r.Cluster.PodSubnet.IsValid() {
		r.Problems = append(r.Problems, r.Cluster.CheckVCenter(server)...)
	} else if _, err := spec.ParseServer(server); err != nil {
		r.Problems.AddError(spec.ServerField, err)
	}
}
