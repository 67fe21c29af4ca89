package operations

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAPlanAsTextAndAsMarkdown(t *testing.T) {
	many := Pool{Name: "batch"}
	for i := range 20 {
		many.Nodes = append(many.Nodes, fmt.Sprintf("prod-batch-%d-g1", i))
	}
	plan := Plan{Stack: "prod", Others: []Other{{Action: "update", Resource: "Release a|b <c> @d", Keys: []string{"values"}}}, Forecast: Forecast{
		Endpoint: "kube-vip", Pools: []Pool{{Name: "cp", Nodes: []string{"prod-cp-0-g2"}}, many},
		Changes: []Change{
			{Step: 1, Action: Replace, Pool: "cp", Node: "prod-cp-0-g2", Old: []string{"prod-cp-0-g1"}, Address: "10.20.0.21", Reason: "controlPlane.cpus changed"},
			{Step: 2, Action: Add, Pool: "batch", Node: "prod-batch-19-g1", Reason: "workerPools.batch.replicas is 20"},
			{Step: 3, Action: Remove, Pool: "old", Old: []string{"prod-old-0-g1"}, Reason: "workerPools.old is gone"},
		},
		LostVolumes: []forecast.Volume{
			{Name: "/srv/a_b", User: "the pod shop/cache-0", Nodes: []string{"prod-old-0-g1"}, Pools: []string{"old"}},
			{Name: "archive", User: "the claim shop/archive", Pools: []string{"cp", "old"}},
		},
		ControlPlanes: Serving{Now: 1, Lowest: 1, After: 1}, Workers: Serving{Now: 20, Lowest: 20, After: 20}, PeakExtra: Usage{CPUs: 4, MemoryMiB: 4608, Addresses: 1},
	}}
	golden.Check(t, "plan.txt", []byte(plan.Text()))
	golden.Check(t, "plan.md", []byte(plan.Markdown()))
}

func TestANameCannotStartALineOrSteerATerminal(t *testing.T) {
	for _, control := range []rune{'\r', '\n', '\v', '\f', 0, 0x1b, 0x7f, 0x85, 0x9b, 0x2028, 0x2029, 0x202e} {
		name := "a" + string(control) + "b"
		plan := Plan{Stack: "prod", Others: []Other{{Action: "create", Resource: name, Keys: []string{name}}}}
		plan.LostVolumes = []forecast.Volume{{Name: name}}
		for _, text := range []string{plan.Text(), plan.Markdown()} {
			if strings.Count(text, "a\uFFFDb") != 3 {
				t.Errorf("%q gets through:\n%q", control, text)
			}
		}
	}
}

func TestAccessThatCannotBeTakenBackIsRefused(t *testing.T) {
	must.Succeed(t, Access{User: "a", Group: "b", Life: time.Hour}.Check())
	for says, access := range map[string]Access{
		"name a user":  {Group: "b", Life: time.Hour},
		"system:":      {User: "a", Group: "system:masters", Life: time.Hour},
		"out of range": {User: "a", Group: "b", Life: LongestAccess + 1},
	} {
		must.Fail(t, access.Check(), says)
	}
}
