package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const (
	// firstRelease built its clusters with no record of their pod network.
	firstRelease     = "1a97d05"
	firstReleasePort = 8472
)

// mustTunnelOn looks at the VXLAN device of every node.
func mustTunnelOn(t *testing.T, port int) {
	t.Helper()
	for _, name := range harness.VMNames(t) {
		if device := harness.Lab(t, "vm", "exec", name, "--", "ip", "-details", "link", "show", "flannel.1"); !strings.Contains(device, fmt.Sprintf("dstport %d ", port)) {
			t.Fatalf("%s does not tunnel on %d: %s", name, port, device)
		}
	}
}

// mustHaveMTU does not wait, since the update should have.
func mustHaveMTU(t *testing.T, mtu int) {
	t.Helper()
	const vxlanOverhead = 50
	for _, name := range harness.VMNames(t) {
		if file := harness.Lab(t, "vm", "exec", name, "--", "cat", "/run/flannel/subnet.env"); !strings.Contains(file, "FLANNEL_MTU="+strconv.Itoa(mtu-vxlanOverhead)) {
			t.Fatalf("flannel on %s has not taken the MTU %d:\n%s", name, mtu, file)
		}
	}
}

// podNetworkSteps needs a live cluster with the flannel preset, a worker and no balancer VMs. It replaces that worker.
// Its stack must be from newStack.
func podNetworkSteps(t *testing.T, s *harness.Stack) {
	flannel := func(key string, value int) {
		s.CNI.Flannel = &spec.Preset{Values: spec.Values{"flannel": map[string]any{key: value}}}
	}
	harness.Step(t, "the tunnels avoid the ports that VMware breaks, and stay there", func(t *testing.T) {
		mustTunnelOn(t, cni.Port)
		s.MustRefuse(t, func() { flannel("backendPort", 9000) }, harness.UpArgs(), "cni.flannel.changePortFrom")
	})
	changed := s.Change(t, "a changed value has taken effect when the update ends", func(t *testing.T) {
		harness.OnlyInSoak(t)
		before := harness.VMs(t)
		flannel("mtu", 1400)
		s.Up(t)
		mustHaveMTU(t, 1400)
		mustTunnelOn(t, cni.Port)
		harness.MustBeUntouched(t, before)
	})
	replaced := s.Change(t, "a worker is replaced while the repository is away", func(t *testing.T) {
		harness.OnlyInSoak(t)
		harness.Lab(t, "charts", "off")
		defer harness.Lab(t, "charts", "on")
		worker := harness.InPool(harness.VMNames(t), "general")[0]
		s.MustRefuse(t, func() { s.Replace = []string{worker}; flannel("mtu", 1300) }, harness.UpArgs(), "cni.flannel", "is away")
		s.MustFail(t, []string{"preview"}, "--exclude '"+forecast.ReleasePattern("cni.flannel")+"'")

		// Its cache is empty, as a CI runner's is.
		fresh := harness.InstalledCLI(t, s)
		fresh.Exits(t, 0, "replace --yes "+worker, "stay as they are: cni.flannel")
		if slices.Contains(harness.VMNames(t), worker) {
			t.Fatalf("%s is still there", worker)
		}
		mustHaveMTU(t, 1400)
		fresh.Exits(t, 0, "plan --detailed-exitcode")
	}, changed)
	harness.Step(t, "the releases are as they were once it is back", func(t *testing.T) {
		harness.OnlyInSoak(t)
		if out := s.Up(t); strings.Contains(out, " updated") {
			t.Fatalf("something was updated:\n%s", out)
		}
		s.MustBeWhole(t)
	}, replaced)
}

// firstReleaseStack has the stack file of that release's own stack local, with one control plane, one worker and the
// flannel preset. It also returns a checkout of that release.
func firstReleaseStack(t *testing.T) (s *harness.Stack, checkout string) {
	s, checkout = harness.SoakStack(t, "released", 1, 1), t.TempDir()
	archive := filepath.Join(t.TempDir(), "release.tar")
	harness.Run(t, "git", "archive", "--output", archive, firstRelease)
	harness.Run(t, "tar", "-xf", archive, "-C", checkout)

	// Today's types would write keys that it does not know.
	var file struct {
		Salt   string                                `json:"encryptionsalt"`
		Config map[string]map[string]json.RawMessage `json:"config"`
	}
	text, err := os.ReadFile(filepath.Join(checkout, harness.LocalFile))
	must.Succeed(t, err)
	must.Succeed(t, yaml.Unmarshal(text, &file))
	for key, value := range map[string]string{
		"name": strconv.Quote(s.StackName), "controlPlane": `{"replicas": 1}`, "workerPools": `{"general": {"replicas": 1}}`, "cni": `{"type": "flannel"}`,
		"addons": `{"metrics": {"chart": {"name": "metrics-server", "repository": "https://kubernetes-sigs.github.io/metrics-server", ` +
			`"values": {"args": ["--kubelet-insecure-tls"]}}}}`,
	} {
		file.Config[stackfile.ClusterKey][key] = json.RawMessage(value)
	}
	text, err = yaml.Marshal(file)
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(s.File, text, 0o600))
	s.KeepFile = true
	return s, checkout
}

// TestSoakFirstRelease takes over a live cluster that the first release has built.
func TestSoakFirstRelease(t *testing.T) {
	s, checkout := firstReleaseStack(t)
	harness.Setup(t, "the first release builds a cluster", func(t *testing.T) {
		// That release fails a node whose VM is busy.
		harness.Lab(t, "vcenter", "busy", "0", "0")
		defer harness.Lab(t, "vcenter", "busy", "0.05", "1s")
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
		mustOnlyGainTheRelay(t, s)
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
