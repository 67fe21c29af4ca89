package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/tests/harness"
)

// mustTunnelOn looks at the VXLAN device of every node.
func mustTunnelOn(t *testing.T, port int) {
	t.Helper()
	for _, name := range harness.VMNames(t) {
		device := harness.Lab(t, "vm", "exec", name, "--", "ip", "-details", "link", "show", "flannel.1")
		if !strings.Contains(device, fmt.Sprintf("dstport %d ", port)) {
			t.Fatalf("%s does not tunnel on %d: %s", name, port, device)
		}
	}
}

// mustHaveMTU does not wait, since the update should have.
func mustHaveMTU(t *testing.T, mtu int) {
	t.Helper()
	const vxlanOverhead = 50
	for _, name := range harness.VMNames(t) {
		file := harness.Lab(t, "vm", "exec", name, "--", "cat", "/run/flannel/subnet.env")
		if !strings.Contains(file, "FLANNEL_MTU="+strconv.Itoa(mtu-vxlanOverhead)) {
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
