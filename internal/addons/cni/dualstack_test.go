package cni

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestPresetsHaveTheClustersFamilies(t *testing.T) {
	for name, edit := range map[string]func(*spec.Cluster){"dual-stack": spectest.DualStack, "ipv6": spectest.IPv6Only} {
		all := map[spec.CNIType]spec.Values{}
		for _, preset := range []spec.CNIType{spec.CNICilium, spec.CNICalico, spec.CNIFlannel} {
			release, _ := forNew(spectest.Cluster(t, edit, func(c *spec.Cluster) { c.CNI.Type = preset }))
			all[preset] = release.Values
		}
		text, err := yaml.Marshal(all)
		must.Succeed(t, err)
		golden.Check(t, name+".yaml", text)
	}
}

// Every pool has a taint of its own, and keepalived puts its address on the control planes.
func TestPresetsRunOnAnAwkwardCluster(t *testing.T) {
	all := map[spec.CNIType]spec.Values{}
	for _, preset := range kinds {
		cluster := spectest.Cluster(t, spectest.Pool("general", func(p *spec.WorkerPool) {
			p.Taints = []spec.Taint{{Key: "batch", Effect: "NoExecute"}}
		}))
		cluster.ControlPlane.Taints = []spec.Taint{{Key: "dedicated", Value: "etcd", Effect: "NoSchedule"}}
		cluster.CNI.Type, cluster.Endpoint.Type = preset, spec.EndpointKeepalived
		release, _ := forNew(cluster)
		all[preset] = release.Values
	}
	text, err := yaml.Marshal(all)
	must.Succeed(t, err)
	golden.Check(t, "awkward.yaml", text)
}
