package stackfile

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func examplesIn(t *testing.T, page string) (examples []string) {
	t.Helper()
	data, err := os.ReadFile("../../../docs/" + page)
	must.Succeed(t, err)
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
		examples = append(examples, block[1])
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no examples", page)
	}
	return examples
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	examples := append(examplesIn(t, "configuration.md"), examplesIn(t, "nodes.md")...)
	if r := valid(t, examples[0]); len(r.Warnings) > 0 {
		t.Errorf("got %q", r.Warnings)
	}
	// The other examples are worker pools for that stack.
	head, _, _ := strings.Cut(examples[0], "    workerPools:")
	for _, pools := range examples[1:] {
		if r := valid(t, head+"    "+strings.ReplaceAll(pools, "\n", "\n    ")); len(r.Cluster.WorkerPools) == 0 {
			t.Errorf("no pool in %s", pools)
		}
	}
}

// withSettings adds top-level settings to the manual's first stack, in place of its pools.
func withSettings(t *testing.T, settings string) string {
	t.Helper()
	head, _, _ := strings.Cut(examplesIn(t, "configuration.md")[0], "    workerPools:")
	return head + "    " + strings.ReplaceAll(settings, "\n", "\n    ")
}

func TestTheManualsExamplesOfOperationsAreValid(t *testing.T) {
	key, err := age.GenerateX25519Identity()
	must.Succeed(t, err)
	filledIn := strings.NewReplacer("url: …", "url: /srv/backups", "recipients: […]", "recipients: ["+key.Recipient().String()+"]")
	for _, page := range []string{"autoscaling.md", "steering.md", "watch.md", "operations.md"} {
		for _, example := range examplesIn(t, page) {
			// That file is the autoscaler's.
			if !strings.HasPrefix(example, "# cloud.yaml") {
				t.Run(page, func(t *testing.T) { valid(t, withSettings(t, filledIn.Replace(example))) })
			}
		}
	}
}

func TestAStatedZeroIsKept(t *testing.T) {
	stated := valid(t, withSettings(t, `
gates: {settle: 0s, skipWorkloadCheck: false, conditions: [{apiVersion: v1, kind: Node, condition: Ready}]}
workerPools:
  a: {autoscale: {min: 0, max: 4}, paused: false, maxSurge: 0%}
  b: {autoscale: {min: 2, max: 4}, maxUnavailable: 0%}
  c: {maxSurgePercent: 0}
`)).Cluster
	// State and the provider get the settings as JSON.
	data, err := json.Marshal(stated)
	must.Succeed(t, err)
	var stored spec.Cluster
	must.Succeed(t, json.Unmarshal(data, &stored))
	if settle := stored.Gates.SettleTime(); settle != 0 {
		t.Errorf("settle is %s", settle)
	}
	pools := stored.WorkerPools
	if pools["a"].Autoscale.Min != 0 || pools["b"].Autoscale.Min != 2 || pools["a"].Paused {
		t.Errorf("got %s", data)
	}
	for name, want := range map[string][2]int{"a": {0, 1}, "b": {1, 0}, "c": {0, 1}} {
		if surge, unavailable := pools[name].RollLimits(4); [2]int{surge, unavailable} != want {
			t.Errorf("%s: maxSurge is %d and maxUnavailable %d, want %v", name, surge, unavailable, want)
		}
	}
}

func TestTheManualsEnvironmentsAreValid(t *testing.T) {
	var files []string
	for _, example := range examplesIn(t, "environments.md") {
		name, _, _ := strings.Cut(strings.TrimPrefix(example, "# "), "\n")
		files = append(files, name, example)
	}
	inNewDir(t, files...)
	for stack, pools := range map[string]int{"staging": 2, "sandbox": 1} {
		r, err := CheckFile("Pulumi." + stack + ".yaml")
		if err != nil || len(r.Problems)+len(r.Warnings) > 0 || len(r.Cluster.WorkerPools) != pools {
			t.Errorf("%s: got %+v, %v", stack, r, err)
		}
	}
}
