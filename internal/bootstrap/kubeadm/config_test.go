package kubeadm

import (
	"bytes"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
)

func clusterAt(t *testing.T, minor int) spec.Cluster {
	t.Helper()
	return spectest.Cluster(t, func(c *spec.Cluster) {
		c.KubernetesVersion = spec.Version{Major: 1, Minor: minor, Patch: 2}
		c.Endpoint.ExtraNames = []string{"api.example.test"}
	}, spectest.Pool("general", func(p *spec.WorkerPool) {
		p.Taints = []spec.Taint{{Key: "dedicated", Value: "web", Effect: "NoSchedule"}}
	}))
}

func render(t *testing.T, as func(spec.Cluster, Node) ([]byte, error), cluster spec.Cluster, poolName string) []byte {
	t.Helper()
	pool, _ := cluster.Pool(poolName)
	config, err := as(cluster, Node{
		Name: "prod-" + poolName + "-0-g1", Pool: pool, Address: netip.MustParseAddr("10.20.0.21"),
		ProviderID: "vsphere://42010000-0000-4000-8000-000000000001", GuestID: "ubuntu64Guest", Token: "abcdef.0123456789abcdef",
		ClusterID: "abc",
	})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// The files also pin the node's own address, so that a kubelet never picks the virtual one.
func TestConfigurations(t *testing.T) {
	for _, minor := range []int{31, 35} {
		cluster := clusterAt(t, minor)
		golden.Check(t, fmt.Sprintf("init-1.%d.yaml", minor), render(t, Init, cluster, "cp"))
		golden.Check(t, fmt.Sprintf("join-control-plane-1.%d.yaml", minor), render(t, Join, cluster, "cp"))
		golden.Check(t, fmt.Sprintf("join-worker-1.%d.yaml", minor), render(t, Join, cluster, "general"))
	}
}

// In an upgrade, a new kubelet that went through the endpoint could reach an API server older than itself.
func TestEverySupportedMinorRendersAndKeepsKubeletsLocal(t *testing.T) {
	for minor := spec.OldestMinor; minor <= spec.NewestMinor; minor++ {
		cluster := clusterAt(t, minor)
		own, shared := parseInit(t, cluster)
		var join joinConfiguration
		if err := yaml.UnmarshalStrict(render(t, Join, cluster, "cp"), &join); err != nil {
			t.Fatalf("1.%d: %v", minor, err)
		}
		if want := fmt.Sprintf("v1.%d.2", minor); shared.KubernetesVersion != want || join.ControlPlane == nil ||
			join.ControlPlane.LocalAPIEndpoint != own.LocalAPIEndpoint {
			t.Errorf("%s: got %+v and %+v", want, shared, join)
		}
		if gate := shared.FeatureGates["ControlPlaneKubeletLocalMode"]; gate != (minor < 33) {
			t.Errorf("1.%d: the gate is %t, and it is needed just before 1.33", minor, gate)
		}
	}
}

func TestAnExternalPortIsNotTheAPIServersOwn(t *testing.T) {
	cluster := spectest.Cluster(t, func(c *spec.Cluster) {
		c.Endpoint = spec.Endpoint{Type: spec.EndpointExternal, Host: "api.example.test", Port: 443}
	})
	config := string(render(t, Init, cluster, "cp"))
	for _, line := range []string{"controlPlaneEndpoint: api.example.test:443\n", "bindPort: 6443\n"} {
		if !strings.Contains(config, line) {
			t.Errorf("no %q in\n%s", line, config)
		}
	}
}

func TestASchedulableControlPlaneStatesThatItHasNoTaints(t *testing.T) {
	cluster := spectest.Cluster(t, func(c *spec.Cluster) { c.ControlPlane.Schedulable = true })
	if config := string(render(t, Init, cluster, "cp")); !strings.Contains(config, "taints: []\n") {
		t.Errorf("kubeadm would add its default taint to\n%s", config)
	}
}

func TestEncryption(t *testing.T) {
	config, err := Encryption(bytes.Repeat([]byte{7}, 32))
	if err != nil {
		t.Fatal(err)
	}
	golden.Check(t, "encryption.yaml", config)
}
