package tests

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
)

// unencrypted is in the stack file as it is, and still not for a bundle.
const unencrypted = "Teal-Avocet-77"

// installed is the command as a user has it: from the archive, in a directory with only a stack file, and with no Go.
type installed struct {
	*stack
	program string
}

func install(t *testing.T, s *stack) installed {
	dist := t.TempDir()
	run(t, "make", "dist", "PLATFORMS=linux/amd64", "VERSION=v0.0.0-test", "DIST="+dist)
	run(t, "sh", "-c", `cd "$0" && sha256sum --check --strict checksums.txt && tar -xzf slipway_v0.0.0-test_linux_amd64.tar.gz`, dist)
	return installed{s, filepath.Join(dist, "slipway")}
}

func (i installed) command(t *testing.T, args ...string) *exec.Cmd {
	i.save(t)
	cmd := command(t, i.program, append(args, "--stack", i.name)...)
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "go"))
		return err == nil
	})
	cmd.Dir, cmd.Env = filepath.Dir(i.file), append(os.Environ(), "PATH="+strings.Join(path, ":"), "XDG_CACHE_HOME="+i.program+".cache")
	return cmd
}

// exits wants a code and some parts of standard error, and returns standard output.
func (i installed) exits(t *testing.T, code int, args string, says ...string) []byte {
	t.Helper()
	cmd, start := i.command(t, strings.Fields(args)...), time.Now()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	i.log.Write(slices.Concat(out, stderr.Bytes()))
	if t.Logf("slipway %s: %s", args, time.Since(start).Round(time.Second)); cmd.ProcessState.ExitCode() != code ||
		slices.ContainsFunc(says, func(part string) bool { return !strings.Contains(stderr.String(), part) }) {
		t.Fatalf("got %v, want the code %d and %q:\n%s%s", err, code, says, out, &stderr)
	}
	return out
}

// keepsItsWord plans and updates, and wants the machines that came and went to be just those that the plan named.
func (i installed) keepsItsWord(t *testing.T, because string) {
	t.Helper()
	plan, before := decode[forecast.Forecast](t, i.exits(t, 2, "plan --json --detailed-exitcode")), vms(t)
	var want []string
	for _, vm := range before {
		if !slices.Contains(plan.Retired(), vm.Name) {
			want = append(want, vm.Name)
		}
	}
	mustEqual(t, "machines that the plan retires, and those that it keeps", append(plan.Retired(), want...), vmNames(t))
	for _, change := range plan.Changes {
		if change.Node != "" {
			want = append(want, change.Node)
		}
		if !strings.Contains(change.Reason, because) {
			t.Errorf("%+v is not because of %s", change, because)
		}
	}
	t.Logf("\n%s", i.exits(t, 0, "up --yes", "up to date and healthy"))
	mustEqual(t, "machines after the update", vmNames(t), want)
	mustBeUntouched(t, slices.DeleteFunc(before, func(vm vm) bool { return !slices.Contains(want, vm.Name) }))
}

// during starts an update, and acts on its process at the first line of progress that has the text.
func (i installed) during(t *testing.T, text string, act func(*os.Process)) string {
	t.Helper()
	cmd := i.command(t, "up", "--yes")
	stderr, err := cmd.StderrPipe()
	must.Succeed(t, errors.Join(err, cmd.Start()))
	var out strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); out.WriteString(lines.Text() + "\n") {
		if strings.Contains(lines.Text(), text) && !strings.Contains(out.String(), text) {
			act(cmd.Process)
		}
	}
	if cmd.Wait() == nil || !strings.Contains(out.String(), text) {
		t.Fatalf("the update was not ended at %q:\n%s", text, &out)
	}
	return out.String()
}

