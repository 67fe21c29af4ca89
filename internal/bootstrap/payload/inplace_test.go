package payload

import (
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestARegistryOfTheJoinGivesWayToTheTemplatesWhenItIsRemoved(t *testing.T) {
	hosts := "root" + containerd.HostsFile("images.example.test")
	for _, template := range []string{"", "the template's"} {
		n := restrictedNode(t, runtime2)
		if template != "" {
			n.Write(hosts, template)
		}
		n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, mirrored)))
		joined := n.Read(hosts)
		removal, err := maintenance.RegistriesRequest(spec.Cluster{}, spec.Pool{})
		must.Succeed(t, err)
		_, err = maintenancetest.Run(t, n.Guest, removal)
		must.Succeed(t, err)
		if got := n.Read(hosts); joined == template || got != template {
			t.Errorf("it had %q, and has %q", joined, got)
		}
	}
}

func TestNodesAndBalancersAreToldWhichKeysTheyWereMadeWith(t *testing.T) {
	const key = "AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	r := request(t, worker, spec.EndpointHAProxy, func(c *spec.Cluster) { c.SSHAuthorizedKeys = []string{"ssh-ed25519 " + key + " ada"} })
	for _, p := range []packer{r, Balancer{Cluster: r.Cluster, Name: "prod-lb-0-g1", Address: r.Node.Address}} {
		_, before, _ := unpack(t, p)
		if got := string(before[maintenance.FirstBootKeysFile[1:]].data); got != key+"\n" {
			t.Errorf("%T has %q", p, got)
		}
	}
}
