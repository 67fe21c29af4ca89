package tests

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
)

const (
	// firstRelease built its clusters with no record of their pod network.
	firstRelease     = "1a97d05"
	firstReleasePort = 8472
)

// mustTunnelOn looks at the VXLAN device of every node.
func mustTunnelOn(t *testing.T, port int) {
	t.Helper()
	for _, name := range vmNames(t) {
		if device := lab(t, "vm", "exec", name, "--", "ip", "-details", "link", "show", "flannel.1"); !strings.Contains(device, fmt.Sprintf("dstport %d ", port)) {
			t.Fatalf("%s does not tunnel on %d: %s", name, port, device)
		}
	}
}

// mustHaveMTU does not wait, since the update should have.
func mustHaveMTU(t *testing.T, mtu int) {
	t.Helper()
	const vxlanOverhead = 50
	for _, name := range vmNames(t) {
		if file := lab(t, "vm", "exec", name, "--", "cat", "/run/flannel/subnet.env"); !strings.Contains(file, "FLANNEL_MTU="+strconv.Itoa(mtu-vxlanOverhead)) {
			t.Fatalf("flannel on %s has not taken the MTU %d:\n%s", name, mtu, file)
		}
	}
}

// podNetworkSteps needs a live cluster with the flannel preset, a worker and no balancer VMs. It replaces that worker.
// Its stack must be from newStack.
func (s *stack) podNetworkSteps(t *testing.T) {
	flannel := func(key string, value int) {
		s.CNI.Flannel = &spec.Preset{Values: spec.Values{"flannel": map[string]any{key: value}}}
	}
	step(t, "the tunnels avoid the ports that VMware breaks, and stay there", func(t *testing.T) {
		mustTunnelOn(t, cni.Port)
		s.refuses(t, func() { flannel("backendPort", 9000) }, upArgs(), "cni.flannel.changePortFrom")
	})
	soakStep(t, "a changed value has taken effect when the update ends", func(t *testing.T) {
		before := vms(t)
		flannel("mtu", 1400)
		s.up(t)
		mustHaveMTU(t, 1400)
		mustTunnelOn(t, cni.Port)
		mustBeUntouched(t, before)
	})
	soakStep(t, "a worker is replaced while the repository is away", func(t *testing.T) {
		lab(t, "charts", "off")
		defer lab(t, "charts", "on")
		worker := inPool(vmNames(t), "general")[0]
		s.refuses(t, func() { s.Replace = []string{worker}; flannel("mtu", 1300) }, upArgs(), "cni.flannel", "is away")
		s.fails(t, []string{"preview"}, "--exclude '"+forecast.ReleasePattern("cni.flannel")+"'")

		// Its cache is empty, as a CI runner's is.
		fresh := install(t, s)
		fresh.exits(t, 0, "replace --yes "+worker, "stay as they are: cni.flannel")
		if slices.Contains(vmNames(t), worker) {
			t.Fatalf("%s is still there", worker)
		}
		mustHaveMTU(t, 1400)
		fresh.exits(t, 0, "plan --detailed-exitcode")
	})
	soakStep(t, "the releases are as they were once it is back", func(t *testing.T) {
		if out := s.up(t); strings.Contains(out, " updated") {
			t.Fatalf("something was updated:\n%s", out)
		}
		s.mustBeWhole(t)
	})
}

// firstReleaseStack has the stack file of that release's own stack local, with one control plane, one worker and the
// flannel preset. It also returns a checkout of that release.
func firstReleaseStack(t *testing.T) (s *stack, checkout string) {
	s, checkout = soakStack(t, "released", 1, 1), t.TempDir()
	archive := filepath.Join(t.TempDir(), "release.tar")
	run(t, "git", "archive", "--output", archive, firstRelease)
	run(t, "tar", "-xf", archive, "-C", checkout)

	// Today's types would write keys that it does not know.
	var file struct {
		Salt   string                                `json:"encryptionsalt"`
		Config map[string]map[string]json.RawMessage `json:"config"`
	}
	text, err := os.ReadFile(filepath.Join(checkout, localFile))
	must.Succeed(t, err)
	must.Succeed(t, yaml.Unmarshal(text, &file))
	for key, value := range map[string]string{
		"name": strconv.Quote(s.name), "controlPlane": `{"replicas": 1}`, "workerPools": `{"general": {"replicas": 1}}`, "cni": `{"type": "flannel"}`,
		"addons": `{"metrics": {"chart": {"name": "metrics-server", "repository": "https://kubernetes-sigs.github.io/metrics-server", ` +
			`"values": {"args": ["--kubelet-insecure-tls"]}}}}`,
	} {
		file.Config[stackfile.ClusterKey][key] = json.RawMessage(value)
	}
	text, err = yaml.Marshal(file)
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(s.file, text, 0o600))
	s.kept = true
	return s, checkout
}

