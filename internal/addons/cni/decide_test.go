package cni

import (
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

var kinds = []spec.CNIType{spec.CNICilium, spec.CNICalico, spec.CNIFlannel}

// life is a cluster from one update to the next.
type life struct {
	t       *testing.T
	cluster spec.Cluster
	own     *spec.Preset
	past    Past
}

func unborn(t *testing.T, kind spec.CNIType, edits ...func(*spec.Cluster)) *life {
	l := &life{t: t, cluster: spectest.Cluster(t, edits...), own: &spec.Preset{}, past: Past{Absent: true}}
	l.cluster.KubernetesVersion.Minor = 34
	l.cluster.CNI = map[spec.CNIType]spec.CNI{
		spec.CNICilium: {Cilium: l.own}, spec.CNICalico: {Calico: l.own}, spec.CNIFlannel: {Flannel: l.own},
	}[kind]
	l.cluster.CNI.Type = kind
	return l
}

// install does what Pulumi and Helm would.
func (l *life) install(record *Record) spec.Chart {
	release, _ := For(l.cluster, record)
	text, err := yaml.Marshal(release.Values)
	must.Succeed(l.t, err)
	l.past = Past{Record: record, Installed: &helm.Installed{Version: release.Version}}
	must.Succeed(l.t, yaml.Unmarshal(text, &l.past.Installed.Values))
	return release.Chart
}

// up also sees that the next plan is empty, whether or not the cluster answers.
func (l *life) up() spec.Chart {
	l.t.Helper()
	decision := Decide(l.cluster, l.past)
	must.Succeed(l.t, decision.Problems.Err())
	chart := l.install(decision.Record)
	for _, past := range []Past{l.past, {Record: l.past.Record}} {
		if next := Decide(l.cluster, past); !reflect.DeepEqual(next.Record, decision.Record) || len(next.Problems) > 0 {
			l.t.Fatalf("after %+v the next plan has %+v, %v", decision.Record, next.Record, next.Problems)
		}
	}
	return chart
}

func (l *life) refuses(parts ...string) {
	l.t.Helper()
	must.Fail(l.t, Decide(l.cluster, l.past).Problems.Err(), parts...)
}

func (l *life) warnings() string { return strings.Join(Decide(l.cluster, l.past).Warnings, "\n") }

func portValues(kind spec.CNIType, port any) spec.Values {
	return map[spec.CNIType]spec.Values{
		spec.CNICilium:  {"tunnelPort": port},
		spec.CNICalico:  {"defaultFelixConfiguration": values{"enabled": true, "vxlanPort": port}},
		spec.CNIFlannel: {"flannel": values{"backendPort": port}},
	}[kind]
}

func TestANewClusterAvoidsThePortsThatVMwareBreaks(t *testing.T) {
	for _, kind := range kinds {
		l := unborn(t, kind)
		if port := presets[kind].port(l.up().Values); port != 8223 || l.warnings() != "" {
			t.Errorf("%s: got the port %d and %q", kind, port, l.warnings())
		}
	}
}

// The files in testdata/unrecorded are what the first release installed, and never change.
func TestAClusterWithNoRecordKeepsWhatItWasBuiltWith(t *testing.T) {
	read := func(name string, into any) {
		text, err := os.ReadFile("testdata/unrecorded/" + name + ".yaml")
		must.Succeed(t, err)
		must.Succeed(t, yaml.Unmarshal(text, into))
	}
	for _, kind := range kinds {
		var built spec.Chart
		var dual, v6 map[spec.CNIType]spec.Values
		read(string(kind), &built)
		read("dual-stack", &dual)
		read("ipv6", &v6)
		for _, family := range []struct {
			edit   func(*spec.Cluster)
			values spec.Values
		}{
			{func(c *spec.Cluster) { c.PodSubnet = netip.MustParsePrefix("172.20.0.0/16") }, built.Values},
			{spectest.DualStack, dual[kind]}, {spectest.IPv6Only, v6[kind]},
		} {
			l := unborn(t, kind, family.edit)
			// None of these mattered then.
			l.cluster.KubernetesVersion.Minor, l.cluster.Endpoint.Type = 36, spec.EndpointKeepalived
			l.cluster.ControlPlane.Taints = []spec.Taint{{Key: "own", Effect: "NoSchedule"}}
			built.Values = family.values
			l.past = Past{Installed: &helm.Installed{Version: built.Version, Values: built.Values}}
			chart := l.up()
			chart.Values = l.past.Installed.Values
			if !reflect.DeepEqual(chart, built) || l.past.Record != nil {
				t.Errorf("got %+v with the record %+v, want %+v", chart, l.past.Record, built)
			}
			if !strings.Contains(l.warnings(), "NSX") {
				t.Errorf("%s: no warning of its port: %q", kind, l.warnings())
			}
		}
	}
}

func TestAClusterWithNoRecordAndSettingsOfItsOwnIsNoChange(t *testing.T) {
	for _, kind := range kinds {
		for _, own := range []spec.Preset{
			{Version: "3.32.1"}, {Values: portValues(kind, "9000")},
			{Values: values{"extraConfig": values{"tunnel-port": 9000}, "a": nil, "b": []any{}}},
		} {
			l := unborn(t, kind)
			*l.own = own
			if built := l.install(nil); !reflect.DeepEqual(l.up(), built) || l.past.Record != nil {
				t.Errorf("%s with %+v got the record %+v", kind, own, l.past.Record)
			}
		}
	}
}

func TestWhatIsNoLongerStatedStays(t *testing.T) {
	for _, kind := range kinds {
		for _, recorded := range []bool{true, false} {
			l := unborn(t, kind)
			*l.own = spec.Preset{Version: "1.20.2", Values: portValues(kind, 9000)}
			if !recorded {
				l.install(nil)
			}
			l.up()
			before := l.past.Installed
			*l.own = spec.Preset{}
			l.up()
			if !reflect.DeepEqual(l.past.Installed, before) {
				t.Errorf("%s went from %+v to %+v", kind, before, l.past.Installed)
			}
		}
	}
}

func TestAChangedValueRestartsThePodsAndKeepsThePort(t *testing.T) {
	for _, kind := range kinds {
		l := unborn(t, kind)
		built := l.install(nil)
		l.own.Values = values{"debug": true}
		first := l.up()
		if p := presets[kind]; p.port(first.Values) != p.port(built.Values) || first.Version != built.Version ||
			bgpOf(first.Values) != nil || !l.past.Record.IsAwaited() {
			t.Errorf("%s went from %+v to %+v", kind, built, first)
		}
		l.own.Values = values{"debug": false}
		second := l.up().Values
		if kind == spec.CNICilium &&
			(second["rollOutCiliumPods"] != true || at(second, "operator", "rollOutPods") != true ||
				at(second, "envoy", "rollOutPods") != true) ||
			kind == spec.CNIFlannel && reflect.DeepEqual(at(first.Values, "flannel", "tolerations"), at(second, "flannel", "tolerations")) {
			t.Errorf("nothing restarts %s: %v", kind, second)
		}
	}
}

func TestFlannelKeepsTheUsersTolerations(t *testing.T) {
	l, own := unborn(t, spec.CNIFlannel), spec.Values{"operator": "Exists"}
	l.own.Values = values{"flannel": spec.Values{"tolerations": []spec.Values{own}}}
	if got := list(at(l.up().Values, "flannel", "tolerations")); len(got) != 2 || !reflect.DeepEqual(got[0], own) {
		t.Errorf("got %v", got)
	}
}

func TestThePortMovesOnlyIfTheUserAcceptsTheOutage(t *testing.T) {
	for _, kind := range kinds {
		l := unborn(t, kind)
		from := presets[kind].port(l.install(nil).Values)
		l.own.Values = portValues(kind, Port)
		l.refuses("cni."+string(kind)+".values", "to 8223", "changePortFrom")
		l.own.ChangePortFrom = from
		l.up()
		// That leave was for one move.
		for _, port := range []any{9000, "9000", 0, nil} {
			l.own.Values = portValues(kind, port)
			l.refuses("from UDP port 8223")
		}
		l.past.Installed = nil
		l.refuses("from UDP port 8223")
	}
}

func TestAPortOutOfRangeIsRefused(t *testing.T) {
	for _, kind := range kinds {
		l := unborn(t, kind)
		l.own.Values = portValues(kind, 70000)
		l.refuses("cni."+string(kind)+".values", "70000, which is not a port")
	}
}

func TestStepsBetweenVersions(t *testing.T) {
	for _, test := range []struct {
		kind     spec.CNIType
		versions string
		refusal  string
	}{
		{spec.CNICilium, "1.19.7 1.19.11 1.20.6 1.21.0 1.20.2 1.19.7 1.19.1", ""},
		{spec.CNICilium, "1.19.7 1.21.0", "latest patch of 1.20 first"},
		{spec.CNICilium, "1.19.7 ~1.21", "latest patch of 1.20 first"},
		{spec.CNICilium, "1.19.7 2.19.0", "cannot go from"},
		{spec.CNICilium, "1.20.6 1.18.3", "go to 1.19 first"},
		{spec.CNICalico, "v3.31.3 v3.33.0 v3.31.3", ""},
		{spec.CNICalico, "v3.31.3 v3.34.0", "3.33 first"},
		{spec.CNICalico, "v3.31.3 v3.30.1", "stay on 3.31"},
		{spec.CNICalico, "v3.32.0", "lacks its CRDs"},
		{spec.CNIFlannel, "v0.24.0 v0.28.4 v0.25.1", ""},
	} {
		t.Run(test.versions, func(t *testing.T) {
			l, versions := unborn(t, test.kind), strings.Fields(test.versions)
			for i, version := range versions {
				l.own.Version = version
				if i == len(versions)-1 && test.refusal != "" {
					l.refuses("cni."+string(test.kind)+".version", test.refusal)
				} else {
					l.up()
				}
			}
		})
	}
}

func TestAnUpgradeThatHelmNeverMadeDoesNotCount(t *testing.T) {
	l := unborn(t, spec.CNICilium)
	l.up()
	l.own.Version = "1.20.6"
	l.past.Record = Decide(l.cluster, l.past).Record
	l.own.Version = "1.21.0"
	l.refuses("from 1.19.7 to 1.21.0")
	l.own.Version = ""
	if l.up().Version != "1.19.7" {
		t.Errorf("got %+v", l.past.Record)
	}
}

func TestTheVersionFitsKubernetesAtCreationAndThenStays(t *testing.T) {
	for minor, want := range map[int]string{31: "1.19.7", 34: "1.19.7", 35: "1.20.6", 36: "1.20.6", 37: "1.20.6"} {
		l := unborn(t, spec.CNICilium)
		l.cluster.KubernetesVersion.Minor = minor
		if l.up().Version != want || (l.warnings() != "") != (minor > 36) {
			t.Errorf("1.%d: got %+v and %q, want %s", minor, l.past.Record, l.warnings(), want)
		}
	}
	l := unborn(t, spec.CNICilium)
	l.up()
	l.cluster.KubernetesVersion.Minor = 35
	if l.up().Version != "1.19.7" || !strings.Contains(l.warnings(), "not on 1.35; 1.20.6 is") {
		t.Errorf("got %+v and %q", l.past.Record, l.warnings())
	}
}

func TestCalicoRunsBGPOnlyWhereItIsNeeded(t *testing.T) {
	for _, test := range []struct {
		network values
		want    any
	}{
		{values{}, "Disabled"},
		{values{"bgp": "Enabled"}, "Enabled"},
		{values{"ipPools": []any{values{"encapsulation": "VXLANCrossSubnet"}}}, "Disabled"},
		{values{"ipPools": []any{values{"encapsulation": "VXLAN"}, values{"cidr": "10.1.0.0/16"}}}, nil},
	} {
		l := unborn(t, spec.CNICalico)
		l.own.Values = (values{"installation": values{"calicoNetwork": test.network}})
		if bgpOf(l.up().Values) != test.want {
			t.Errorf("%v: got %v", test.network, l.past.Installed.Values)
		}
	}
}

func FuzzMinorOf(f *testing.F) {
	for _, version := range []string{"v3.31.3", "~1.19", "1.20.x", ">=1.19", "1.21.0-pre.4"} {
		f.Add(version)
	}
	f.Fuzz(func(t *testing.T, version string) {
		if parsed, ok := minorOf(version); ok {
			if again, _ := minorOf(parsed.String()); again != parsed {
				t.Errorf("%q gives %s, and that %s", version, parsed, again)
			}
		}
	})
}
