package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakRepairCommand repairs a cluster from its state alone, beside an edit that has not been applied.
func TestSoakRepairCommand(t *testing.T) {
	s := harness.SoakStack(t, "mend", 1, 1)
	cli, chart := harness.BuiltCLI(t, s), filepath.Join(t.TempDir(), "greeting")
	must.Succeed(t, os.CopyFS(chart, os.DirFS(filepath.Join(harness.Root, "tests/testdata/greeting"))))
	s.Addons = map[string]spec.Addon{"shop": {Chart: &spec.Chart{Name: chart, Values: spec.Values{"text": "hello"}}}}
	worker := func(t *testing.T) string { return strings.Join(harness.InPool(harness.VMNames(t), "general"), " ") }
	announced := func(t *testing.T) string {
		all, err := s.Client(t).CoreV1().ConfigMaps(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
		must.Succeed(t, err)
		for _, configMap := range all.Items {
			if strings.HasPrefix(configMap.Name, "slipway-applied-") {
				return configMap.Data["digest"]
			}
		}
		t.Fatal("the update has left no digest in the cluster")
		return ""
	}

	harness.Setup(t, "create", func(t *testing.T) { s.Up(t) })
	harness.Step(t, "nothing is broken, whatever the stack file holds", func(t *testing.T) {
		s.KeepFile = true
		defer func() { s.KeepFile = false }()
		must.Succeed(t, os.WriteFile(s.File, []byte("config: [\n"), 0o600))
		cli.Shows(t, 0, "repair --yes", "nothing changes", "Nothing is broken in mend")
	})
	harness.Step(t, "a deleted worker is rebuilt without the chart, and an edit stays pending", func(t *testing.T) {
		revert := s.RememberSettings(t)
		defer revert()
		s.EditPool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		lost, digest := worker(t), announced(t)
		others := slices.DeleteFunc(harness.VMs(t), func(vm harness.VM) bool { return vm.Name == lost })
		harness.Lab(t, "vm", "delete", lost)

		must.Succeed(t, os.Rename(chart, chart+".away"))
		cli.Shows(t, 0, "repair --yes", "The repair of mend is done")
		must.Succeed(t, os.Rename(chart+".away", chart))
		harness.MustBeUntouched(t, others)
		must.Succeed(t, harness.CheckReady(t.Context(), s.Client(t), 2))
		if announced(t) == digest {
			t.Error("the digest in the cluster is still that of the first update")
		}
		cli.Shows(t, 2, "plan --detailed-exitcode", worker(t)+" ->", "workerPools.general.cpus changed from 2 to 3")

		revert()
		s.Pulumi(t, "preview", "--diff", "--expect-no-changes")
	})
	harness.Step(t, "a failed roll is not carried on", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.PreKubeadmCommands = []spec.Text{"exit 7"} })
		s.MustFail(t, harness.UpArgs(), "ended with status 7")
		before := harness.VMs(t)
		cli.Shows(t, 1, "repair --yes", "the last update has not finished", "slipway up")
		harness.MustBeUntouched(t, before)
		if after := harness.VMNames(t); len(after) != len(before) {
			t.Errorf("the refused repair has left the VMs %v", after)
		}
	})
}
