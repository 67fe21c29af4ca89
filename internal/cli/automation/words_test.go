package automation

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// components have no steps.
var components = []string{wire.ClusterType, wire.WorkerPoolType, wire.FoundationType}

func TestEveryResourceTypeHasWords(t *testing.T) {
	files, err := filepath.Glob("../../provider/wire/*.go")
	must.Succeed(t, err)
	count := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		must.Succeed(t, err)
		for _, match := range regexp.MustCompile(`Type += Package \+ "(:index:(\w+))"`).FindAllStringSubmatch(string(source), -1) {
			kind := wire.Package + match[1]
			if slices.Contains(components, kind) {
				continue
			}
			count++
			inputs := map[string]any{"name": "shop-cp-0-g1", "pool": "cp"}
			subject, _ := describe(resource.NewURN("a", "b", "", tokens.Type(kind), "logical"), inputs, "shop")
			if strings.Contains(subject, match[2]) || strings.Contains(subject, "logical") {
				t.Errorf("%s is called %q; add it to wordings", kind, subject)
			}
		}
	}
	if count < len(wire.FormerTypes) {
		t.Errorf("only %d types were found", count)
	}
}

// replay gives a recorder a step for each resource of a release's state.
func replay(t *testing.T, op apitype.OpType) (*recorder, []Event) {
	var got []Event
	r := newRecorder(func(event Event) { got = append(got, event) })
	for _, stored := range released(t, "../../../tests/testdata/releases/1/official/state.json") {
		step := apitype.StepEventMetadata{Op: op, URN: string(stored.URN), Type: string(stored.Type), Provider: stored.Provider, Diffs: []string{"round"}}
		step.Old = &apitype.StepEventStateMetadata{Custom: stored.Custom, Parent: string(stored.Parent), Inputs: stored.Inputs}
		if op != apitype.OpDelete {
			step.New = step.Old
		}
		r.begin(step, false)
		r.end(step)
	}
	return r, got
}

func TestNoInternalNameReachesAStepOrProgress(t *testing.T) {
	r, events := replay(t, apitype.OpUpdate)
	internal := regexp.MustCompile(`Anchor|Ledger|Founder|Frontend|Addons|Rule|Identity|MachinePlan|cluster[.-]|planner|lifecycle`)
	var subjects []string
	for _, step := range r.steps {
		subjects = append(subjects, step.Subject)
		if internal.MatchString(step.Subject) || len(step.Keys) > 0 && !step.IsOfAMachine() && isOwnType(step.Type) {
			t.Errorf("got %+v", step)
		}
	}
	if !slices.Contains(subjects, "kube-proxy and CoreDNS in local") || len(events) == 0 {
		t.Errorf("got %q, and %d events", subjects, len(events))
	}
	for _, event := range events {
		if internal.MatchString(event.Subject) || event.Subject == "" {
			t.Errorf("got %+v", event)
		}
	}
}

func TestTheEnginesErrorsLoseOurTypes(t *testing.T) {
	const urn = "urn:pulumi:a::slipway::slipway:index:Cluster$slipway:index:Foundation$slipway:index:ClusterIdentity::cluster"
	for said, want := range map[string]string{
		fmt.Sprintf("resource %q cannot be deleted\nbecause it is protected. To unprotect it, use `pulumi state unprotect`", urn): protectedCluster,
		"slipway:index:ClusterIdentity resource 'cluster' has a problem: name: cannot change":                                     "name: cannot change",
		"cannot diff " + urn + ".": "cannot diff the certificates and kubeconfig of the cluster.",
		"an unhandled error occurred: program failed: \n1 error occurred:\n\t* name: is not set": "name: is not set",
	} {
		r := joining(new([]Event))
		r.diagnose(apitype.DiagnosticEvent{URN: stackURN, Message: said, Severity: "error"})
		if got := r.explain(t.Context(), errors.New("exit status 1")); got.Error() != want {
			t.Errorf("%q: got %q", said, got)
		}
	}
}

func TestAProgramThatDoesNotCompileSaysWhy(t *testing.T) {
	r := joining(new([]Event))
	r.diagnose(apitype.DiagnosticEvent{Message: "./main.go:3:1: undefined: x", Severity: "info#err"})
	r.diagnose(apitype.DiagnosticEvent{Message: "error in compiling Go: exit status 1", Severity: "error"})
	must.Fail(t, r.explain(t.Context(), errors.New("exit status 255")), "undefined: x")
}

func TestAClusterWithoutAForecastIsUnplannedOrRemoved(t *testing.T) {
	record := state.Record{Nodes: map[string]wire.NodeState{"local-cp-0-g1": {}}}
	record.Identity.Name = "local"

	r, _ := replay(t, apitype.OpSame)
	if got := r.clusters.complete(nil, state.Records{record}); len(got) != 1 || !got[0].Unplanned || got[0].Cluster != "local" {
		t.Errorf("got %+v", got)
	}
	if got := r.clusters.complete([]forecast.Forecast{{Cluster: "local"}}, nil); len(got) != 1 || got[0].Unplanned {
		t.Errorf("got %+v", got)
	}
	r, _ = replay(t, apitype.OpDelete)
	if got := r.clusters.complete(nil, state.Records{record}); len(got) != 1 || !got[0].Removed || !slices.Equal(got[0].Retired(), []string{"local-cp-0-g1"}) {
		t.Errorf("got %+v", got)
	}
}

func TestASettingHasItsValuesUnlessItIsASecret(t *testing.T) {
	secret := map[string]any{sig.Key: sig.Secret, "plaintext": `"Blue7"`}
	old := map[string]any{"drain": map[string]any{"timeout": "10m"}, "dns": []any{"a"}, "password": "Red0g", "same": true}
	fresh := map[string]any{"drain": map[string]any{"timeout": "20m"}, "dns": []any{"b"}, "password": secret, "same": true, "surge": 2.0}
	want := []Setting{{Field: "dns"}, {"drain.timeout", "10m", "20m"}, {Field: "password"}, {"surge", "none", "2"}}
	if got := changedSettings("", old, fresh); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestADefaultProviderIsNoChange(t *testing.T) {
	r := newRecorder(func(Event) {})
	const kind = "pulumi:providers:pulumi"
	r.begin(apitype.StepEventMetadata{
		Op: apitype.OpCreate, Type: kind, URN: "urn:pulumi:a::b::" + kind + "::default", New: &apitype.StepEventStateMetadata{Custom: true},
	}, true)
	if len(r.steps) > 0 {
		t.Errorf("got %+v", r.steps)
	}
}
