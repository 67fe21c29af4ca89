package kubeadm

import (
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestDualStackPutsIPv4First(t *testing.T) {
	cluster := spectest.Cluster(t, spectest.DualStack)
	config, err := Init(cluster, Node{
		Pool: cluster.Pools()[0], Address: netip.MustParseAddr("10.20.0.21"), IPv6: netip.MustParseAddr("fd00:20::100"),
	})
	must.Succeed(t, err)
	for _, want := range []string{
		"advertiseAddress: 10.20.0.21\n", "value: 10.20.0.21,fd00:20::100\n",
		"podSubnet: 10.244.0.0/16,fd00:10:244::/48\n", "serviceSubnet: 10.96.0.0/12,fd00:10:96::/112\n",
	} {
		if !strings.Contains(string(config), want) {
			t.Errorf("%q is not in\n%s", want, config)
		}
	}
}

func TestANodeIsLabelledWithItsDomain(t *testing.T) {
	labels := Labels(spectest.Cluster(t, spectest.Racks).Pools()[0].At(4))
	if labels[corev1.LabelTopologyZone] != "b" || labels[corev1.LabelTopologyRegion] != "north" {
		t.Errorf("got %v", labels)
	}
}
