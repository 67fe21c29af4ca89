package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const watchedNotReadyFor = 15 * time.Second

// TestSoakWatch leaves a cluster to the watcher.
func TestSoakWatch(scenario *testing.T) {
	s := harness.SoakStack(scenario, "watch", 3, 1)
	cli := harness.BuiltCLI(scenario, s)
	s.UseBackupDirectory(scenario)
	s.Backups.Every = spec.Duration(3 * time.Minute)
	s.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(watchedNotReadyFor)}
	harness.Setup(scenario, "create", func(t *testing.T) { s.Up(t) })
	client, before := s.Client(scenario), harness.VMs(scenario)
	worker := harness.InPool(harness.VMNames(scenario), "general")[0]

	var watcher *watcherProcess
	harness.Setup(scenario, "it starts beside an edit that nobody has applied, and takes a backup", func(t *testing.T) {
		s.ControlPlane.CPUs = 6
		s.EditPool(func(p *spec.WorkerPool) { p.CPUs, p.Replicas = 6, new(2) })
		watcher = startWatcher(t, scenario, cli)
		watcher.await(t, time.Minute, `"msg":"succeeded".*"action":"backup"`)
		watcher.awaitMetric(t, `slipway_actions_total{action="backup",result="succeeded",stack="watch"} 1`)
	})
	awaitRepair := func(t *testing.T, name string) {
		harness.AwaitReadiness(t, client, name, false)
		node, err := client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		must.Succeed(t, err)
		ready := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		due := node.Status.Conditions[ready].LastTransitionTime.Add(watchedNotReadyFor)
		started := watcher.await(t, 2*time.Minute, `"msg":"started".*replace `+name).Time
		cloning := watcher.await(t, 2*time.Minute, `making its VM`).Time
		ended := watcher.await(t, 4*time.Minute, `"msg":"succeeded".*"action":"(repair|finish)"`).Time
		t.Logf("after notReadyFor, the repair of %s started in %s, made its VM in %s and ended in %s",
			name, started.Sub(due), cloning.Sub(due), ended.Sub(due))
		if delay := started.Sub(due); delay < 0 || delay > time.Minute {
			t.Errorf("it started %s after notReadyFor", delay)
		}
	}

	harness.Setup(scenario, "it runs no program until a worker is dead, and then replaces that", func(t *testing.T) {
		// Kubernetes takes longer than this to notice.
		const idle = 25 * time.Second
		harness.Lab(t, "vm", "off", worker)
		faults, logged := watcher.childFaults(t), watcher.log(t)
		time.Sleep(idle)
		if watcher.childFaults(t) != faults || len(harness.ChildrenOf(t, watcher.cmd.Process.Pid)) > 0 || watcher.log(t) != logged {
			t.Errorf("the idle watcher has run a program, or logged %q", strings.TrimPrefix(watcher.log(t), logged))
		}
		awaitRepair(t, worker)
	})
	harness.Setup(scenario, "it replaces a dead control plane", func(t *testing.T) {
		holder := harness.HolderOf(t, s.Endpoint.Host)
		controlPlanes := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)
		dead := controlPlanes[slices.IndexFunc(controlPlanes, func(name string) bool { return name != holder })]
		harness.Lab(t, "vm", "off", dead)
		awaitRepair(t, dead)
		harness.MustBeUntouched(t, slices.DeleteFunc(before, func(vm harness.VM) bool { return vm.Name == dead || vm.Name == worker }))
	})
	harness.Step(scenario, "the metrics, the Events and the store show it", func(t *testing.T) {
		watcher.awaitMetric(t, `slipway_actions_total{action="repair",result="succeeded",stack="watch"} 2`)
		watcher.awaitMetric(t, `slipway_machines{pool="cp",stack="watch",state="ready"} 3`)
		watcher.get(t, "/healthz")
		events, err := client.CoreV1().Events(metav1.NamespaceDefault).List(t.Context(),
			metav1.ListOptions{FieldSelector: "source=slipway-watch,reason=RepairSucceeded"})
		must.Succeed(t, err)
		if len(events.Items) != 2 {
			t.Errorf("the Events are %+v", events.Items)
		}
		harness.Eventually(t, time.Minute, func(context.Context) error {
			if stored, err := os.ReadDir(s.Backups.URL); err != nil || len(stored) < 2 || len(stored) > 3 {
				return fmt.Errorf("the store has %v, want two or three backups: %w", stored, err)
			}
			return nil
		})
	})
	harness.Step(scenario, "it stops cleanly, has shown no secret, and has left the edit unapplied", func(t *testing.T) {
		watcher.stop(t)
		if secret := harness.FindSecret([]byte(watcher.log(t)), s.KnownSecrets(t)); secret != "" {
			t.Errorf("the log has %s", secret)
		}
		for _, vm := range harness.VMs(t) {
			if vm.CPUs == 6 {
				t.Errorf("%s has the edit", vm.Name)
			}
		}
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(1) })
		s.MustBeWhole(t)
	})
}

