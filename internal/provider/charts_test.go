package provider_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/addons/helm/helmtest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// chartWorld is a cluster with no machines on an external control plane, whose API has only Helm's records.
type chartWorld struct {
	*world
	config     wire.Config
	charts     wire.Charts
	repository *httptest.Server
	// releases has each one's chart, by name, and superseded that of its revision before.
	releases, superseded sync.Map
	// running names a release whose DaemonSet exists.
	running string
	state   wire.MachinePlanState
	// edit amends the plan's inputs, and an API that is broken shows no Secret.
	edit   func(*wire.MachinePlanInputs)
	broken bool
}

func newChartWorld(t *testing.T) *chartWorld {
	w := &chartWorld{world: newWorld(t), repository: httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))}
	t.Cleanup(w.repository.Close)
	api := httptest.NewTLSServer(http.HandlerFunc(w.serve))
	t.Cleanup(api.Close)
	theirs := pki.Identity{Kubernetes: pki.Pair{Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))}}
	kubeconfig, err := theirs.Kubeconfig("theirs", api.URL, pki.Pair{})
	must.Succeed(t, err)
	w.cluster = spectest.Cluster(t, spectest.Pool("general", func(p *spec.WorkerPool) { p.Replicas = new(0) }), func(c *spec.Cluster) {
		c.Endpoint, c.ControlPlane = spec.Endpoint{}, spec.ControlPlane{External: &spec.External{Stack: "theirs"}}
	})
	w.config = wire.Config{VCenter: wire.VCenter(w.Settings), External: &wire.External{Kubeconfig: string(kubeconfig)}}
	w.charts = wire.Charts{
		CNI:    spec.CNI{Type: spec.CNICilium, Cilium: &spec.Preset{Repository: w.repository.URL}},
		Addons: map[string]spec.Chart{"shop": {Name: "shop", Namespace: "shop", Repository: w.repository.URL, Values: spec.Values{"size": 2}}},
	}
	return w
}

func (w *chartWorld) serve(answer http.ResponseWriter, request *http.Request) {
	if w.broken && strings.HasSuffix(request.URL.Path, "/secrets") {
		http.Error(answer, "etcd is busy", http.StatusInternalServerError)
		return
	}
	answer.Header().Set("Content-Type", "application/json")
	body := map[string]any{"gitVersion": w.cluster.KubernetesVersion.String()}
	_, name, _ := strings.Cut(request.URL.Query().Get("labelSelector"), "name=")
	releases, revision := &w.releases, 2
	if strings.Contains(request.URL.RawQuery, "superseded") {
		releases, revision = &w.superseded, 1
	}
	if chart, ok := releases.Load(name); ok && request.URL.Path == "/api/v1/namespaces/"+chart.(spec.Chart).Namespace+"/secrets" {
		record, err := helmtest.Record(revision, chart.(spec.Chart))
		must.Succeed(w.t, err)
		body["items"] = []corev1.Secret{{Data: map[string][]byte{"release": record}}}
	}
	if w.running != "" && strings.HasSuffix(request.URL.Path, "/daemonsets") {
		body["items"] = []appsv1.DaemonSet{{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"meta.helm.sh/release-name": w.running}}}}
	}
	must.Succeed(w.t, json.NewEncoder(answer).Encode(body))
}

func (w *chartWorld) inputs() property.Map {
	charts, err := json.Marshal(w.charts)
	must.Succeed(w.t, err)
	in := wire.MachinePlanInputs{Cluster: w.cluster, Identity: w.identity, Charts: string(charts)}
	if w.edit != nil {
		w.edit(&in)
	}
	return properties(w.t, in)
}

// install gives the cluster the releases that follow from the state.
func (w *chartWorld) install() {
	cluster := w.cluster
	cluster.CNI = w.charts.CNI
	network, _ := cni.For(cluster, w.state.Plan.PodNetwork)
	w.releases.Store(network.Name, network.Chart)
	w.releases.Store("shop", w.charts.Addons["shop"])
}

func (w *chartWorld) create(inputs property.Map) error {
	created, err := w.start(w.config, true).Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: inputs})
	w.state = typed[wire.MachinePlanState](w.t, created.Properties)
	return err
}

// builtWithNoRecord leaves the state and the releases of the first release of Slipway.
func (w *chartWorld) builtWithNoRecord() *chartWorld {
	must.Succeed(w.t, w.create(w.inputs().Delete("charts")))
	w.install()
	return w
}

func (w *chartWorld) diff(program bool) (p.DiffResponse, error) {
	request := p.DiffRequest{Urn: urn(wire.MachinePlanType), Inputs: following(w.t, w.state, w.inputs()), State: properties(w.t, w.state)}
	return w.start(w.config, program).Diff(w.ctx, request)
}

func (w *chartWorld) wantNoChange() {
	w.t.Helper()
	diff, err := w.diff(true)
	must.Succeed(w.t, err)
	wantDiff(w.t, diff, nil)
}

