package spec

import (
	"slices"
	"strings"
	"testing"
)

func dualStack(patch string) string {
	return overlay("ipv6: {}, network: {ipv6: {subnet: 'fd00:20::/64', gateway: 'fd00:20::1', addresses: ['fd00:20::/120']}}", patch)
}

func adapters(list string) string { return pool("extraNetworks: [" + list + "]") }

func TestDualStackHasDefaultsAndSurvivesJSON(t *testing.T) {
	c, err := Load(marshal(t, mustLoad(t, dualStack(""))))
	if err != nil {
		t.Fatal(err)
	}
	if pods, services := c.PodSubnets(), c.ServiceSubnets(); pods != "10.244.0.0/16,fd00:10:244::/48" || services != "10.96.0.0/12,fd00:10:96::/112" {
		t.Errorf("got %s and %s", pods, services)
	}
	if got := c.AddressSources(c.ZonePools()[0])[0].Usable.Ranges()[0].String(); got != "fd00:20::2-fd00:20::ff" {
		t.Errorf("the subnet's own address and the gateway are not left out of %s", got)
	}
}

func TestBalancersStayOnIPv4(t *testing.T) {
	c := mustLoad(t, dualStack("endpoint: {type: haproxy}"))
	if p, _ := c.Pool(BalancerPool); len(c.AddressSources(p)) > 0 {
		t.Errorf("got %v", c.AddressSources(p))
	}
}

func TestTheProxyIsSparedEveryNetwork(t *testing.T) {
	direct := mustLoad(t, overlay(dualStack(adapters("{name: s, subnet: 10.29.0.0/24}")),
		racks("", rackA, strings.Replace(rackB, "name: seg-b", "name: seg-b, ipv6: {subnet: 'fd00:21::/64', addresses: ['fd00:21::/120']}", 1)))).NoProxy()
	for _, want := range []string{"::1", "fd00:10:244::/48", "fd00:10:96::/112", "fd00:20::/64", "fd00:21::/64", "10.21.0.0/24", "10.29.0.0/24"} {
		if !slices.Contains(direct, want) {
			t.Errorf("%s is not in %s", want, direct)
		}
	}
}

func TestMistakesWithIPv6(t *testing.T) {
	v6 := func(settings string) string { return dualStack("network: {ipv6: {" + settings + "}}") }
	expectEach(t, []mistakeCase{
		{"ipv6: {}", "network.ipv6", "makes the cluster dual stack"},
		{"network: {ipv6: {subnet: 'fd00:20::/64'}}", "ipv6", "because network.ipv6 is set"},
		{"podSubnet: 'fd00:10:244::/48'", "podSubnet", "takes IPv4"},
		{dualStack("ipv6: {podSubnet: 10.0.0.0/16}"), "ipv6.podSubnet", "takes IPv6"},
		{dualStack("ipv6: {podSubnet: 'fd00::/32'}"), "ipv6.podSubnet", "too large"},
		{dualStack("ipv6: {podSubnet: 'fd00:1::/63'}"), "ipv6.podSubnet", "a /64 for 2 nodes"},
		{dualStack("ipv6: {podSubnet: 'fd00:20::/48'}"), "ipv6.podSubnet", "overlaps network.ipv6.subnet"},
		{dualStack("ipv6: {serviceSubnet: 'fd00:1::/64'}"), "ipv6.serviceSubnet", "too large"},
		{dualStack("ipv6: {serviceSubnet: 'fd00:10:244::/112'}"), "ipv6.serviceSubnet", "overlaps ipv6.podSubnet"},
		{dualStack(pool("network: {name: dmz, dhcp: true}")), general + ".network.ipv6", "dual stack"},
		{dualStack(pool("network: {ipv6: {subnet: 'fd00:21::/64'}}")), general + ".network.ipv6.addresses", "required"},
		{"ipv6: {}, network: {ipv6: {addresses: ['fd00:20::/120']}}", "network.ipv6.subnet", "required"},
		{v6("subnet: 'fe80::/64'"), "network.ipv6.subnet", "reserved"},
		{v6("gateway: 'fd00:21::1'"), "network.ipv6.gateway", "outside the subnet"},
		{v6("gateway: 'fe80::1%eth0'"), "network.ipv6.gateway", "names an interface"},
		{v6("gateway: '::ffff:10.20.0.1'"), "network.ipv6.gateway", "takes IPv6"},
		{v6("addresses: ['fd00:21::5']"), "network.ipv6.addresses[0]", "not inside"},
		{v6("routes: [{to: '::/0', via: 'fd00:20::1'}]"), "network.ipv6.routes[0].to", "default route"},
		{v6("routes: [{to: 'fd01::/16', via: 'fd00:21::1'}]"), "network.ipv6.routes[0].via", "outside the subnet"},
	})
}

