package bench

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

var figures = flag.String("figures", "", "run the benchmarks, and add their figures to this `file`")

func benchmark(t *testing.T) {
	t.Helper()
	if *figures == "" {
		t.Skip("runs in `make bench`")
	}
}

func figure(t *testing.T, name string, value float64) {
	t.Helper()
	t.Logf("%s %.2f", name, value)
	file, err := os.OpenFile(*figures, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	must.Succeed(t, err)
	_, err = fmt.Fprintf(file, "%s %.2f\n", name, value)
	must.Succeed(t, errors.Join(err, file.Close()))
}

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// medians runs each once to warm it, and then all three times in turn.
func medians(works ...func()) (results []float64) {
	times := make([][]float64, len(works))
	for range 4 {
		for i, work := range works {
			times[i] = append(times[i], seconds(work))
		}
	}
	for _, all := range times {
		results = append(results, slices.Sorted(slices.Values(all[1:]))[1])
	}
	return results
}

// baseline is a program of testdata as a project and a module of its own, with a stack of the same name.
type baseline struct{ name, dir string }

func newBaseline(t *testing.T, name string) baseline {
	t.Helper()
	b := baseline{name, t.TempDir()}
	must.Succeed(t, os.CopyFS(b.dir, os.DirFS(harness.Testdata(name))))
	must.Succeed(t, os.WriteFile(filepath.Join(b.dir, "Pulumi.yaml"), []byte("{runtime: go, name: "+name+"}\n"), 0o600))
	// The lab has no module proxy, so the checkout's versions are trimmed. What is missing serves only others' tests.
	harness.Run(t, "sh", "-ec", `cp go.mod go.sum "$0"; cd "$0"; go mod edit -module example.test/baseline; go mod tidy -e`, b.dir)
	b.pulumi(t, "stack", "init")
	t.Cleanup(func() { b.pulumi(t, "stack", "rm", "--yes", "--force") })
	return b
}

func (b baseline) pulumi(t *testing.T, args ...string) {
	t.Helper()
	harness.Run(t, "pulumi", append(args, "--cwd", b.dir, "--stack", b.name, "--non-interactive")...)
}

func TestBenchValidate(t *testing.T) {
	benchmark(t)
	figure(t, "validate_ms", 1000*medians(func() { harness.Run(t, "slipway", "validate", "stacks/Pulumi.prod.yaml") })[0])
}

func TestBenchPreview(t *testing.T) {
	benchmark(t)
	s, empty := harness.LocalStack(t), newBaseline(t, "empty")
	s.Up(t)
	empty.pulumi(t, "up", "--yes")
	times := medians(func() { s.Pulumi(t, "preview", "--expect-no-changes") }, func() { empty.pulumi(t, "preview", "--expect-no-changes") })
	figure(t, "noop_s", times[0])
	figure(t, "noop_empty_s", times[1])
	figure(t, "noop_vs_empty", times[0]/times[1])
	s.Destroy(t)
}

func TestBenchCreate(t *testing.T) {
	benchmark(t)
	harness.Lab(t, "vcenter", "clone-delay", "60s")
	t.Cleanup(func() { harness.Lab(t, "vcenter", "clone-delay", "0s") })
	var ours, floor, serial float64
	harness.Setup(t, "slipway", func(t *testing.T) {
		s := harness.NewStack(t, "create", 3, 3)
		// Nothing that is timed may have to be compiled.
		s.Pulumi(t, "preview")
		ours = seconds(func() { t.Log(s.Pulumi(t, "up", "--yes")) })
		figure(t, "create_s", ours)
		s.MustBeWhole(t)
		s.Destroy(t)
	})
	scripted := func(name string, schedule func(*script) error) (took float64) {
		t.Run(name, func(t *testing.T) {
			s := harness.LocalStack(t)
			s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(3) })
			bare := newScript(t, s.Cluster)
			took = seconds(func() { must.Succeed(t, errors.Join(schedule(bare), bare.awaitReady())) })
			figure(t, "create_"+name+"_s", took)
			figure(t, "create_vs_"+name, ours/took)
		})
		return took
	}
	floor, serial = scripted("floor", (*script).allAtOnce), scripted("serial", (*script).oneByOne)
	if floor > serial && serial > 0 {
		t.Errorf("the floor took %.0f s, which is more than the serial schedule's %.0f s", floor, serial)
	}
}
