package spec

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	rackA = `{name: a, region: north}`
	rackB = `{name: b, placement: {cluster: Rack B, datastore: vsan-2}, network: {name: seg-b, subnet: 10.21.0.0/24, gateway: 10.21.0.1, addresses: [10.21.0.20-10.21.0.29]}}`
	rackC = `{name: c, placement: {cluster: Rack C}, network: {name: seg-c, subnet: 10.20.0.0/24}}`
)

// racks has an endpoint that reaches across subnets.
func racks(patch string, domains ...string) string {
	if len(domains) == 0 {
		domains = []string{rackA, rackB, rackC}
	}
	return overlay("endpoint: {type: external}, failureDomains: ["+strings.Join(domains, ", ")+"]", patch)
}

func TestSlotsTakeTheDomainsInTurn(t *testing.T) {
	c := mustLoad(t, racks("workerPools: {general: {replicas: 5, failureDomains: [c, b], placement: {folder: Workers}}}"))
	var got []string
	for _, p := range c.ZonePools() {
		got = append(got, fmt.Sprint(p.Key(), p.Slots(), p.Placement.Cluster, "|", p.Placement.Datastore, "|", p.Placement.Folder, "|", p.Network.Name, p.Network.Addresses, p.Network.DNS))
		pool, _ := c.Pool(p.Name)
		for _, slot := range p.Slots() {
			if key := pool.At(slot).Key(); key != p.Key() {
				t.Errorf("slot %d is in %s and in %s", slot, p.Key(), key)
			}
		}
	}
	want := []string{
		"cp/a[0]Rack A|vsan-1|Kube Nodes|apps-seg[10.20.0.20-10.20.0.49] [10.20.0.2]",
		"cp/b[1]Rack B|vsan-2|Kube Nodes|seg-b[10.21.0.20-10.21.0.29] [10.20.0.2]",
		"cp/c[2]Rack C|vsan-1|Kube Nodes|seg-c[10.20.0.20-10.20.0.49] [10.20.0.2]",
		"general/c[0 2 4]Rack C|vsan-1|Workers|seg-c[10.20.0.20-10.20.0.49] [10.20.0.2]",
		"general/b[1 3]Rack B|vsan-2|Workers|seg-b[10.21.0.20-10.21.0.29] [10.20.0.2]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if warnings := c.Warnings(); len(warnings) > 0 {
		t.Errorf("got %q", warnings)
	}
}

func TestWithoutDomainsAPoolIsItsOnlyPart(t *testing.T) {
	p, _ := mustLoad(t, "").Pool("general")
	if len(p.ZonePools()) != 1 || p.At(1).Key() != "general" || !slices.Equal(p.Slots(), []int{0, 1}) {
		t.Errorf("got the key %s and the slots %d", p.At(1).Key(), p.Slots())
	}
}

func TestFieldOfFindsTheInnermostBlock(t *testing.T) {
	c := mustLoad(t, racks(pool("placement: {datastore: fast}")))
	p, _ := c.Pool("general")
	for setting, want := range map[string]string{
		"placement.datastore": "workerPools.general.", "placement.cluster": "failureDomains[1].", "network.name": "failureDomains[1].", "placement.folder": "",
	} {
		if got := c.FieldOf(p.At(1), setting); got != want+setting {
			t.Errorf("got %s, want %s", got, want+setting)
		}
	}
}

func TestADHCPPoolTakesItsDomainsSubnet(t *testing.T) {
	p, _ := mustLoad(t, racks(pool("network: {dhcp: true}"))).Pool("general")
	if n := p.At(1).Network; !n.DHCP || n.Name != "seg-b" || n.Subnet.String() != "10.21.0.0/24" {
		t.Errorf("got %+v", n)
	}
}

func TestAVirtualAddressNeedsOnlyItsHoldersInOneSubnet(t *testing.T) {
	for _, patch := range []string{
		"endpoint: {type: kube-vip}, controlPlane: {failureDomains: [a, c]}",
		"endpoint: {type: kube-vip}, controlPlane: {replicas: 1}",
		"endpoint: {type: haproxy, haproxy: {failureDomains: [a, c]}}",
	} {
		mustLoad(t, racks(patch))
	}
}

func TestMistakesWithDomains(t *testing.T) {
	b := func(network string) string { return racks("", rackA, "{name: b, network: {"+network+"}}", rackC) }
	const subnet = "subnet: 10.21.0.0/24, "
	expectEach(t, []mistakeCase{
		{racks("endpoint: {type: kube-vip}"), "controlPlane.failureDomains", "a and b are on different networks, 10.20.0.0/24 and 10.21.0.0/24"},
		{racks("endpoint: {type: haproxy}"), "endpoint.haproxy.failureDomains", "haproxy moves its address within one"},
		{racks("endpoint: {type: keepalived}, controlPlane: {failureDomains: [b]}"), "endpoint.host", "outside the control plane's subnet 10.21.0.0/24"},
		{racks("endpoint: {host: 10.21.0.25}"), "endpoint.host", "inside failureDomains[1].network.addresses"},
		{racks(pool("failureDomains: [a, d]")), general + ".failureDomains[1]", "not one of"},
		{racks(pool("failureDomains: [a, a]")), general + ".failureDomains[1]", "twice"},
		{pool("failureDomains: [a]"), general + ".failureDomains[0]", "the cluster has none"},
		{racks(pool("placement: {cluster: Rack D}")), general + ".placement.cluster", `out of the failure domain "b"`},
		{racks(pool("labels: {topology.kubernetes.io/zone: x}")), general + `.labels["topology.kubernetes.io/zone"]`, "set from failureDomains"},
		{racks("", rackA, rackA), "failureDomains[1].name", "twice"},
		{racks("", rackA, "{region: north}"), "failureDomains[1].name", "required"},
		{racks("", "{name: Rack A}"), "failureDomains[0].name", "not a value"},
		{racks("", "{name: a, region: 'n $(x)'}"), "failureDomains[0].region", "not a value"},
		{racks("", "null", rackB), "failureDomains", "blank"},
		{racks("placement: {cluster: null}"), "failureDomains[0].placement.cluster", "required"},
		{b("name: seg-b"), "failureDomains[1].network.subnet", "would inherit the addressing"},
		{b(subnet + "addresses: [10.21.0.16/28]"), "failureDomains[1].network.gateway", "outside the domain's subnet"},
		{b(subnet + "gateway: 10.21.0.1"), "failureDomains[1].network.addresses", "outside the domain's subnet"},
		{b(subnet + "gateway: 10.21.0.1, addresses: [10.21.0.8/31]"), "failureDomains[1].network.addresses", "2 usable, 3 needed"},
		{b("addresses: [10.20.0.40-10.20.0.59]"), "failureDomains[1].network.addresses", "overlap in part"},
		{b("name: seg-b, dhcp: true"), "failureDomains[1].network.leasesReserved", "etcd breaks"},
		{b("subnet: 10.244.1.0/24, dhcp: true, leasesReserved: true"), "podSubnet", "overlaps failureDomains[1].network.subnet"},
	})
}

func TestTwoDomainsCannotKeepEtcdAlive(t *testing.T) {
	warnings := mustLoad(t, racks("", rackA, rackB)).Warnings()
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "controlPlane.failureDomains: a has 2 of the 3") {
		t.Errorf("got %q", warnings)
	}
}
