package spec

import (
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
