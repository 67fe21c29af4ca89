package tests

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// lightStack has one real control plane, and workers that are goroutines of the lab's.
func lightStack(t *testing.T, workers int) *stack {
	t.Helper()
	s := newStack(t, "light"+strconv.Itoa(workers), 1, workers)
	s.PodSubnet = netip.MustParsePrefix("10.240.0.0/13")
	// They run no pod: neither a probe, nor CoreDNS.
	s.Bootstrap.SkipNetworkCheck = true
	s.pool(func(p *spec.WorkerPool) {
		p.Image = spec.Image{Template: "light-kube-v1.34.3"}
		p.Taints = []spec.Taint{{Key: "example.test/light", Effect: "NoSchedule"}}
		// They have no card, so their subnet need not exist.
		p.Network = decode[spec.Network](t, []byte(`{"name": "apps-seg-b", "subnet": "10.24.0.0/22", "gateway": "10.24.0.1", "addresses": ["10.24.0.10-10.24.3.250"]}`))
	})
	return s
}

type load struct {
	Calls  map[string]int
	Clones int
}

// takeLoad returns what vCenter has been asked since the last call.
func takeLoad(t *testing.T) load { return decode[load](t, run(t, "lab", "vcenter", "load", "--json")) }

func TestSoakManyWorkers(t *testing.T) {
	onlyInSoak(t)
	const workers, bound = 12, 3
	s := lightStack(t, 0)
	s.up(t)
	step(t, "clones are bounded, whatever the engine allows", func(t *testing.T) {
		lab(t, "vcenter", "clone-delay", "2s")
		defer lab(t, "vcenter", "clone-delay", "0s")
		s.Bootstrap.ConcurrentClones = bound
		s.pool(func(p *spec.WorkerPool) { p.Replicas = new(workers) })
		takeLoad(t)
		s.up(t, "--parallel", "32")
		if clones := takeLoad(t).Clones; clones != bound {
			t.Errorf("%d VMs were cloned at once, want %d", clones, bound)
		}
		s.mustBeWhole(t)
	})
	step(t, "most of them leave", func(t *testing.T) {
		s.pool(func(p *spec.WorkerPool) { p.Replicas = new(1) })
		s.up(t)
		s.mustBeWhole(t)
		s.destroy(t)
	})
}

const skipCheckpoints = "PULUMI_SKIP_CHECKPOINTS"

func TestBenchScale(t *testing.T) {
	benchmark(t)
	small, large := grow(t, 50, "", compareWithBare), grow(t, 500, "", compareWithBare)
	figure(t, "growth_500_over_50", large.seconds/small.seconds)
	figure(t, "vcenter_calls_growth", large.calls/small.calls)
}

// TestBenchUnsaved shows how much of that growth is the engine's, which otherwise serialises the whole state at each step.
func TestBenchUnsaved(t *testing.T) {
	benchmark(t)
	t.Setenv(skipCheckpoints, "true")
	small, large := grow(t, 50, "_unsaved"), grow(t, 500, "_unsaved")
	figure(t, "growth_500_over_50_unsaved", large.seconds/small.seconds)
}

// cost has the provider's calls for each node.
type cost struct{ seconds, calls float64 }

// grow builds a cluster from nothing, lets others use it, and destroys it.
func grow(t *testing.T, workers int, suffix string, uses ...func(*testing.T, *stack)) (c cost) {
	size := strconv.Itoa(workers) + suffix
	step(t, size, func(t *testing.T) {
		s := lightStack(t, workers)
		if workers < 100 {
			// Nothing that is timed may have to be compiled.
			s.must(t, "preview")
		}
		takeLoad(t)
		var peak float64
		c.seconds = seconds(func() { peak = runWatched(t, s.command(t, "up", "--yes")) })
		c.calls = float64(takeLoad(t).Calls["slipway"]) / float64(workers+1)
		must.Succeed(t, checkReady(t.Context(), s.client(t), workers+1))
		figure(t, "up_"+size+"_s", c.seconds)
		figure(t, "peak_mib_"+size, peak)
		figure(t, "vcenter_calls_"+size, c.calls)
		for _, use := range uses {
			use(t, s)
		}
		// This is not measured, and would take as long again.
		t.Setenv(skipCheckpoints, "true")
		s.destroy(t)
	})
	return c
}

func compareWithBare(t *testing.T, s *stack) {
	bare := newBaseline(t, "bare")
	bare.adopt(t, s.export(t))
	times := medians(func() { s.must(t, "preview", "--expect-no-changes") }, func() { bare.pulumi(t, "preview", "--expect-no-changes") })
	size := strconv.Itoa(*s.WorkerPools["general"].Replicas)
	figure(t, "noop_"+size+"_s", times[0])
	figure(t, "noop_bare_"+size+"_s", times[1])
	figure(t, "noop_vs_bare_"+size, times[0]/times[1])
}

type exported struct {
	Version    int                  `json:"version"`
	Deployment apitype.DeploymentV3 `json:"deployment"`
}

// adopt gives the program bare a stack's workers' VMs, as if it had made them.
func (b baseline) adopt(t *testing.T, state []byte) {
	theirs := decode[exported](t, state)
	urn := func(kind, name string) resource.URN {
		return resource.URN("urn:pulumi:" + b.name + "::" + b.name + "::" + kind + "::" + name)
	}
	top := apitype.ResourceV3{URN: urn(string(resource.RootStackType), b.name+"-"+b.name), Type: resource.RootStackType}
	ours := exported{apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentV3{Manifest: theirs.Deployment.Manifest, Resources: []apitype.ResourceV3{top}}}
	inputs, provider := map[string]map[string]any{}, ""
	for _, r := range theirs.Deployment.Resources {
		kept := apitype.ResourceV3{URN: urn(string(r.Type), r.URN.Name()), Custom: true, ID: r.ID, Type: r.Type, Inputs: r.Inputs, Outputs: r.Outputs, Parent: top.URN}
		switch {
		case r.Type == "pulumi:providers:vsphere":
			provider = string(kept.URN) + "::" + string(r.ID)
		case strings.HasPrefix(string(r.Type), "vsphere:") && strings.Contains(r.URN.Name(), "general"):
			kept.Provider, inputs[r.URN.Name()] = provider, r.Inputs
		default:
			continue
		}
		ours.Deployment.Resources = append(ours.Deployment.Resources, kept)
	}
	writeJSON(t, filepath.Join(b.dir, "vms.json"), inputs)
	writeJSON(t, filepath.Join(b.dir, "state.json"), ours)
	b.pulumi(t, "stack", "import", "--file", filepath.Join(b.dir, "state.json"))
}

func writeJSON[T any](t *testing.T, path string, value T) {
	t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(path, append(data, '\n'), 0o644))
}
