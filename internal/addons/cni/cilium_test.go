package cni

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

func TestCiliumsOperatorCanBeReplacedWhereOnlyOneNodeMayTakeIt(t *testing.T) {
	for controlPlanes, want := range map[int]any{1: "100%", 3: nil} {
		release, _ := forNew(spectest.Cluster(t, func(c *spec.Cluster) { c.CNI, c.ControlPlane.Replicas = spec.CNI{}, &controlPlanes }))
		if got := at(values(release.Values), "operator", "updateStrategy", "rollingUpdate", "maxUnavailable"); got != want {
			t.Errorf("with %d control planes, maxUnavailable is %v, want %v", controlPlanes, got, want)
		}
	}
}