func TestMistakesWithExtraNetworks(t *testing.T) {
	const first, storage = general + ".extraNetworks[0]", "name: s, subnet: 10.29.0.0/24"
	expectEach(t, []mistakeCase{
		{adapters("{mtu: 9000}"), first + ".name", "required"},
		{adapters("{name: s, mtu: 90000}"), first + ".mtu", "out of range"},
		{adapters("{name: s, gateway: 10.29.0.1}"), first + ".gateway", "not a known key"},
		{adapters("{name: s, addresses: [10.29.0.16/28]}"), first + ".subnet", "required"},
		{adapters("{" + storage + ", noAddress: true}"), first + ".noAddress", "excludes"},
		{adapters("{" + storage + ", addresses: [10.28.0.16/28]}"), first + ".addresses[0]", "not inside"},
		{adapters("{" + storage + ", addresses: [10.29.0.5]}"), first + ".addresses", "1 usable, 2 needed"},
		{adapters("{" + storage + ", routes: [{to: 0.0.0.0/0, via: 10.29.0.1}]}"), first + ".routes[0].to", "default route"},
		{adapters("{" + storage + ", routes: [{to: 172.16.0.0/12, via: 10.20.0.1}]}"), first + ".routes[0].via", "outside"},
		{adapters("{name: s, subnet: 10.20.0.0/25}"), first + ".subnet", "overlaps network.subnet"},
		{adapters("{name: s, subnet: 10.244.0.0/24}"), "podSubnet", "overlaps " + first},
		{adapters("{" + storage + "}, {" + storage + "}"), general + ".extraNetworks[1].subnet", "overlaps " + first},
		{adapters(strings.Repeat("{name: s},", 10)), general + ".extraNetworks", "the limit is 9"},
		{
			overlay(adapters("{name: s}"), "image: {format: ignition, extension: {sha256: "+strings.Repeat("a", 64)+"}}"),
			general + ".extraNetworks", "tell its adapters apart",
		},
	})
}

func ipv6Only(patch string) string {
	return overlay("ipFamily: IPv6, endpoint: {host: 'fd00:20::10'}, network: {subnet: 'fd00:20::/64', gateway: 'fe80::1', dns: ['fd00:20::2'], addresses: ['fd00:20::100/120']}", patch)
}

func TestAClusterCanDoWithoutIPv4(t *testing.T) {
	c := mustLoad(t, ipv6Only("endpoint: {type: keepalived}, network: {ntp: ['fd00:20::3'], addresses: ['fd00:20:0:0:8000::/65']}, "+adapters("{name: s, subnet: 10.29.0.0/24}")))
	if c.PodSubnets() != "fd00:10:244::/48" || c.ServiceSubnets() != "fd00:10:96::/112" || c.Endpoint.URL() != "https://[fd00:20::10]:6443" || c.Endpoint.RouterID() != 0x10 {
		t.Errorf("got %s, %s and %+v", c.PodSubnets(), c.ServiceSubnets(), c.Endpoint)
	}
	if _, err := c.Prepare(); err != nil || len(c.Warnings()) > 0 {
		t.Errorf("got %v and %q", err, c.Warnings())
	}
}

func TestMistakesWithoutIPv4(t *testing.T) {
	expectEach(t, []mistakeCase{
		{"ipFamily: dual", "ipFamily", "not a choice"},
		{ipv6Only("podSubnet: 10.244.0.0/16"), "podSubnet", "takes IPv6"},
		{ipv6Only("podSubnet: 'fd00:1::/63'"), "podSubnet", "a /64 for 2 nodes"},
		{ipv6Only("network: {dns: [10.20.0.2]}"), "network.dns[0]", "takes IPv6"},
		{ipv6Only("network: {gateway: 'fd00:21::1'}"), "network.gateway", "outside"},
		{ipv6Only("network: {addresses: ['fd00:20::fffe-fd00:20::1:1']}"), "network.addresses", "4 usable, 6 needed"},
		{ipv6Only("network: {addresses: []}"), "network.addresses", "without IPv4 needs static"},
		{ipv6Only("endpoint: {host: 10.20.0.10}"), "endpoint.host", "takes IPv6"},
		{ipv6Only("endpoint: {host: '[fd00:20::10]'}"), "endpoint.host", "brackets"},
		{ipv6Only("endpoint: {host: 'fd00:20::110'}"), "endpoint.host", "inside network.addresses"},
		{ipv6Only("endpoint: {host: 'fd00:21::10'}"), "endpoint.host", "outside the control plane's subnet"},
		{ipv6Only("endpoint: {type: haproxy}"), "endpoint.type", "only for IPv4"},
		{ipv6Only("endpoint: {kube-vip: {lvs: true}}"), "endpoint.kube-vip.lvs", "only for IPv4"},
		{ipv6Only("ipv6: {}"), "ipv6", "is for dual stack"},
		{ipv6Only("network: {ipv6: {subnet: 'fd00:21::/64'}}"), "network.ipv6", "is for dual stack"},
	})
}
