package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

const (
	preciousText = "only-in-the-backup"
	fencedText   = "no longer manages the cluster"
)

// TestSoakRecover loses a cluster's state three times, the last time with its control plane.
func TestSoakRecover(t *testing.T) {
	b := newBackedUp(t, "recover")
	must.Succeed(t, harness.PutConfigMap(t.Context(), b.Client(t), "newer"))
	b.Addons["late"] = spec.Addon{Chart: &spec.Chart{Name: "./charts/greeting", Values: spec.Values{"text": "late"}}}
	b.Exits(t, 0, "up --yes")
	first, second, third := newWorkplace(t, "first"), newWorkplace(t, "first"), newWorkplace(t, "third")

	byBackup := harness.Step(t, "a backup gives a healthy cluster a new state", func(t *testing.T) {
		cli, before := first.enter(t, b), harness.VMs(t)
		harness.WantSaid(t, string(cli.Exits(t, 0, b.recoverArgs)), "no data is restored", "fenced")
		mustLeaveLateAddonToAPlan(t, cli)
		b.mustHaveLostNothing(t, cli, before)
		if file, err := os.ReadFile(cli.File); err != nil || strings.Contains(string(file), preciousText) {
			t.Errorf("the stack file has its secret in the clear, or %v:\n%s", err, file)
		}
	})
	harness.Step(t, "the old state is fenced", func(t *testing.T) {
		before := harness.VMs(t)
		b.Exits(t, 1, "up --yes", fencedText)
		b.MustFail(t, []string{"destroy", "--yes", "--skip-preview"}, fencedText)
		b.mustHaveLostNothing(t, first.enter(t, b), before)
	}, byBackup)
	harness.Step(t, "a kubeconfig does the same", func(t *testing.T) {
		kubeconfig, before := first.enter(t, b).Outputs(t).Kubeconfig, harness.VMs(t)
		must.Succeed(t, os.CopyFS(second.dir, os.DirFS(first.dir)))
		must.Succeed(t, os.WriteFile(filepath.Join(second.dir, "admin.conf"), []byte(kubeconfig), 0o600))
		cli := second.enter(t, b)
		harness.WantSaid(t, string(cli.Exits(t, 0, "recover --kubeconfig admin.conf --yes", "Using your")), "come from its control plane")
		b.mustHaveLostNothing(t, cli, before)
		_, err := cli.Client(t).CoreV1().Pods(metav1.NamespaceSystem).Get(t.Context(), "slipway-read-keys", metav1.GetOptions{})
		must.Fail(t, err, "not found")
		first.enter(t, b).Exits(t, 1, "destroy --yes", fencedText)
		harness.MustBeUntouched(t, before)
	}, byBackup)
	restored := harness.Step(t, "a backup brings back a lost control plane", func(t *testing.T) {
		harness.Lab(t, "vm", "off", b.controlPlane)
		newWorkplace(t, "unused").enter(t, b).Exits(t, 1, b.recoverArgs, "Power it on", "--set-aside "+b.controlPlane)
		harness.Lab(t, "vm", "delete", b.controlPlane)
		cli := third.enter(t, b)
		harness.WantSaid(t, string(cli.Exits(t, 0, b.recoverArgs)), "etcd is restored from the backup")
		b.mustBeBack(t, cli)
		_, err := cli.Client(t).CoreV1().ConfigMaps(harness.Namespace).Get(t.Context(), "newer", metav1.GetOptions{})
		must.Fail(t, err, "not found")
	})
	harness.Step(t, "the stack rolls and is destroyed", func(t *testing.T) {
		cli := third.enter(t, b)
		cli.Exits(t, 0, "replace "+b.worker.Name+" --yes")
		cli.MustBeWhole(t)
		cli.Destroy(t)
	}, restored)
}

// mustLeaveLateAddonToAPlan is for an add-on that was installed after the backup, which only an ordinary update may remove.
func mustLeaveLateAddonToAPlan(t *testing.T, cli harness.CLI) {
	t.Helper()
	configMaps := cli.Client(t).CoreV1().ConfigMaps("late")
	_, err := configMaps.Get(t.Context(), "greeting", metav1.GetOptions{})
	must.Succeed(t, err)
	harness.WantSaid(t, string(cli.Exits(t, 0, "up --yes")), "No longer in the add-ons", "Helm release late/late")
	_, err = configMaps.Get(t.Context(), "greeting", metav1.GetOptions{})
	must.Fail(t, err, "not found")
}

