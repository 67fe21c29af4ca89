package spec

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// adviceCase is a patch with one mistake, and the problem that it must cause.
type adviceCase struct{ patch, field, message, remedy string }

func expectAdvice(t *testing.T, cases []adviceCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.field+" "+tc.message, func(t *testing.T) {
			_, err := Load(with(t, tc.patch))
			expect(t, problemsIn(t, err), Problem{tc.field, tc.message, tc.remedy})
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("a secret is shown: %v", err)
			}
		})
	}
}

func expectWarning(t *testing.T, patch, want string) {
	t.Helper()
	if got := mustLoad(t, patch).Warnings(); want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
		t.Errorf("%s: got %q, want %q", patch, got, want)
	}
}

func serverArgs(args string) string { return "controlPlane: {apiServer: {args: {" + args + "}}}" }

const serverField = "controlPlane.apiServer.args."

func TestAKeyWithNoValueDoesNotAskForADefaultThatLoses(t *testing.T) {
	for _, blank := range []string{"null", "''", "' '"} {
		expectEach(t, []mistakeCase{
			{"workerPools: {other: {replicas: " + blank + "}}", "workerPools.other.replicas", noValue},
			{"workerPools: {other: " + blank + "}", "workerPools.other", noValue},
			{"controlPlane: {replicas: " + blank + "}", "controlPlane.replicas", noValue},
			{"controlPlane: {audit: " + blank + "}", "controlPlane.audit", noValue},
			{"deletionProtection: " + blank, "deletionProtection", noValue},
			{"cni: {type: " + blank + "}", "cni.type", noValue},
			{"addons: " + blank, "addons", noValue},
			{pool("autoscale: " + blank), general + ".autoscale", noValue},
			{"workerPools: {other: {autoscale: {max: 2, min: " + blank + "}}}", "workerPools.other.autoscale.min", noValue},
			{pool("paused: " + blank), general + ".paused", noValue},
			{"gates: " + blank, "gates", noValue},
			{"gates: {conditions: " + blank + "}", "gates.conditions", noValue},
			{"gates: {settle: " + blank + "}", "gates.settle", noValue},
			{"maintenanceWindow: " + blank, "maintenanceWindow", noValue},
			{"maintenanceWindow: {start: 2am, duration: 1h, days: " + blank + "}", "maintenanceWindow.days", noValue},
			{"remediation: {maxPerHour: 5, notReadyFor: " + blank + "}", "remediation.notReadyFor", noValue},
			{"backups: " + blank, "backups", noValue},
			{backupsWith("every: " + blank), "backups.every", noValue},
			{backupsWith("keep: " + blank), "backups.keep", noValue},
		})
	}
	expectEach(t, []mistakeCase{{"workerPools: ''", "workerPools", noValue}, {serverArgs("profiling: null"), serverField + "profiling", noValue}})
	expectAccepted(t, "placement: {resourcePool: ''}, drain: null, "+pool("labels: null, maxSurge: null"), serverArgs("audit-webhook-config-file: ''"))
	for _, key := range weighty {
		if len(places()[key]) == 0 {
			t.Errorf("no block has the key %s", key)
		}
	}
}

func TestAMisplacedKeyIsPointedHome(t *testing.T) {
	expectAdvice(t, []adviceCase{
		{"etcdImageTag: 3.6.11-0", "etcdImageTag", "not a known key", "move it under controlPlane"},
		{"controlPlane: {args: {v: 2}}", "controlPlane.args", "not a known key", "controlPlane.kubelet or controlPlane.apiServer"},
		{pool("deletionProtection: true"), general + ".deletionProtection", "not a known key", "move it under slipway:cluster"},
		{"endpoint: {lease: 15s}", "endpoint.lease", "not a known key", "move it under endpoint.kube-vip"},
		{pool("labels: {deletionProtection: true}"), general + ".labels.deletionProtection", "indented too far", "level of controlPlane"},
		{"workerPools: null, cni: {cilium: {values: {workerPools: {a: {}}}}}", "cni.cilium.values.workerPools", "indented too far", "level of controlPlane"},
	})
	expectAccepted(t, "cni: {cilium: {values: {workerPools: {a: {}}}}}")
}

func TestARemedyLeadsToAValueThatIsAccepted(t *testing.T) {
	const first, pods = "gates.conditions[0]", "apiVersion: v1, kind: Pod, "
	expectAdvice(t, []adviceCase{
		{"gates: {settle: 0}", "gates.settle", "no unit", "write 0s"},
		{"maintenanceWindow: {start: 22.30, duration: 1h}", "maintenanceWindow.start", "unquoted number", `"23:59"`},
		{"maintenanceWindow: {start: 0200, duration: 1h}", "maintenanceWindow.start", "no colon", `"23:59"`},
		{backupsWith("interval: 6h"), "backups.interval", "not a known key", "did you mean every?"},
		{"workerPools: {a: {autoscale: {maxSize: 3}}}", "workerPools.a.autoscale.maxSize", "not a known key", "did you mean max?"},
		{gateOn(pods + "condition: Ready, selector: {tier: web}"), first + ".selector", "a mapping", "tier=web"},
		{gateOn(pods + "values: [Running], jsonPath: {.status.phase}"), first + ".jsonPath", "a mapping", "without braces"},
		{"remediation: false", "remediation", "must be a mapping", "leave the key out"},
		{pool("autoscale: off"), general + ".autoscale", "must be a mapping", "leave the key out"},
		{pool("maxSurgePercent: 25%"), general + ".maxSurgePercent", "not a whole number", "maxSurge: 25%"},
		{pool("maxSurge: 0.25"), general + ".maxSurge", "not a whole number", "maxSurge: 25%"},
	})
	for _, key := range slices.Concat(countsFromZero, slices.Collect(maps.Keys(ownRemedies))) {
		if len(places()[key]) != 1 {
			t.Errorf("%d blocks have the key %s, and its rule is meant for one", len(places()[key]), key)
		}
	}
}

func TestATimeWithoutAUnitIsOfferedThoseThatFit(t *testing.T) {
	for patch, want := range map[string]string{
		"endpoint: {kube-vip: {lease: 15}}":  "write 15s",
		"endpoint: {kube-vip: {lease: 600}}": "write a time from 3s to 1m",
		"bootstrap: {timeout: '30'}":         "write 30s or 30m",
	} {
		_, err := Load(with(t, patch))
		if got := problemsIn(t, err); len(got) != 1 || got[0].Remedy != want {
			t.Errorf("%s: got %v, want %q", patch, got, want)
		}
	}
}
