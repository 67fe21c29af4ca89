package e2e

import (
	"bufio"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakRemove takes out low slots, which a plain scale-in would keep.
func TestSoakRemove(t *testing.T) {
	harness.OnlyInSoak(t)
	s := harness.LightStack(t, 4)
	s.Up(t)
	cli, names := harness.BuiltCLI(t, s), harness.VMNames(t)
	controlPlane, workers := harness.InPool(names, spec.ControlPlanePool)[0], harness.InPool(names, "general")
	readFile := func(t *testing.T) string {
		content, err := os.ReadFile(s.File)
		must.Succeed(t, err)
		return string(content)
	}
	s.KeepFile = true
	original := "# Sized for the sale.\n" + readFile(t) + " # Ask before you change it.\n"
	must.Succeed(t, os.WriteFile(s.File, []byte(original), 0o600))
	wantLeft := func(t *testing.T, replicas string, left ...string) {
		t.Helper()
		if got := readFile(t); got != strings.Replace(original, `"replicas":4`, `"replicas":`+replicas, 1) {
			t.Errorf("the file should have %s replicas, and be as it was otherwise:\n%s", replicas, got)
		}
		harness.MustEqual(t, "VMs", harness.VMNames(t), append([]string{controlPlane}, left...))
		var nodes []string
		for _, node := range harness.ListNodes(t, s.Client(t)) {
			nodes = append(nodes, node.Name)
		}
		harness.MustEqual(t, "nodes", nodes, harness.VMNames(t))
	}

	harness.Step(t, "a refusal changes nothing", func(t *testing.T) {
		cli.Exits(t, 1, "remove --yes "+controlPlane, "is a control plane")
		cli.Exits(t, 1, "remove --yes --max-replacements 0 "+workers[0], "nothing was changed")
		wantLeft(t, "4", workers...)
	})
	removed := harness.Step(t, "the named node goes, and the file says so", func(t *testing.T) {
		cli.Exits(t, 0, "remove --yes "+workers[1], "replicas from 4 to 3", "Commit ")
		wantLeft(t, "3", workers[0], workers[2], workers[3])
		cli.Exits(t, 1, "remove --yes "+workers[1], "has no machine")
		cli.Exits(t, 0, "plan --detailed-exitcode")
	})
	harness.Step(t, "a plain update finishes a removal that was interrupted", func(t *testing.T) {
		cmd := cli.Command(t, "remove", "--yes", workers[0])
		stderr, err := cmd.StderrPipe()
		must.Succeed(t, errors.Join(err, cmd.Start()))
		before, ended := readFile(t), make(chan struct{})
		var out strings.Builder
		go func() {
			defer close(ended)
			for lines := bufio.NewScanner(stderr); lines.Scan(); {
				out.WriteString(lines.Text() + "\n")
			}
		}()
		// The update has yet to begin then.
		for readFile(t) == before {
			select {
			case <-ended:
				t.Fatalf("it ended with %v, and left the file alone:\n%s", cmd.Wait(), &out)
			case <-time.After(10 * time.Millisecond):
			}
		}
		must.Succeed(t, cmd.Process.Signal(os.Interrupt))
		<-ended
		t.Logf("interrupted, it ended with %v:\n%s", cmd.Wait(), &out)
		harness.MustEqual(t, "workers", harness.InPool(harness.VMNames(t), "general"), []string{workers[0], workers[2], workers[3]})

		s.Up(t)
		wantLeft(t, "2", workers[2], workers[3])
	}, removed)
}
