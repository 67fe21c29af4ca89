package spec

import (
	"strings"
	"testing"
)

func TestGuestNetworkMistakes(t *testing.T) {
	route := func(s string) string { return "network: {routes: [{" + s + "}]}" }
	const to, via = "network.routes[0].to", "network.routes[0].via"
	expectEach(t, []mistakeCase{
		{"network: {mtu: 1279}", "network.mtu", "out of range"},
		{pool("network: {mtu: 9001}"), general + ".network.mtu", "out of range"},
		{route("via: 10.20.0.5"), to, "is required"},
		{route("to: 0.0.0.0/0, via: 10.20.0.5"), to, "default route"},
		{route("to: 172.16.0.0/12"), via, "is required"},
		{route("to: 172.16.0.0/12, via: 10.21.0.5"), via, "outside the subnet"},
		{route("to: 172.16.0.0/12, via: 10.20.0.25"), via, "a VM could be given it"},
		{"network: {searchDomains: [" + strings.Repeat("a.test, ", 30) + "]}", "network.searchDomains", "more than a pod can take"},
		{"network: {searchDomains: [a.test, a_b.test]}", "network.searchDomains[1]", "not a DNS name"},
		{"network: {ntp: ['time.test:123']}", "network.ntp[0]", "DNS name"},
	})
}

func TestOnlyAPoolOnTheSameWireInheritsMTUAndRoutes(t *testing.T) {
	const cluster = "network: {mtu: 9000, routes: [{to: 172.16.0.0/12, via: 10.20.0.5}], ntp: [Time.test.], searchDomains: [a.test]}, "
	for own, inherits := range map[string]bool{"dhcp: true": true, "name: twin, subnet: 10.20.0.0/24": true, "name: other, dhcp: true": false} {
		got := mustLoad(t, cluster+pool("network: {"+own+"}")).Workers()[0].Network
		if (got.MTU == 9000) != inherits || (len(got.Routes) == 1) != inherits || len(got.NTP) != 1 || len(got.SearchDomains) != 1 {
			t.Errorf("%s: got %+v", own, got)
		}
	}
}

func TestAnEndpointThatNoNodeCouldResolveIsRefused(t *testing.T) {
	const named = "network: {dns: null}, endpoint: {type: external, host: api.example.test}"
	expectEach(t, []mistakeCase{{named, "network.dns", "the endpoint has a name"}})
	expectAccepted(t, named+", preKubeadmCommands: ['echo 10.0.0.1 api.example.test >>/etc/hosts']", overlay(named, "network: {dns: [10.20.0.2]}"))
}

func TestAVendorsBuildWithoutItsRepositoryGetsAWarning(t *testing.T) {
	const vendor = "kubernetesVersion: v1.38.0+vendor.1"
	expectWarning(t, vendor, "imageRepository: ")
	expectWarning(t, vendor+", imageRepository: "+DefaultImageRepository, "")
	expectWarning(t, vendor+", registries: {"+DefaultImageRepository+": {mirror: 'https://a.test'}}", "")
}
