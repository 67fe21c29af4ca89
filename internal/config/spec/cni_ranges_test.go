package spec

import (
	"testing"
)

func TestAPresetsRangesAgreeWithPodSubnet(t *testing.T) {
	flannel := func(cidr string) string { return "cni: {type: flannel, flannel: {values: {podCidr: " + cidr + "}}}" }
	calico := func(cidr string) string {
		return "cni: {type: calico, calico: {values: {installation: {calicoNetwork: {ipPools: [{cidr: " + cidr + "}]}}}}}"
	}
	cilium := func(cidr string) string {
		return "cni: {cilium: {values: {ipam: {operator: {clusterPoolIPv4PodCIDRList: [" + cidr + "]}}}}}"
	}
	expectEach(t, []mistakeCase{
		{flannel("10.244.0.0/20"), "cni.flannel.values.podCidr", "does not cover podSubnet"},
		{calico("192.168.0.0/16"), "cni.calico.values.installation.calicoNetwork.ipPools[0].cidr", "not inside podSubnet"},
	})
	for _, patch := range []string{flannel("10.244.0.0/16"), calico("10.244.0.0/20"), cilium("10.244.0.0/16")} {
		expectWarning(t, patch, "")
	}
	expectWarning(t, cilium("10.0.0.0/8"), "outside podSubnet")
}
