package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/cli/operations"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// internalName is what an operator should never read.
var internalName = regexp.MustCompile(`ClusterIdentity|MachinePlan|ClusterInit|APIEndpoint|APIRelay|Addon[A-Z]|AppliedSettings|UpdateEnd|` +
	`pulumi:providers|urn:pulumi|errors? occurred`)

// ownProgram is a project whose program is tests/testdata/ownprogram.
type ownProgram struct {
	*harness.Stack
	dir string
}

func newOwnProgram(t *testing.T) ownProgram {
	s := harness.SoakStack(t, "own", 1, 0)
	s.ControlPlane.Schedulable, s.WorkerPools, s.KeepFile = true, nil, true
	p := ownProgram{Stack: s, dir: filepath.Dir(s.File)}
	local, err := os.ReadFile(filepath.Join(harness.Root, harness.LocalFile))
	must.Succeed(t, errors.Join(err, os.WriteFile(s.File, harness.SaltLine.Find(local), 0o600)))
	harness.WriteJSON(t, filepath.Join(p.dir, "settings.json"), s.Cluster)
	p.setPoolCPUs(t, 2)
	return p
}

// setPoolCPUs writes the project. It has Slipway's name, which must not make the command run Slipway's program.
func (p ownProgram) setPoolCPUs(t *testing.T, cpus int) {
	source, err := filepath.Abs(harness.Testdata("ownprogram"))
	must.Succeed(t, err)
	harness.WriteJSON(t, filepath.Join(p.dir, "Pulumi.yaml"), map[string]any{
		"name": "slipway", "main": source,
		"runtime": map[string]any{"name": "go", "options": map[string]string{"buildTarget": filepath.Join(p.dir, "program")}},
		"config":  map[string]any{"shop:settings": filepath.Join(p.dir, "settings.json"), "shop:poolCPUs": cpus},
	})
}

// run wants success, and returns standard output and standard error.
func (p ownProgram) run(t *testing.T, args string) (out []byte, progress string) {
	t.Helper()
	start := time.Now()
	out, progress, err := p.TrySlipway(t, strings.Fields(args)...)
	shown := string(out)
	if strings.HasPrefix(args, "backup") {
		shown = ""
	}
	t.Logf("slipway %s, in %s:\n%s%s", args, time.Since(start).Round(time.Second), shown, progress)
	must.Succeed(t, err)
	if name := internalName.FindString(shown + progress); name != "" {
		t.Errorf("slipway %s says %q", args, name)
	}
	return out, progress
}

func (p ownProgram) says(t *testing.T, args string, parts ...string) {
	t.Helper()
	out, progress := p.run(t, args)
	harness.WantSaid(t, string(out)+progress, parts...)
}

func (p ownProgram) refuses(t *testing.T, args, why string) {
	t.Helper()
	if _, complaints, err := p.TrySlipway(t, strings.Fields(args)...); err == nil || !strings.Contains(complaints, why) {
		t.Errorf("slipway %s ended with %v, and should fail with %q:\n%s", args, err, why, complaints)
	}
}

// TestSoakOwnProgram uses the command on a Go program that has a hook, a pool of its own, and its settings in code.
func TestSoakOwnProgram(t *testing.T) {
	p := newOwnProgram(t)
	const controlPlane, firstWorker = "own-cp-0-g1", "own-team-batch-0-g1"

	harness.Step(t, "before the first update", func(t *testing.T) {
		p.refuses(t, "validate", "`slipway plan`")
		p.refuses(t, "doctor", "`slipway plan`")
		out, _ := p.run(t, "plan --json")
		plan := harness.Decode[operations.Plan](t, out)
		if len(plan.Clusters) != 2 || len(plan.Changes) != 2 || plan.Changes[0].Node != controlPlane || plan.Changes[1].Node != firstWorker {
			t.Errorf("the plan is %+v", plan)
		}
	})
	harness.Setup(t, "up", func(t *testing.T) {
		p.says(t, "up --yes", "create ConfigMap default/greeting", "at https://10.20.0.10:6443. For access, run: slipway kubeconfig")
		harness.MustEqual(t, "the VMs", harness.VMNames(t), []string{controlPlane, firstWorker})
		must.Succeed(t, harness.CheckReady(t.Context(), p.Client(t), 2))
		harness.MustHaveConfigMap(t, p.Client(t), "greeting")
	})
	harness.Step(t, "reports", func(t *testing.T) {
		p.says(t, "drift --detailed-exitcode", "nothing changes")
		if out, _ := p.run(t, "status"); strings.Count(string(out), firstWorker) != 1 || !strings.Contains(string(out), "leader") {
			t.Error("the status does not show the worker once, under its pool, and etcd")
		}
		if out, _ := p.run(t, "status --cluster own-team"); strings.Contains(string(out), controlPlane) {
			t.Error("the pool's status has the cluster's node")
		}
		p.says(t, "doctor", "vSphere is ready")
		p.says(t, "bundle bundle.tar.gz", "Wrote bundle.tar.gz")
	})
	harness.Step(t, "access and a backup", func(t *testing.T) {
		p.run(t, "kubeconfig access --user on-call --role view")
		harness.WantSaid(t, string(harness.Run(t, "kubectl", "--kubeconfig", filepath.Join(p.dir, "access"), "auth", "whoami")), "on-call")
		snapshot, _ := p.run(t, "backup -")
		must.Succeed(t, os.WriteFile(filepath.Join(p.dir, "piped.db"), snapshot, 0o600))
		p.says(t, "backup --verify piped.db", "cluster own at revision")
	})
	harness.Step(t, "Slipway's own program leaves the stack alone", func(t *testing.T) {
		cmd := harness.Command(t, "slipway", "plan", "--stack", p.StackName, "--stack-dir", p.dir)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "made by a program of your own") {
			t.Errorf("got %v:\n%s", err, out)
		}
	})
	harness.Step(t, "the pool's node is replaced", func(t *testing.T) {
		p.setPoolCPUs(t, 3)
		p.says(t, "plan", "workerPools.batch.cpus changed from 2 to 3", "In own no machine changes")
		p.setPoolCPUs(t, 2)
		p.says(t, "up --yes --replace "+firstWorker, firstWorker+": draining")
		harness.MustEqual(t, "the VMs", harness.VMNames(t), []string{controlPlane, "own-team-batch-0-g2"})
		p.says(t, "plan --detailed-exitcode", "nothing changes")
	})
	harness.Step(t, "a pool that the program drops counts as removed", func(t *testing.T) {
		p.setPoolCPUs(t, 0)
		defer p.setPoolCPUs(t, 2)
		p.says(t, "plan", "1 to remove", "the program no longer declares own-team")
		p.refuses(t, "up --yes --max-replacements 0", "--max-replacements is 0")
	})
	harness.Step(t, "destroy", func(t *testing.T) {
		out, progress := p.run(t, "destroy --yes")
		if said := string(out) + progress; strings.Contains(said, "other stacks") || strings.Count(said, "The keys of own go") != 1 {
			t.Error("the stack's own pool is taken for another stack's, or the loss of the keys is not said once")
		}
		harness.MustEqual(t, "what is left", append(harness.VMNames(t), harness.DatastoreFiles(t)...), p.FilesBefore)
	})
}