func (w *chartWorld) up() {
	w.t.Helper()
	diff, err := w.diff(true)
	must.Succeed(w.t, err)
	wantDiff(w.t, diff, map[string]p.DiffKind{"cluster": p.Update})
	instance := w.start(w.config, true)
	checked, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(wire.MachinePlanType), Inputs: following(w.t, w.state, w.inputs())})
	must.Succeed(w.t, err)
	updated, err := instance.Update(w.ctx, p.UpdateRequest{Urn: urn(wire.MachinePlanType), Inputs: checked.Inputs, State: properties(w.t, w.state)})
	must.Succeed(w.t, err)
	w.state = typed[wire.MachinePlanState](w.t, updated.Properties)
	w.install()
	w.wantNoChange()
}

func TestTheFirstPreviewKnowsThePodNetworksVersionAndPort(t *testing.T) {
	w := newChartWorld(t)
	w.config.External, w.cluster, w.identity = nil, spectest.Cluster(t), ""
	must.Succeed(t, w.create(w.inputs()))
	if record := w.state.Plan.PodNetwork; !record.IsAwaited() || record.Port != cni.Port || record.Version == "" {
		t.Errorf("got %+v", record)
	}
	w.repository.Close()
	must.Fail(t, w.create(w.inputs()), "cni.cilium: cannot be installed", "addons.shop.chart: cannot be installed", "is away")
}

func TestAClusterWithNoRecordGetsOneWithItsFirstChange(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	w.wantNoChange()

	preset := w.charts.CNI.Cilium
	preset.Version, preset.Values = "1.21.0", spec.Values{"tunnelPort": 9000}
	_, err := w.diff(true)
	must.Fail(t, err, "from 1.19.7 to 1.21.0", "from UDP port 8472 to 9000")
	_, err = w.diff(false)
	must.Succeed(t, err)

	preset.Version, preset.Values = "1.20.2", nil
	w.up()
	preset.Version = ""
	w.wantNoChange()
	if record := w.state.Plan.PodNetwork; !record.IsAwaited() || record.Port != 0 || record.Version != "1.20.2" {
		t.Errorf("got %+v", record)
	}
}

func TestAChartThatLosesAllItsValuesIsResetFromThenOn(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	shop := w.charts.Addons["shop"]
	shop.Values = nil
	w.charts.Addons["shop"] = shop
	w.up()
	if !slices.Equal(w.state.Plan.Reset, []string{"addons.shop.chart"}) || w.state.Plan.PodNetwork != nil {
		t.Errorf("got %+v", w.state.Plan.ChartPlan)
	}
}

func TestARepositoryThatIsAwayStopsOnlyWhatNeedsIt(t *testing.T) {
	w, file := newChartWorld(t).builtWithNoRecord(), filepath.Join(t.TempDir(), "forecast.json")
	t.Setenv(forecast.OutputVariable, file)
	w.repository.Close()
	w.wantNoChange()
	foreseen, err := forecast.ReadAll(file)
	must.Succeed(t, err)
	if len(foreseen) != 1 || !slices.Equal(foreseen[0].UnchangedCharts, []string{"cni.cilium", "addons.shop.chart"}) || !foreseen[0].SkipsCharts {
		t.Errorf("got %+v", foreseen)
	}

	shop := w.charts.Addons["shop"]
	shop.Values = spec.Values{"size": 3}
	w.charts.Addons["shop"] = shop
	_, err = w.diff(true)
	must.Fail(t, err, "addons.shop.chart: has another version or other values", "is away")
	if err != nil && strings.Contains(err.Error(), "cilium") {
		t.Errorf("got %v", err)
	}
}

func TestAClusterDoesNotShrinkWhileAnAddonsRepositoryIsAway(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	w.addMachine("prod-general-0-g1", machine.Joined)
	w.repository.Close()
	_, err := w.diff(true)
	must.Fail(t, err, "addons.shop.chart: is needed in an update that makes the cluster smaller")
	if err != nil && strings.Contains(err.Error(), "cilium") {
		t.Errorf("got %v", err)
	}
}

func TestALivePodNetworkWithoutADeployedRevisionIsNotTakenForANewOne(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	deployed, _ := w.releases.LoadAndDelete("cilium")
	w.superseded.Store("cilium", deployed)
	w.wantNoChange()

	w.superseded.Clear()
	w.running = "cilium"
	w.wantNoChange()
}

func TestAReleaseThatWasChangedByHandIsLeftAlone(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	for _, name := range []string{"cilium", "shop"} {
		stored, _ := w.releases.Load(name)
		w.superseded.Store(name, stored)
		changed := stored.(spec.Chart)
		changed.Values = spec.Values{"encryption": true}
		w.releases.Store(name, changed)
	}
	w.wantNoChange()
}