// backedUp is a cluster of one control plane and one worker, with a workload, a Secret and a local chart, and its backup.
type backedUp struct {
	harness.CLI
	recoverArgs  string
	controlPlane string
	worker       harness.VM
	pods         []string
}

func newBackedUp(t *testing.T, name string) *backedUp {
	s := harness.SoakStack(t, name, 1, 1)
	identityFile := s.UseBackupDirectory(t)
	chart := os.DirFS(filepath.Join(harness.Root, "tests", "testdata", "greeting"))
	must.Succeed(t, os.CopyFS(filepath.Join(filepath.Dir(s.File), "charts", "greeting"), chart))
	s.Addons = map[string]spec.Addon{"greeting": {Chart: &spec.Chart{Name: "./charts/greeting"}}}
	s.Secrets = map[string]spec.Text{"addons.greeting.chart.values.text": preciousText}
	b := &backedUp{CLI: harness.BuiltCLI(t, s), recoverArgs: "recover " + s.Backups.URL + " --identity " + identityFile + " --yes"}
	b.Exits(t, 0, "up --yes")

	client := s.Client(t)
	harness.App{Name: "web", Replicas: 2}.Deploy(t, client)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "precious"}, StringData: map[string]string{"text": preciousText}}
	_, err := client.CoreV1().Secrets(harness.Namespace).Create(t.Context(), secret, metav1.CreateOptions{})
	must.Succeed(t, err)
	b.pods = webPodsOf(t, b.CLI)
	for _, vm := range harness.VMs(t) {
		if harness.PoolOf(name, vm.Name) == spec.ControlPlanePool {
			b.controlPlane = vm.Name
		} else {
			b.worker = vm
		}
	}
	b.Exits(t, 0, "backup")
	return b
}

// webPodsOf returns the UIDs of the workload's pods, once they all are Ready.
func webPodsOf(t *testing.T, cli harness.CLI) (uids []string) {
	t.Helper()
	client := cli.Client(t)
	harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
		pods, err := client.CoreV1().Pods(harness.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=web"})
		if err != nil {
			return err
		}
		uids = nil
		for _, pod := range pods.Items {
			if !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.Ready }) {
				err = errors.Join(err, fmt.Errorf("%s is not Ready", pod.Name))
			}
			uids = append(uids, string(pod.UID))
		}
		return err
	})
	return uids
}

// mustBeBack wants all that the backup held, on the same worker, and a stack with nothing left to do.
func (b *backedUp) mustBeBack(t *testing.T, cli harness.CLI) {
	t.Helper()
	cli.MustBeWhole(t)
	harness.MustBeUntouched(t, []harness.VM{b.worker})
	harness.MustEqual(t, "the workload's pods", webPodsOf(t, cli), b.pods)
	core := cli.Client(t).CoreV1()
	secret, err := core.Secrets(harness.Namespace).Get(t.Context(), "precious", metav1.GetOptions{})
	must.Succeed(t, err)
	greeting, err := core.ConfigMaps("greeting").Get(t.Context(), "greeting", metav1.GetOptions{})
	must.Succeed(t, err)
	if string(secret.Data["text"]) != preciousText || greeting.Data["text"] != preciousText {
		t.Errorf("the Secret has %q, and the add-on %q", secret.Data, greeting.Data)
	}
	harness.WantSaid(t, string(cli.Exits(t, 0, "plan")), "nothing changes")
	if said := cli.Log.String(); strings.Contains(said, "PRIVATE KEY") || strings.Contains(said, preciousText) {
		t.Errorf("a secret was printed:\n%s", said)
	}
}

func (b *backedUp) mustHaveLostNothing(t *testing.T, cli harness.CLI, before []harness.VM) {
	t.Helper()
	harness.MustBeUntouched(t, before)
	b.mustBeBack(t, cli)
	harness.MustHaveConfigMap(t, cli.Client(t), "newer")
}

// workplace is an empty directory and an empty backend, with a passphrase that is not the lab's.
type workplace struct{ dir, backend, passphrase string }

func newWorkplace(t *testing.T, passphrase string) workplace {
	return workplace{t.TempDir(), t.TempDir(), passphrase}
}

// enter makes every command use it until the test ends.
func (w workplace) enter(t *testing.T, b *backedUp) harness.CLI {
	t.Setenv("PULUMI_BACKEND_URL", "file://"+w.backend)
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", w.passphrase)
	return harness.CLI{Program: b.Program, Stack: &harness.Stack{
		StackName: b.StackName, Cluster: b.Cluster, FilesBefore: b.FilesBefore,
		File: filepath.Join(w.dir, filepath.Base(b.File)), KeepFile: true,
	}}
}
