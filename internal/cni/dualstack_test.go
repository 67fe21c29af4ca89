package cni

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/golden"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/spec/spectest"
)

func TestPresetsHaveBothFamilies(t *testing.T) {
	all := map[spec.CNIType]spec.Values{}
	for _, preset := range []spec.CNIType{spec.CNICilium, spec.CNICalico, spec.CNIFlannel} {
		release, _ := For(spectest.Cluster(t, spectest.DualStack, func(c *spec.Cluster) { c.CNI.Type = preset }))
		all[preset] = release.Values
	}
	text, err := yaml.Marshal(all)
	must.Succeed(t, err)
	golden.Check(t, "dual-stack.yaml", text)
}
