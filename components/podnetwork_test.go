package components_test

import (
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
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
			chart, _ := cni.For(cluster, cni.Decide(cluster, cni.Past{Absent: true}).Record)
			if !regexp.MustCompile(`^v?\d+\.\d+\.\d+$`).MatchString(chart.Version) {
				t.Errorf("%q is not one exact version", chart.Version)
			}
			e := new(engine).up(t, cluster)
			wantInputs(t, e.some(t, releaseType)[0], map[string]string{
				path: subnet, "version": chart.Version, "chart": chart.Chart.Name, "repositoryOpts.repo": chart.Repository,
				"name": chart.Name, "namespace": chart.Namespace,
			})
		})
	}
}

func TestNoPodNetworkMeansNoRelease(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) { c.CNI.Type = components.CNINone }))
	if len(e.ofType(releaseType)) > 0 || e.some(t, wire.ClusterInitType)[0].Inputs.HasValue("release") {
		t.Error("there is a release")
	}
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), wire.ClusterInitType, "c.cp")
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

func TestAClusterWithNoRecordDeclaresWhatItAlwaysDid(t *testing.T) {
	e := (&engine{charts: &wire.ChartPlan{}}).up(t, spectest.Cluster(t))
	wantInputs(t, e.some(t, releaseType)[0], map[string]string{"version": "1.19.7", "resetValues": "false"})
	if values := inputAt(t, e.some(t, releaseType)[0], "values").ObjectValue(); len(values) != 1 || !values.HasValue("ipam") {
		t.Errorf("got the values %v", values)
	}
	e.wantNames(t, wire.RolloutType)
}

func TestTheReleaseFollowsTheLedger(t *testing.T) {
	charts := wire.ChartPlan{PodNetwork: &cni.Record{Type: components.CNICilium, Version: "1.20.2", Port: 9000}, Reset: []string{"addons.shop.chart"}}
	e := (&engine{charts: &charts}).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.Addons = map[string]components.Addon{"shop": {Chart: &components.Chart{Name: "./shop"}}}
	}))
	wantInputs(t, e.named(t, releaseType, "c.cp-cni"), map[string]string{"version": "1.20.2", "values.tunnelPort": "9000", "resetValues": "false"})
	wantInputs(t, e.named(t, releaseType, "c.shop"), map[string]string{"resetValues": "true"})
}

func TestNoNodeComesOrGoesWhileThePodNetworkChanges(t *testing.T) {
	e := change(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.CPUs, p.MaxSurge, p.MaxUnavailable = 8, new(0), new(1) }))
	rollout := e.named(t, wire.RolloutType, "c.cp-cni")
	wantInputs(t, rollout, map[string]string{"revision": "7", "release.name": "cilium"})
	e.wantWaits(t, rollout, releaseType, "c.cp-cni")
	e.wantWaits(t, rollout, wire.NodeType)
	for _, r := range append(e.some(t, wire.NodeType), e.named(t, wire.MachineType, "c.general-0")) {
		e.wantWaits(t, r, wire.RolloutType, rollout.Name)
	}
}

func TestAnExcludedReleaseIsTheOneMeant(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.Addons = map[string]components.Addon{"cni": {Chart: &components.Chart{Name: "./a"}}, "istio-cni": {Chart: &components.Chart{Name: "./b"}}}
	}))
	// As Pulumi reads them.
	wildcards := strings.NewReplacer(`\*\*`, ".*", `\*`, "[^:]*")
	for field, want := range map[string]string{"cni.cilium": "c.cp-cni", forecast.AddonChart("cni"): "c.cni", forecast.AddonChart("istio-cni"): "c.istio-cni"} {
		pattern := regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(forecast.ReleasePattern(field))) + "$")
		for _, r := range e.declared {
			if pattern.MatchString(urnOf(r)) != (r.TypeToken == releaseType && r.Name == want) {
				t.Errorf("the pattern for %s is wrong about %s", field, urnOf(r))
			}
		}
	}
}
