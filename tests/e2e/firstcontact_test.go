package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// newcomer runs the command in a directory that starts empty.
type newcomer struct {
	dir     string
	account []string
}

func (n newcomer) slipway(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := harness.Command(t, "slipway", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = n.dir, append(os.Environ(), n.account...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("slipway %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

// TestFirstContact follows the first page of the manual, under an account with just the role that doctor prints.
func TestFirstContact(t *testing.T) {
	s := harness.LocalStack(t)
	answers := []string{
		"init", "--stack", "first", "--cluster", "Rack A", "--datastore", "vsan-1", "--network", "apps-seg", "--folder", "Kube Nodes",
		"--template", s.Image.Template, "--kubernetes-version", s.KubernetesVersion.String(),
		"--subnet", "10.20.0.0/24", "--gateway", "10.20.0.1", "--dns", "10.20.0.2", "--addresses", "10.20.0.20-10.20.0.49", "--endpoint", "10.20.0.10",
		"--control-planes", "1", "--workers", "2",
	}
	if _, err := exec.LookPath("kube-vip"); err != nil {
		answers = append(answers, "--endpoint-type", "keepalived")
	}
	administrator := newcomer{dir: t.TempDir()}
	user := newcomer{t.TempDir(), []string{spec.UserVariable + "=" + harness.LeastUser, spec.PasswordVariable + "=" + harness.LeastPassword}}
	s.StackName, s.File = "first", filepath.Join(user.dir, "Pulumi.first.yaml")
	forget := func(t *testing.T) {
		harness.Run(t, "pulumi", "stack", "rm", s.StackName, "--yes", "--force", "--non-interactive")
	}

	harness.Setup(t, "the administrator grants what doctor prints", func(t *testing.T) {
		administrator.slipway(t, answers...)
		harness.Grant(t, administrator.slipway(t, "doctor", "--json"))
		// The user's stack has the same name, and a salt of its own.
		forget(t)
	})
	t.Cleanup(func() { harness.Grant(t, []byte(`{"role": []}`)) })
	harness.Setup(t, "init and doctor", func(t *testing.T) {
		user.slipway(t, answers...)
		report, err := stackfile.CheckFile(s.File)
		must.Succeed(t, errors.Join(err, report.Problems.Err()))
		s.Cluster = report.Cluster
		if s.CNI.Type != spec.CNIFlannel {
			t.Fatalf("the pod network is %s", s.CNI.Type)
		}
		set := harness.Command(t, "pulumi", "config", "set", "--stack", s.StackName, "--path", "cluster.drain.timeout", "5m")
		set.Dir = user.dir
		if out, err := set.CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		harness.WantSaid(t, readText(t, s.File), "# yaml-language-server:", "cannot change later", "timeout: 5m")
		user.slipway(t, "validate")
		user.slipway(t, "doctor")
	})
	t.Cleanup(func() { forget(t) })

	web := harness.App{Name: "web", Replicas: 1}
	mustReachWeb := func(t *testing.T) {
		t.Helper()
		workers := slices.DeleteFunc(harness.InPool(harness.VMNames(t), "general"), func(name string) bool { return name == web.Node })
		if answer := harness.FetchFrom(t, s.Client(t), workers[0], web); !strings.HasPrefix(answer, "web-") {
			t.Errorf("the Service answers %q", answer)
		}
	}
	created := harness.Step(t, "up", func(t *testing.T) {
		user.slipway(t, "up", "--yes")
		must.Succeed(t, harness.CheckReady(t.Context(), s.Client(t), 3))
		web.Node = harness.InPool(harness.VMNames(t), "general")[0]
		web.Deploy(t, s.Client(t))
		mustReachWeb(t)
	})
	harness.Step(t, "a worker is replaced", func(t *testing.T) {
		old := harness.InPool(harness.VMNames(t), "general")[1]
		user.slipway(t, "replace", old, "--yes")
		if names := harness.VMNames(t); len(names) != 3 || slices.Contains(names, old) {
			t.Fatalf("the VMs are %v", names)
		}
		mustReachWeb(t)
	}, created)
	harness.Step(t, "destroy", func(t *testing.T) {
		user.slipway(t, "destroy", "--yes")
		harness.MustEqual(t, "what is left", append(harness.VMNames(t), harness.DatastoreFiles(t)...), s.FilesBefore)
	}, created)
	type refusal struct{ User, Call, Object, Privilege string }
	if refusals := harness.Decode[[]refusal](t, harness.Run(t, "lab", "vcenter", "refusals", "--json")); len(refusals) > 0 {
		t.Errorf("vCenter has refused %+v", refusals)
	}
}