func TestCommand(t *testing.T) {
	s := newStack(t, "cli", 1, 1)
	s.KubernetesVersion, s.Image.Template = spec.MustVersion("v1.33.4"), "debian-kube-v1.33.4"
	s.Files = []spec.File{{Path: "/etc/private", Content: unencrypted}}
	cli := install(t, s)
	workers := func(n int) { s.pool(func(p *spec.WorkerPool) { p.Replicas = &n }) }

	step(t, "create", func(t *testing.T) {
		cli.exits(t, 1, "up", "pass --yes")
		cli.keepsItsWord(t, "the cluster is new")
		s.mustBeWhole(t)
	})
	step(t, "plain Pulumi finds nothing to do, and the other way round", func(t *testing.T) {
		s.up(t, "--refresh", "--expect-no-changes")
		cli.exits(t, 0, "plan --detailed-exitcode")
	})
	step(t, "a roll", func(t *testing.T) {
		s.pool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		cli.exits(t, 1, "up --yes --max-replacements 0", "--max-replacements is 0")
		cli.keepsItsWord(t, "workerPools.general.cpus")
	})
	soakStep(t, "an upgrade", func(t *testing.T) {
		s.KubernetesVersion, s.Image.Template = spec.MustVersion("v1.34.3"), goodTemplate
		cli.keepsItsWord(t, "kubernetesVersion")
	})
	soakStep(t, "an update stops cleanly, keeps its lock while it lives, and outlives a kill", func(t *testing.T) {
		workers(2)
		out := cli.during(t, "waiting for the guest", func(p *os.Process) { must.Succeed(t, p.Signal(syscall.SIGTERM)) })
		if !strings.Contains(out, "stopped as asked") || !strings.Contains(out, ": serving") {
			t.Errorf("it did not finish the node and then stop:\n%s", out)
		}
		workers(3)
		var plugins []int
		cli.during(t, "making its VM", func(p *os.Process) {
			engines := childrenOf(t, p.Pid)
			signal := func(signal syscall.Signal) {
				for _, pid := range engines {
					must.Succeed(t, syscall.Kill(pid, signal))
				}
			}
			signal(syscall.SIGSTOP)
			cli.exits(t, 1, "destroy --yes", "Its run is alive")
			for _, pid := range engines {
				plugins = append(plugins, ownPluginsOf(t, pid)...)
			}
			signal(syscall.SIGKILL)
		})
		// A kill does this to the backend now and then.
		must.Succeed(t, os.WriteFile(s.sidecar(), nil, 0o644))
		cli.exits(t, 0, "up --yes", "taking over from a run that was killed")
		s.mustBeWhole(t)
		mustEnd(t, plugins)
	})
	soakStep(t, "a scale", func(t *testing.T) {
		workers(1)
		cli.keepsItsWord(t, "workerPools.general.replicas")
	})
	soakStep(t, "drift is found, and replace mends it without a trace", func(t *testing.T) {
		worker := inPool(vmNames(t), "general")[0]
		lab(t, "vm", "resize", worker, "5")
		if out := string(cli.exits(t, 2, "drift --detailed-exitcode")); !strings.Contains(out, "it has 5 CPUs, and was made with 3") {
			t.Errorf("got:\n%s", out)
		}
		cli.exits(t, 1, "replace nobody --yes", `has no machine "nobody"`)
		cli.exits(t, 0, "replace --yes "+worker)
		cli.exits(t, 0, "drift --detailed-exitcode")
	})
	step(t, "status, access and a bundle", cli.checkReports)
	soakStep(t, "restore", func(t *testing.T) {
		cli.exits(t, 0, "backup etcd.db")
		cli.exits(t, 1, "restore etcd.db --yes", "nothing is restored")
		lab(t, "vm", "delete", inPool(vmNames(t), spec.ControlPlanePool)[0])
		cli.exits(t, 0, "restore etcd.db --yes")
		s.mustBeSettled(t)
	})
	step(t, "destroy", func(t *testing.T) {
		s.mustNotLeakToOperator(t)
		cli.exits(t, 0, "destroy --yes")
		mustEqual(t, "what is left", append(vmNames(t), datastoreFiles(t)...), s.filesBefore)
	})
}

func (i installed) checkReports(t *testing.T) {
	status := string(i.exits(t, 0, "status"))
	for _, want := range append(vmNames(t), i.KubernetesVersion.String(), "leader", "authority") {
		if !strings.Contains(status, want) {
			t.Errorf("the status lacks %s:\n%s", want, status)
		}
	}

	i.exits(t, 0, "kubeconfig access --user on-call --group viewers --life 10m")
	file := filepath.Join(filepath.Dir(i.file), "access")
	info, err := os.Stat(file)
	must.Succeed(t, err)
	if who := string(run(t, "kubectl", "--kubeconfig", file, "auth", "whoami")); info.Mode().Perm() != 0o600 || !strings.Contains(who, "on-call") || !strings.Contains(who, "viewers") {
		t.Errorf("the mode is %s, and it is for:\n%s", info.Mode(), who)
	}

	i.exits(t, 0, "bundle bundle.tar.gz")
	packed, err := os.ReadFile(filepath.Join(filepath.Dir(i.file), "bundle.tar.gz"))
	must.Succeed(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	must.Succeed(t, err)
	var names []string
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must.Succeed(t, err)
		content, err := io.ReadAll(archive)
		if must.Succeed(t, err); bytes.Contains(content, []byte(unencrypted)) {
			t.Errorf("%s holds a file's content", header.Name)
		}
		// The log is searched for every key and password at the end.
		i.log.Write(content)
		names = append(names, header.Name)
	}
	mustEqual(t, "the bundle's parts", names, []string{"cluster.json", "resources.json", "machines.json", "status.json", "preflight.json"})
}
