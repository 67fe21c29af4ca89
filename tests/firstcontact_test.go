package tests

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
)

// The lab's second account, which holds only what `lab vcenter grant` gives it.
const (
	leastUser     = "least@vsphere.local"
	leastPassword = "Cast'off-4Lm8"
)

// newcomer runs the command in a directory that starts empty.
type newcomer struct {
	dir     string
	account []string
}

func (n newcomer) slipway(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := command(t, "slipway", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = n.dir, append(os.Environ(), n.account...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("slipway %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

func grant(t *testing.T, role []byte) {
	t.Helper()
	cmd := command(t, "lab", "vcenter", "grant")
	cmd.Stdin = bytes.NewReader(role)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("the role was not granted: %v\n%s", err, out)
	}
}

// TestFirstContact follows the first page of the manual, under an account with just the role that doctor prints.
func TestFirstContact(t *testing.T) {
	s := localStack(t)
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
	user := newcomer{t.TempDir(), []string{spec.UserVariable + "=" + leastUser, spec.PasswordVariable + "=" + leastPassword}}
	s.name, s.file = "first", filepath.Join(user.dir, "Pulumi.first.yaml")
	forget := func(t *testing.T) { run(t, "pulumi", "stack", "rm", s.name, "--yes", "--force", "--non-interactive") }

	step(t, "the administrator grants what doctor prints", func(t *testing.T) {
		administrator.slipway(t, answers...)
		grant(t, administrator.slipway(t, "doctor", "--json"))
		// The user's stack has the same name, and a salt of its own.
		forget(t)
	})
	t.Cleanup(func() { grant(t, []byte(`{"role": []}`)) })
	step(t, "init and doctor", func(t *testing.T) {
		user.slipway(t, answers...)
		report, err := stackfile.CheckFile(s.file)
		must.Succeed(t, errors.Join(err, report.Problems.Err()))
		if s.Cluster = report.Cluster; s.CNI.Type != spec.CNIFlannel {
			t.Fatalf("the pod network is %s", s.CNI.Type)
		}
		user.slipway(t, "doctor")
	})
	t.Cleanup(func() { forget(t) })

	web := app{name: "web", replicas: 1}
	mustReachWeb := func(t *testing.T) {
		t.Helper()
		workers := slices.DeleteFunc(inPool(vmNames(t), "general"), func(name string) bool { return name == web.node })
		if answer := fetchFrom(t, s.client(t), workers[0], web); !strings.HasPrefix(answer, "web-") {
			t.Errorf("the Service answers %q", answer)
		}
	}
	step(t, "up", func(t *testing.T) {
		user.slipway(t, "up", "--yes")
		must.Succeed(t, checkReady(t.Context(), s.client(t), 3))
		web.node = inPool(vmNames(t), "general")[0]
		web.deploy(t, s.client(t))
		mustReachWeb(t)
	})
	step(t, "a worker is replaced", func(t *testing.T) {
		old := inPool(vmNames(t), "general")[1]
		user.slipway(t, "replace", old, "--yes")
		if names := vmNames(t); len(names) != 3 || slices.Contains(names, old) {
			t.Fatalf("the VMs are %v", names)
		}
		mustReachWeb(t)
	})
	step(t, "destroy", func(t *testing.T) {
		user.slipway(t, "destroy", "--yes")
		mustEqual(t, "what is left", append(vmNames(t), datastoreFiles(t)...), s.filesBefore)
	})
	type refusal struct{ User, Call, Object, Privilege string }
	if refusals := decode[[]refusal](t, run(t, "lab", "vcenter", "refusals", "--json")); len(refusals) > 0 {
		t.Errorf("vCenter has refused %+v", refusals)
	}
}
