package bench

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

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
func grow(t *testing.T, workers int, suffix string, uses ...func(*testing.T, *harness.Stack)) (c cost) {
	size := strconv.Itoa(workers) + suffix
	passed := t.Run(size, func(t *testing.T) {
		s := harness.LightStack(t, workers)
		if workers < 100 {
			// Nothing that is timed may have to be compiled.
			s.Pulumi(t, "preview")
		}
		harness.TakeLoad(t)
		var peak float64
		c.seconds = seconds(func() { peak = runWatched(t, s.Command(t, "up", "--yes")) })
		c.calls = float64(harness.TakeLoad(t).Calls["slipway"]) / float64(workers+1)
		must.Succeed(t, harness.CheckReady(t.Context(), s.Client(t), workers+1))
		figure(t, "up_"+size+"_s", c.seconds)
		figure(t, "peak_mib_"+size, peak)
		figure(t, "vcenter_calls_"+size, c.calls)
		for _, use := range uses {
			use(t, s)
		}
		// This is not measured, and would take as long again.
		t.Setenv(skipCheckpoints, "true")
		s.Destroy(t)
	})
	if !passed {
		t.FailNow()
	}
	return c
}

func compareWithBare(t *testing.T, s *harness.Stack) {
	bare := newBaseline(t, "bare")
	bare.adopt(t, s.Export(t))
	times := medians(func() { s.Pulumi(t, "preview", "--expect-no-changes") }, func() { bare.pulumi(t, "preview", "--expect-no-changes") })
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
	theirs := harness.Decode[exported](t, state)
	urn := func(kind, name string) resource.URN {
		return resource.URN("urn:pulumi:" + b.name + "::" + b.name + "::" + kind + "::" + name)
	}
	top := apitype.ResourceV3{URN: urn(string(resource.RootStackType), b.name+"-"+b.name), Type: resource.RootStackType}
	ours := exported{
		apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentV3{Manifest: theirs.Deployment.Manifest, Resources: []apitype.ResourceV3{top}},
	}
	inputs, provider := map[string]map[string]any{}, ""
	for _, r := range theirs.Deployment.Resources {
		kept := apitype.ResourceV3{
			URN: urn(string(r.Type), r.URN.Name()), Custom: true, ID: r.ID, Type: r.Type, Inputs: r.Inputs, Outputs: r.Outputs, Parent: top.URN,
		}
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
	harness.WriteJSON(t, filepath.Join(b.dir, "vms.json"), inputs)
	harness.WriteJSON(t, filepath.Join(b.dir, "state.json"), ours)
	b.pulumi(t, "stack", "import", "--file", filepath.Join(b.dir, "state.json"))
}
