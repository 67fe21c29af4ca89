package main

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	common = "FLANNEL_MTU=1450\nFLANNEL_IPMASQ=true\n"
	ipv4   = "FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_SUBNET=10.244.3.1/24\n"
	ipv6   = "FLANNEL_IPV6_NETWORK=fd00::/56\nFLANNEL_IPV6_SUBNET=fd00:0:0:3::1/64\n"
)

func TestBridgeGetsARangeOfEachFamily(t *testing.T) {
	for lease, want := range map[string]string{
		ipv4:        `"ranges":[[{"subnet":"10.244.3.0/24"}]],"routes":[{"dst":"10.244.0.0/16"}]`,
		ipv6:        `"ranges":[[{"subnet":"fd00:0:0:3::/64"}]],"routes":[{"dst":"fd00::/56"}]`,
		ipv4 + ipv6: `"ranges":[[{"subnet":"10.244.3.0/24"}],[{"subnet":"fd00:0:0:3::/64"}]]`,
	} {
		config, err := networkConfig{}.bridge(lease + common)
		got, _ := json.Marshal(config)
		if err != nil || !strings.Contains(string(got), want) || config.MTU != 1450 || config.IPMasq {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}

func FuzzLease(f *testing.F) {
	for _, lease := range []string{"", common, ipv4 + common, "FLANNEL_SUBNET=10.244.3.1\n" + common} {
		f.Add(lease)
	}
	f.Fuzz(func(t *testing.T, lease string) {
		config, err := networkConfig{}.bridge(lease)
		if err == nil && (len(config.IPAM.Ranges) == 0 || !config.IPAM.Ranges[0][0].Subnet.IsValid()) {
			t.Errorf("%q was accepted without a subnet", lease)
		}
	})
}
