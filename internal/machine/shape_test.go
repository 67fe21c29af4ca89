package machine

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/spec/spectest"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"

// everything sets each optional field that is part of a shape.
func everything(c *spec.Cluster) {
	c.Placement.ResourcePool = "Kube Pool"
	c.Network.DNS = append(c.Network.DNS, netip.MustParseAddr("10.20.0.3"))
	c.SSHAuthorizedKeys = []string{sshKey + " ada", sshKey + " bob"}
	c.Endpoint.ExtraNames = []string{"api.example.test", "10.30.0.1"}
	c.Endpoint.KubeVIP = &spec.KubeVIP{Image: "images.example.test/kube-vip:v1"}
}

func shapeOf(cluster spec.Cluster, name string) Shape {
	pool, _ := cluster.Pool(name)
	return ShapeOf(cluster, pool, nil)
}

func TestWhichChangesNeedANewMachine(t *testing.T) {
	tests := map[string]struct {
		edit                 func(*spec.Cluster)
		controlPlane, worker string
	}{
		"version":          {func(c *spec.Cluster) { c.KubernetesVersion.Patch++ }, "kubernetesVersion", "kubernetesVersion"},
		"one pool's size":  {spectest.Pool("general", func(p *spec.WorkerPool) { p.CPUs, p.Memory = 8, 16*spec.GiB }), "", "cpus memory"},
		"a setting unset":  {func(c *spec.Cluster) { c.SSHAuthorizedKeys = nil }, "sshAuthorizedKeys", "sshAuthorizedKeys"},
		"the API's names":  {func(c *spec.Cluster) { c.Endpoint.ExtraNames[0] = "k8s.example.test" }, "endpoint.extraNames", ""},
		"kube-vip's image": {func(c *spec.Cluster) { c.Endpoint.KubeVIP = nil }, "endpoint.kube-vip.image", ""},
		"the order of lists": {func(c *spec.Cluster) {
			for _, list := range [][]string{c.SSHAuthorizedKeys, c.Endpoint.ExtraNames} {
				list[0], list[1] = list[1], list[0]
			}
		}, "", ""},
		"what changes in place": {spectest.Pool("general", func(p *spec.WorkerPool) {
			p.Replicas, p.MaxSurge, p.Roles = new(7), new(3), []string{"web"}
			p.Labels, p.Taints = map[string]string{"a": "b"}, []spec.Taint{{Key: "a", Effect: "NoSchedule"}}
		}), "", ""},
		"what no running machine holds": {func(c *spec.Cluster) {
			c.Bootstrap.Delivery, c.CNI.Type, c.DeletionProtection = spec.DeliveryPlain, spec.CNINone, true
			c.Network.Addresses[0], _ = spec.ParseRange("10.20.0.20-10.20.0.99")
		}, "", ""},
	}
	before := spectest.Cluster(t, everything)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			after := spectest.Cluster(t, everything, test.edit)
			for pool, want := range map[string]string{"cp": test.controlPlane, "general": test.worker} {
				if got := strings.Join(shapeOf(after, pool).Changes(shapeOf(before, pool)), " "); got != want {
					t.Errorf("%s: got %q, want %q", pool, got, want)
				}
			}
		})
	}
}
