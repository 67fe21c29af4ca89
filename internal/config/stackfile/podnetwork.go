package stackfile

import "github.com/slipway/slipway/internal/addons/cni"

// checkPodNetwork applies the rules for a new cluster's, since a file does not tell what a live one has.
func (r *Report) checkPodNetwork() {
	decision := cni.Decide(r.Cluster, cni.Past{Absent: true})
	r.Warnings = append(r.Warnings, decision.Warnings...)
	for _, p := range decision.Problems {
		// A version that cannot be a cluster's first may still be its next.
		if p.Field == cni.Field(r.Cluster)+".version" {
			r.Warnings = append(r.Warnings, p.Error())
		} else {
			r.Problems = append(r.Problems, p)
		}
	}
}
