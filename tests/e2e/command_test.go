package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// unencrypted is in the stack file as it is, and still not for a bundle.
const unencrypted = "Teal-Avocet-77"

// keepsItsWord plans and updates, and wants the machines that came and went to be just those that the plan named.
func keepsItsWord(t *testing.T, cli harness.CLI, because string) {
	t.Helper()
	plan, before := harness.Decode[forecast.Forecast](t, cli.Exits(t, 2, "plan --json --detailed-exitcode")), harness.VMs(t)
	var want []string
	for _, vm := range before {
		if !slices.Contains(plan.Retired(), vm.Name) {
			want = append(want, vm.Name)
		}
	}
	harness.MustEqual(t, "machines that the plan retires, and those that it keeps", append(plan.Retired(), want...), harness.VMNames(t))
	for _, change := range plan.Changes {
		if change.Node != "" {
			want = append(want, change.Node)
		}
		if !strings.Contains(change.Reason, because) {
			t.Errorf("%+v is not because of %s", change, because)
		}
	}
	t.Logf("\n%s", cli.Exits(t, 0, "up --yes", "up to date and healthy, at https://"))
	harness.MustEqual(t, "machines after the update", harness.VMNames(t), want)
	harness.MustBeUntouched(t, slices.DeleteFunc(before, func(vm harness.VM) bool { return !slices.Contains(want, vm.Name) }))
}

func TestCommand(t *testing.T) {
	s := harness.NewStack(t, "cli", 1, 1)
	s.KubernetesVersion, s.Image.Template = spec.MustVersion("v1.33.4"), "debian-kube-v1.33.4"
	s.Files = []spec.File{{Path: "/etc/private", Content: unencrypted}}
	cli := harness.InstalledCLI(t, s)
	workers := func(n int) { s.EditPool(func(p *spec.WorkerPool) { p.Replicas = &n }) }

	harness.Setup(t, "create", func(t *testing.T) {
		cli.Exits(t, 1, "up", "pass --yes")
		keepsItsWord(t, cli, "the cluster is new")
		s.MustBeWhole(t)
	})
	harness.Step(t, "plain Pulumi finds nothing to do, and the other way round", func(t *testing.T) {
		s.Up(t, "--refresh", "--expect-no-changes")
		cli.Exits(t, 0, "plan --detailed-exitcode")
	})
	rolled := s.Change(t, "a roll", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		cli.Exits(t, 1, "up --yes --max-replacements 0", "--max-replacements is 0")
		keepsItsWord(t, cli, "workerPools.general.cpus changed from 2 to 3")
	})
	s.Change(t, "an upgrade", func(t *testing.T) {
		harness.OnlyInSoak(t)
		s.KubernetesVersion, s.Image.Template = spec.MustVersion("v1.34.3"), harness.GoodTemplate
		keepsItsWord(t, cli, "kubernetesVersion")
	})
	grown := s.Change(t, "an update stops cleanly, keeps its lock while it lives, and outlives a kill", func(t *testing.T) {
		harness.OnlyInSoak(t)
		workers(2)
		out := cli.During(t, "waiting for the guest", func(p *os.Process) { must.Succeed(t, p.Signal(syscall.SIGTERM)) })
		if !strings.Contains(out, "stopped as asked") || !strings.Contains(out, ": serving") {
			t.Errorf("it did not finish the node and then stop:\n%s", out)
		}
		workers(3)
		var plugins []int
		cli.During(t, "making its VM", func(p *os.Process) {
			engines := harness.ChildrenOf(t, p.Pid)
			signal := func(signal syscall.Signal) {
				for _, pid := range engines {
					must.Succeed(t, syscall.Kill(pid, signal))
				}
			}
			signal(syscall.SIGSTOP)
			cli.Exits(t, 1, "destroy --yes", "Its run is alive")
			for _, pid := range engines {
				plugins = append(plugins, harness.OwnPluginsOf(t, pid)...)
			}
			signal(syscall.SIGKILL)
		})
		// A kill does this to the backend now and then.
		must.Succeed(t, os.WriteFile(s.AttributesFile(), nil, 0o644))
		cli.Exits(t, 0, "up --yes", "taking over from a run that was killed")
		s.MustBeWhole(t)
		harness.MustEnd(t, plugins)
	})
	s.Change(t, "a scale", func(t *testing.T) {
		harness.OnlyInSoak(t)
		workers(1)
		keepsItsWord(t, cli, "workerPools.general.replicas")
	}, grown)
	s.Change(t, "drift is found, and replace fixes it without a trace", func(t *testing.T) {
		harness.OnlyInSoak(t)
		worker := harness.InPool(harness.VMNames(t), "general")[0]
		harness.Lab(t, "vm", "resize", worker, "5")
		if out := string(cli.Exits(t, 2, "drift --detailed-exitcode")); !strings.Contains(out, "it has 5 CPUs, and was made with 3") {
			t.Errorf("got:\n%s", out)
		}
		cli.Exits(t, 1, "replace nobody --yes", `has no machine "nobody"`)
		cli.Exits(t, 0, "replace --yes "+worker)
		cli.Exits(t, 0, "drift --detailed-exitcode")
	}, rolled)
	harness.Step(t, "status, access and a bundle", func(t *testing.T) { checkReports(t, cli) })
	harness.Step(t, "a worker gives its log", func(t *testing.T) { cli.Shows(t, 0, "logs general-0 --lines 5", " kubelet[") })
	harness.Step(t, "etcd is defragmented", func(t *testing.T) {
		done := harness.Decode[defragResult](t, cli.Exits(t, 0, "etcd defrag --json"))
		if done.AlarmCleared || len(done.Members) != 1 || done.Members[0].BytesAfter == 0 {
			t.Errorf("got %+v", done)
		}
	})
	s.Change(t, "restore", func(t *testing.T) {
		harness.OnlyInSoak(t)
		cli.Exits(t, 0, "backup etcd.db")
		cli.Exits(t, 1, "restore etcd.db --yes", "nothing is restored")
		harness.Lab(t, "vm", "delete", harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0])
		cli.Exits(t, 0, "restore etcd.db --yes")
		s.MustBeSettled(t)
	})
	harness.Step(t, "destroy", func(t *testing.T) {
		s.MustNotLeakToOperator(t)
		cli.Exits(t, 0, "destroy --yes")
		harness.MustEqual(t, "what is left", append(harness.VMNames(t), harness.DatastoreFiles(t)...), s.FilesBefore)
	})
}

