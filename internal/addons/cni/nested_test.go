package cni

import (
	"reflect"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

// A Go program writes its inner maps with the exported type, which JSON never yields.
func TestNestedValuesFromGoAreMergedToo(t *testing.T) {
	merged := func(ipam spec.Values) spec.Values {
		cluster := spectest.Cluster(t)
		cluster.CNI.Cilium = &spec.Preset{Values: ipam}
		release, _ := forNew(cluster)
		return release.Values
	}
	got, want := merged(spec.Values{"ipam": spec.Values{"mode": "cluster-pool"}}), merged(values{"ipam": values{"mode": "cluster-pool"}})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
