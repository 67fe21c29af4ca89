package components_test

import (
	"net/netip"
	"regexp"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/cni"
	"github.com/slipway/slipway/internal/spec/spectest"
	"github.com/slipway/slipway/internal/wire"
)

func TestEachPresetIsPinnedAndGetsThePodSubnet(t *testing.T) {
	const subnet = "172.20.0.0/16"
	for preset, path := range map[components.CNIType]string{
		components.CNICilium:  "values.ipam.operator.clusterPoolIPv4PodCIDRList[0]",
		components.CNICalico:  "values.installation.calicoNetwork.ipPools[0].cidr",
		components.CNIFlannel: "values.podCidr",
	} {
		t.Run(string(preset), func(t *testing.T) {
			cluster := spectest.Cluster(t, func(c *components.Spec) { c.CNI.Type, c.PodSubnet = preset, netip.MustParsePrefix(subnet) })
			chart, _ := cni.For(cluster)
			if !regexp.MustCompile(`^v?\d+\.\d+\.\d+$`).MatchString(chart.Version) {
				t.Errorf("%q is not one exact version", chart.Version)
			}
			e := new(engine).up(t, cluster)
			wantInputs(t, e.some(t, releaseType)[0], map[string]string{
				path: subnet, "version": chart.Version, "chart": chart.Chart.Name, "repositoryOpts.repo": chart.Repository,
				"name": chart.Name, "namespace": chart.Namespace,
			})
			// The founder clears an installation that was interrupted.
			wantInputs(t, e.some(t, wire.FounderType)[0], map[string]string{"release.name": chart.Name, "release.namespace": chart.Namespace})
		})
	}
}

func TestNoPodNetworkMeansNoRelease(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) { c.CNI.Type = components.CNINone }))
	if len(e.ofType(releaseType)) > 0 || e.some(t, wire.FounderType)[0].Inputs.HasValue("release") {
		t.Error("there is a release")
	}
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), wire.FounderType, "c.cp")
}

func TestALocalChartHasNoRepositoryAndNoVersion(t *testing.T) {
	release := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.CNI = components.CNI{Type: components.CNIChart, Chart: &components.Chart{Name: "./charts/net"}}
	})).some(t, releaseType)[0]
	wantInputs(t, release, map[string]string{"chart": "./charts/net", "namespace": "kube-system"})
	if release.Inputs.HasValue("repositoryOpts") || release.Inputs.HasValue("version") {
		t.Errorf("got %v", release.Inputs)
	}
}