// set edits a stack file that is kept.
func (s *stack) set(t *testing.T, path, value string) {
	t.Helper()
	run(t, "pulumi", "config", "set", "--stack", s.name, "--config-file", s.file, "--path", "cluster."+path, value)
	report, err := stackfile.CheckFile(s.file)
	must.Succeed(t, err)
	s.Cluster = report.Cluster
}

// TestSoakFirstRelease takes over a live cluster that the first release has built.
func TestSoakFirstRelease(t *testing.T) {
	s, checkout := firstReleaseStack(t)
	step(t, "the first release builds a cluster", func(t *testing.T) {
		// That release fails a node whose VM is busy.
		lab(t, "vcenter", "busy", "0", "0")
		defer lab(t, "vcenter", "busy", "0.05", "1s")
		s.up(t, "--cwd", checkout)
		mustTunnelOn(t, firstReleasePort)
	})
	client := s.client(t)
	revisions := func(t *testing.T) (names []string) {
		records, err := client.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
		must.Succeed(t, err)
		for _, record := range records.Items {
			names = append(names, record.Name)
		}
		return names
	}
	built := revisions(t)

	step(t, "today's plan changes nothing in the cluster, and the next is empty", func(t *testing.T) {
		before := vms(t)
		s.mustOnlyGainTheRelay(t)
		s.up(t)
		mustBeUntouched(t, before)
		s.mustBeSettled(t)
		s.up(t, "--expect-no-changes")
	})
	web := app{name: "web", replicas: 2}
	step(t, "a new worker is reached from the old control plane", func(t *testing.T) {
		web.deploy(t, client)
		old := vmNames(t)
		s.set(t, "workerPools.general.cpus", "3")
		s.up(t)
		if worker := inPool(vmNames(t), "general")[0]; slices.Contains(old, worker) {
			t.Fatalf("%s was not replaced", worker)
		}
		mustTunnelOn(t, firstReleasePort)
		t.Log(fetchFrom(t, client, inPool(old, spec.ControlPlanePool)[0], web))
	})
	step(t, "the control plane rolls, with the releases untouched", func(t *testing.T) {
		s.set(t, "controlPlane.cpus", "3")
		s.up(t)
		s.mustBeWhole(t)
		mustTunnelOn(t, firstReleasePort)
		mustEqual(t, "Helm's revisions", revisions(t), built)
		t.Log(fetchFrom(t, client, inPool(vmNames(t), spec.ControlPlanePool)[0], web))
	})
	step(t, "a changed value takes effect, and the port stays", func(t *testing.T) {
		s.set(t, "cni.flannel.values.flannel.mtu", "1400")
		s.up(t)
		mustHaveMTU(t, 1400)
		mustTunnelOn(t, firstReleasePort)
	})
	step(t, "the port moves when the user accepts that", func(t *testing.T) {
		s.set(t, "cni.flannel.values.flannel.backendPort", strconv.Itoa(cni.Port))
		s.fails(t, upArgs(), "cni.flannel.changePortFrom")
		s.set(t, "cni.flannel.changePortFrom", strconv.Itoa(firstReleasePort))
		s.up(t)
		mustTunnelOn(t, cni.Port)
		t.Log(fetchFrom(t, client, inPool(vmNames(t), spec.ControlPlanePool)[0], web))
		eventually(t, time.Minute, func(ctx context.Context) error { return checkReady(ctx, client, 2) })
		s.mustBeSettled(t)
	})
	s.destroy(t)
}