// TestSoakWatchKills has the watcher repair one worker after another, whatever happens to it.
func TestSoakWatchKills(scenario *testing.T) {
	s := harness.SoakStack(scenario, "watchkills", 1, 1)
	cli := harness.BuiltCLI(scenario, s)
	s.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(5 * time.Second)}
	harness.Setup(scenario, "create", func(t *testing.T) { s.Up(t) })
	client, controlPlane := s.Client(scenario), harness.VMs(scenario)[:1]
	killWorker := func(t *testing.T) {
		name := harness.InPool(harness.VMNames(t), "general")[0]
		harness.Lab(t, "vm", "off", name)
		// Kubernetes would take most of a minute to notice.
		must.Succeed(t, client.CoreV1().Nodes().Delete(t.Context(), name, metav1.DeleteOptions{}))
	}
	const succeeded = `"msg":"succeeded"`

	var watcher *watcherProcess
	harness.Setup(scenario, "a worker dies, and the watcher waits out a vCenter outage", func(t *testing.T) {
		harness.Lab(t, "vcenter", "drop-sessions")
		watcher = startWatcher(t, scenario, cli)
		awaitSessions(t, 1)
		killWorker(t)
		harness.Lab(t, "vcenter", "away", "50s")
		watcher.await(t, time.Minute, `cannot read.*vcenter`)
		watcher.await(t, 2*time.Minute, `can read again.*vcenter`)
		if strings.Contains(watcher.log(t)[:watcher.passed], `"msg":"started"`) {
			t.Error("it has acted on a cluster that it could not see")
		}
	})
	harness.Setup(scenario, "the repair is killed at each stage, and finished", func(t *testing.T) {
		for _, stage := range []string{`"msg":"started"`, `making its VM`, `running kubeadm`, `trying its pod network`, `powering off|destroying`} {
			watcher.await(t, 3*time.Minute, stage)
			watcher.kill(t)
			t.Logf("killed at %q", stage)
			watcher = startWatcher(t, scenario, cli)
		}
		watcher.await(t, 3*time.Minute, succeeded)
		s.MustBeWhole(t)
	})
	harness.Setup(scenario, "two watchers and an update repair once", func(t *testing.T) {
		// Those of the killed processes would take half an hour to expire.
		harness.Lab(t, "vcenter", "drop-sessions")
		second, resident := startWatcher(t, scenario, cli), watcher.residentMiB(t)
		both := func() string { return watcher.log(t)[watcher.passed:] + second.log(t) }
		killWorker(t)
		harness.Eventually(t, 2*time.Minute, func(context.Context) error {
			if !strings.Contains(both(), "making its VM") {
				return fmt.Errorf("no repair has begun:\n%s", both())
			}
			return nil
		})
		s.EditPool(func(p *spec.WorkerPool) { p.Labels = map[string]string{"example.test/edited": "yes"} })
		cli.Exits(t, 0, "up --yes")
		s.MustBeWhole(t)
		if started, done := strings.Count(both(), `"msg":"started"`), strings.Count(both(), succeeded); started != 1 || done != 1 {
			t.Errorf("%d actions were started, and %d have succeeded", started, done)
		}
		edited, err := client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: "example.test/edited"})
		if err != nil || len(edited.Items) != 1 {
			t.Errorf("the update has not labelled the new worker: %v", err)
		}
		awaitSessions(t, 2)
		t.Logf("the watcher had %d MiB resident before, and has %d after", resident, watcher.residentMiB(t))
		if growth := watcher.residentMiB(t) - resident; growth > 40 {
			t.Errorf("it has grown by %d MiB", growth)
		}
		second.stop(t)
	})
	harness.Step(scenario, "it logs out when it stops, and leaves nothing to do", func(t *testing.T) {
		watcher.stop(t)
		awaitSessions(t, 0)
		harness.MustBeUntouched(t, controlPlane)
		s.Up(t, "--expect-no-changes")
	})
}
