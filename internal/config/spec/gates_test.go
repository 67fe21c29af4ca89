package spec

import (
	"testing"
	"time"
)

func gateOn(keys string) string { return "gates: {conditions: [{" + keys + "}]}" }

func TestTheGatesDefaults(t *testing.T) {
	plain := mustLoad(t, "").Gates
	if plain.SkipWorkloadCheck || plain.SettleTime() != 0 || plain.Deadline().Std() != 15*time.Minute {
		t.Errorf("got %+v", plain)
	}
	for _, keys := range []string{
		`apiVersion: longhorn.io/v1beta2, kind: Volume, namespace: longhorn-system, jsonPath: .status.robustness, values: [healthy, unknown]`,
		`apiVersion: ceph.rook.io/v1, kind: CephCluster, jsonPath: "{.status.ceph.health}", values: [HEALTH_OK]`,
		`apiVersion: v1, kind: Node, selector: "a=b,c", jsonPath: 'status.conditions[?(@.type=="Ready")].status', values: [True]`,
		`apiVersion: v1, kind: Node, name: a.b, condition: DiskPressure, values: [False]`,
		`apiVersion: apps/v1, kind: Statefulset, jsonPath: status.readyReplicas, values: [3]`,
		`apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, condition: AbleToScale`,
		`apiVersion: serving.knative.dev/v1, kind: Service, condition: Ready`,
	} {
		if settle := mustLoad(t, gateOn(keys)).Gates.SettleTime(); settle.Std() != 90*time.Second {
			t.Errorf("%s: settle is %s", keys, settle)
		}
	}
}

func TestMistakesInGates(t *testing.T) {
	const first, nodes, ready = "gates.conditions[0]", "apiVersion: v1, kind: Node, ", ", condition: Ready"
	expectEach(t, []mistakeCase{
		{"gates: {settle: 2d}", "gates.settle", "out of range"},
		{"gates: {settle: 30}", "gates.settle", "no unit"},
		{"gates: {timeout: 8d}", "gates.timeout", "out of range"},
		{gateOn("kind: Node" + ready), first + ".apiVersion", "is required"},
		{gateOn("apiVersion: longhorn.io, kind: Volume" + ready), first + ".apiVersion", "not an API group and version"},
		{gateOn("apiVersion: ../v1, kind: Volume" + ready), first + ".apiVersion", "not an API group and version"},
		{gateOn("apiVersion: v1" + ready), first + ".kind", "is required"},
		{gateOn("apiVersion: v1, kind: volumes.longhorn.io" + ready), first + ".kind", "not a kind"},
		{gateOn("apiVersion: longhorn.io/v1beta2, kind: volumes" + ready), first + ".kind", "starts with a capital"},
		{gateOn("apiVersion: apps/v1, kind: Deployments" + ready), first + ".kind", "not a kind of apps/v1"},
		{gateOn("apiVersion: v1, kind: CephCluster" + ready), first + ".kind", "not a kind of v1"},
		{gateOn("apiVersion: v1, kind: Deployment" + ready), first + ".apiVersion", "has no kind Deployment"},
		{gateOn("apiVersion: core/v1, kind: Pod" + ready), first + ".apiVersion", "has no kind Pod"},
		{gateOn(nodes + "namespace: My Shop" + ready), first + ".namespace", "not a name"},
		{gateOn(nodes + "name: shop/db" + ready), first + ".name", "not an object's name"},
		{gateOn(nodes + "selector: 'a: b'" + ready), first + ".selector", "not a label selector"},
		{gateOn(nodes + "name: a, selector: a=b" + ready), first + ".selector", "cannot be combined"},
		{gateOn(nodes + "name: a"), first, "does not say what must hold"},
		{gateOn(nodes + "jsonPath: .a, values: [b]" + ready), first, "both"},
		{gateOn(nodes + "condition: Ready=True"), first + ".condition", "not the type"},
		{gateOn(nodes + "values: [healthy]" + ready), first + ".values[0]", "not the status"},
		{gateOn(nodes + "jsonPath: .a"), first + ".values", "is required"},
		{gateOn(nodes + "jsonPath: '{.a', values: [b]"), first + ".jsonPath", "not one JSONPath"},
		{gateOn(nodes + "jsonPath: '{.a}=b', values: [b]"), first + ".jsonPath", "not one JSONPath"},
		{gateOn(nodes + "jsonPath: '.a==b', values: [b]"), first + ".jsonPath", "not one JSONPath"},
		{gateOn(nodes + "jsonPath: '{range .a[*]}', values: [b]"), first + ".jsonPath", "not one JSONPath"},
	})
}

func FuzzGatePath(f *testing.F) {
	for _, seed := range []string{".a.b", "$.a", "{.a[*]}", `a[?(@.b=="c")].b`, "{..b}", "{}", "{.a[0,1]}", "{.a[-3:]}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		finder, err := GateCondition{JSONPath: text}.Path()
		if err != nil {
			return
		}
		if results, _ := finder.FindResults(map[string]any{"a": []any{map[string]any{"b": "c"}, nil}}); len(results) > 1 {
			t.Errorf("%q is %d paths", text, len(results))
		}
	})
}
