package stackfile

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func examplesIn(t *testing.T, page string) (examples []string) {
	t.Helper()
	data, err := os.ReadFile("../../../docs/" + page)
	must.Succeed(t, err)
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
		examples = append(examples, block[1])
	}
	if len(examples) < 2 {
		t.Fatalf("%s has %d examples", page, len(examples))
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
