package cni

import (
	"net/netip"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
)

// forNew is the release of a cluster that is yet to be built.
func forNew(cluster spec.Cluster) (helm.Release, bool) {
	return For(cluster, Decide(cluster, Past{Absent: true}).Record)
}

func releaseOf(t *testing.T, settings spec.CNI) (helm.Release, bool) {
	t.Helper()
	return forNew(spectest.Cluster(t, func(c *spec.Cluster) { c.CNI, c.PodSubnet = settings, netip.MustParsePrefix("172.20.0.0/16") }))
}

func TestPresetsArePinnedAndHaveThePodSubnet(t *testing.T) {
	for _, preset := range []spec.CNIType{spec.CNICilium, spec.CNICalico, spec.CNIFlannel} {
		release, ok := releaseOf(t, spec.CNI{Type: preset})
		if !ok || release.Name != string(preset) {
			t.Errorf("%s: got the release %q, %t", preset, release.Name, ok)
		}
		chart, err := yaml.Marshal(release.Chart)
		if err != nil {
			t.Fatal(err)
		}
		golden.Check(t, string(preset)+".yaml", chart)
	}
}

func TestValuesAreMergedAsHelmDoes(t *testing.T) {
	operator := values{"clusterPoolIPv4PodCIDRList": []any{"172.20.0.0/16"}}
	otherList := values{"ipam": values{"operator": values{"clusterPoolIPv4PodCIDRList": []any{"172.21.0.0/16"}}}}
	tests := map[string]struct{ over, want spec.Values }{
		"maps are merged": {
			values{"debug": true, "ipam": values{"mode": "cluster-pool"}},
			values{"debug": true, "ipam": values{"mode": "cluster-pool", "operator": operator}},
		},
		"a list is replaced":    {otherList, otherList},
		"a null replaces a map": {values{"ipam": nil}, values{"ipam": nil}},
	}
	for name, test := range tests {
		got, _ := releaseOf(t, spec.CNI{Cilium: &spec.Preset{Version: "1.20.0", Values: test.over}})
		for key, want := range test.want {
			if got.Version != "1.20.0" || !reflect.DeepEqual(got.Values[key], want) {
				t.Errorf("%s: got %s with %v, want %v", name, got.Version, got.Values, test.want)
			}
		}
	}
}

func TestAnotherChartIsTakenAsItIs(t *testing.T) {
	chart := spec.Chart{Name: "./charts/net", Namespace: "net", Values: values{"mtu": "1400"}}
	if got, ok := releaseOf(t, spec.CNI{Type: spec.CNIChart, Chart: &chart}); !ok ||
		!reflect.DeepEqual(got, helm.Release{Name: "cni", Chart: chart}) {
		t.Errorf("got %+v, %t", got, ok)
	}
}

func TestNoneInstallsNothing(t *testing.T) {
	if got, ok := releaseOf(t, spec.CNI{Type: spec.CNINone}); ok {
		t.Errorf("got %+v", got)
	}
}
