package cni

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/golden"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/spec/spectest"
)

func TestPresetsHaveTheClustersFamilies(t *testing.T) {
	for name, edit := range map[string]func(*spec.Cluster){"dual-stack": spectest.DualStack, "ipv6": spectest.IPv6Only} {
		all := map[spec.CNIType]spec.Values{}
		for _, preset := range []spec.CNIType{spec.CNICilium, spec.CNICalico, spec.CNIFlannel} {
			release, _ := For(spectest.Cluster(t, edit, func(c *spec.Cluster) { c.CNI.Type = preset }))
			all[preset] = release.Values
		}
		text, err := yaml.Marshal(all)
		must.Succeed(t, err)
		golden.Check(t, name+".yaml", text)
	}
}
