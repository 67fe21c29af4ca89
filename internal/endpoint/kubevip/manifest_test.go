package kubevip

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const node = "prod-cp-0-g1"

func TestKubeVIPManifest(t *testing.T) {
	endpoint := spectest.Cluster(t).Endpoint
	mirrored := endpoint
	mirrored.KubeVIP = &spec.KubeVIP{Image: "images.example.test/kube-vip:v1"}
	balancing, balancingMirrored := endpoint, endpoint
	balancing.KubeVIP, balancingMirrored.KubeVIP = &spec.KubeVIP{LVS: true}, &spec.KubeVIP{LVS: true, Image: mirrored.KubeVIP.Image}
	for name, test := range map[string]struct {
		endpoint   spec.Endpoint
		kubeconfig string
	}{
		"kube-vip.yaml":              {endpoint, AdminKubeconfig},
		"kube-vip-init.yaml":         {mirrored, SuperAdminKubeconfig},
		"kube-vip-lvs.yaml":          {balancing, AdminKubeconfig},
		"kube-vip-lvs-mirrored.yaml": {balancingMirrored, AdminKubeconfig},
	} {
		got, err := manifest(test.endpoint, node, test.kubeconfig)
		if err != nil {
			t.Fatal(err)
		}
		golden.Check(t, name, got)
	}
}

func TestAnIPv6AddressIsHeldAlone(t *testing.T) {
	got, err := manifest(spec.Endpoint{Host: "fd00:20::10"}, node, AdminKubeconfig)
	must.Succeed(t, err)
	if !strings.Contains(string(got), "vip_subnet\n      value: \"128\"") {
		t.Errorf("got\n%s", got)
	}
}
