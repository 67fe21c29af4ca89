package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const (
	// firstRelease built its clusters with no record of their pod network.
	firstRelease     = "1a97d05"
	firstReleasePort = 8472
)

func checkOutFirstRelease(t *testing.T) (dir string) {
	dir, archive := t.TempDir(), filepath.Join(t.TempDir(), "release.tar")
	harness.Run(t, "git", "archive", "--output", archive, firstRelease)
	harness.Run(t, "tar", "-xf", archive, "-C", dir)
	return dir
}

// firstReleaseStack has the file of that release's own stack local, with one control plane, no worker and the flannel
// preset. The given settings, in JSON, then replace whole keys of the cluster.
func firstReleaseStack(t *testing.T, checkout, name string, settings map[string]string) *harness.Stack {
	s := harness.NewStack(t, name, 1, 1)
	s.KeepFile = true

	// Today's types would write keys that it does not know.
	var file struct {
		Salt   string                                `json:"encryptionsalt"`
		Config map[string]map[string]json.RawMessage `json:"config"`
	}
	text, err := os.ReadFile(filepath.Join(checkout, harness.LocalFile))
	must.Succeed(t, err)
	must.Succeed(t, yaml.Unmarshal(text, &file))
	keys := map[string]string{
		"name": strconv.Quote(name), "controlPlane": `{"replicas": 1}`, "workerPools": `{"general": {"replicas": 0}}`,
		"cni": `{"type": "flannel"}`,
	}
	maps.Copy(keys, settings)
	for key, value := range keys {
		file.Config[stackfile.ClusterKey][key] = json.RawMessage(value)
	}
	text, err = yaml.Marshal(file)
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(s.File, text, 0o600))
	return s
}

// keepVMsIdle lasts for a step. The first release fails a node whose VM is busy.
func keepVMsIdle(t *testing.T) {
	harness.Lab(t, "vcenter", "busy", "0", "0")
	t.Cleanup(func() { harness.Lab(t, "vcenter", "busy", "0.05", "1s") })
}

// TestSoakFirstRelease takes over a live cluster that the first release has built.
func TestSoakFirstRelease(t *testing.T) {
	harness.OnlyInSoak(t)
	checkout := checkOutFirstRelease(t)
	s := firstReleaseStack(t, checkout, "released", map[string]string{
		"workerPools": `{"general": {"replicas": 1}}`,
		"addons": `{"metrics": {"chart": {"name": "metrics-server", "repository": "https://kubernetes-sigs.github.io/metrics-server", ` +
			`"values": {"args": ["--kubelet-insecure-tls"]}}}}`,
	})
	harness.Setup(t, "the first release builds a cluster", func(t *testing.T) {
		keepVMsIdle(t)
		s.Up(t, "--cwd", checkout)
		mustTunnelOn(t, firstReleasePort)
	})
	client := s.Client(t)
	revisions := func(t *testing.T) (names []string) {
		records, err := client.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
		must.Succeed(t, err)
		for _, record := range records.Items {
			names = append(names, record.Name)
		}
		return names
	}
	built := revisions(t)

	adopted := harness.Step(t, "today's plan changes nothing in the cluster, and the next is empty", func(t *testing.T) {
		before := harness.VMs(t)
		mustOnlyGainTheRelay(t, s, "cluster.cp")
		s.Up(t)
		harness.MustBeUntouched(t, before)
		s.MustBeSettled(t)
		s.Up(t, "--expect-no-changes")
	})
	web := harness.App{Name: "web", Replicas: 2}
	deployed := harness.Step(t, "a new worker is reached from the old control plane", func(t *testing.T) {
		web.Deploy(t, client)
		old := harness.VMNames(t)
		s.SetInFile(t, "workerPools.general.cpus", "3")
		s.Up(t)
		if worker := harness.InPool(harness.VMNames(t), "general")[0]; slices.Contains(old, worker) {
			t.Fatalf("%s was not replaced", worker)
		}
		mustTunnelOn(t, firstReleasePort)
		t.Log(harness.FetchFrom(t, client, harness.InPool(old, spec.ControlPlanePool)[0], web))
	}, adopted)
	harness.Step(t, "the control plane rolls, with the releases untouched", func(t *testing.T) {
		s.SetInFile(t, "controlPlane.cpus", "3")
		s.Up(t)
		s.MustBeWhole(t)
		mustTunnelOn(t, firstReleasePort)
		harness.MustEqual(t, "Helm's revisions", revisions(t), built)
		t.Log(harness.FetchFrom(t, client, harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0], web))
	}, deployed)
	harness.Step(t, "a changed value takes effect, and the port stays", func(t *testing.T) {
		s.SetInFile(t, "cni.flannel.values.flannel.mtu", "1400")
		s.Up(t)
		mustHaveMTU(t, 1400)
		mustTunnelOn(t, firstReleasePort)
	}, adopted)
	harness.Step(t, "the port moves when the user accepts that", func(t *testing.T) {
		s.SetInFile(t, "cni.flannel.values.flannel.backendPort", strconv.Itoa(cni.Port))
		s.MustFail(t, harness.UpArgs(), "cni.flannel.changePortFrom")
		s.SetInFile(t, "cni.flannel.changePortFrom", strconv.Itoa(firstReleasePort))
		s.Up(t)
		mustTunnelOn(t, cni.Port)
		t.Log(harness.FetchFrom(t, client, harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0], web))
		harness.Eventually(t, time.Minute, func(ctx context.Context) error { return harness.CheckReady(ctx, client, 2) })
		s.MustBeSettled(t)
	}, deployed)
	s.Destroy(t)
}

// TestSoakFirstSnapshot restores a file that the first release's command has written, over the state that it has left.
func TestSoakFirstSnapshot(t *testing.T) {
	harness.OnlyInSoak(t)
	checkout := checkOutFirstRelease(t)
	s := firstReleaseStack(t, checkout, "snapshot", nil)
	released := harness.CLI{Stack: s, Program: compiler{checkout, t.TempDir()}.build(t, "cmd/slipway")}
	today, file := harness.BuiltCLI(t, s), filepath.Join(t.TempDir(), "released.db")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "precious"}, Data: map[string][]byte{"key": []byte(harness.Confidential)}}
	harness.Setup(t, "the first release builds a cluster and backs it up", func(t *testing.T) {
		keepVMsIdle(t)
		released.Exits(t, 0, "up --yes")
		_, err := s.Client(t).CoreV1().Secrets(harness.Namespace).Create(t.Context(), secret, metav1.CreateOptions{})
		must.Succeed(t, err)
		released.Exits(t, 0, "backup "+file)
	})
	harness.Step(t, "today's command verifies the snapshot and restores it", func(t *testing.T) {
		logGuestsOnFailure(t)
		harness.Lab(t, "vm", "delete", onlyControlPlane(t))
		today.Shows(t, 0, "backup --verify "+file, "cluster snapshot at revision")
		today.Exits(t, 0, "restore "+file+" --yes")
		restored, err := s.Client(t).CoreV1().Secrets(harness.Namespace).Get(t.Context(), secret.Name, metav1.GetOptions{})
		must.Succeed(t, err)
		harness.MustEqual(t, "the Secret", []string{string(restored.Data["key"])}, []string{harness.Confidential})
	})
}