func checkReports(t *testing.T, cli harness.CLI) {
	status := string(cli.Exits(t, 0, "status"))
	for _, want := range append(harness.VMNames(t), cli.KubernetesVersion.String(), "leader", "authority", "Database", " MiB (") {
		if !strings.Contains(status, want) {
			t.Errorf("the status lacks %s:\n%s", want, status)
		}
	}

	cli.Exits(t, 0, "kubeconfig access --user on-call --group viewers --life 10m")
	file := filepath.Join(filepath.Dir(cli.File), "access")
	info, err := os.Stat(file)
	must.Succeed(t, err)
	if who := string(harness.Run(t, "kubectl", "--kubeconfig", file, "auth", "whoami")); info.Mode().Perm() != 0o600 || !strings.Contains(who, "on-call") || !strings.Contains(who, "viewers") {
		t.Errorf("the mode is %s, and it is for:\n%s", info.Mode(), who)
	}

	cli.Exits(t, 0, "bundle bundle.tar.gz")
	packed, err := os.ReadFile(filepath.Join(filepath.Dir(cli.File), "bundle.tar.gz"))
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
		must.Succeed(t, err)
		if bytes.Contains(content, []byte(unencrypted)) {
			t.Errorf("%s holds a file's content", header.Name)
		}
		// The log is searched for every key and password at the end.
		cli.Log.Write(content)
		names = append(names, header.Name)
	}
	logs := "logs/" + harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0] + "/"
	// A guest of the lab has no kernel of its own, and so may lack that log.
	names = slices.DeleteFunc(names, func(name string) bool { return name == logs+"kernel.log" })
	harness.MustEqual(t, "the bundle's parts", names, []string{
		"cluster.json", "resources.json", "machines.json", "status.json", "preflight.json", "events/" + cli.Name + ".log",
		logs + "join.log", logs + "kubelet.log", logs + "containerd.log", logs + "keepalived.log",
		logs + "etcd.log", logs + "kube-apiserver.log", logs + "kube-controller-manager.log", logs + "kube-scheduler.log",
	})
}
