package pipeline

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/golden"
	"github.com/slipway/slipway/internal/must"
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
		ControlPlanes: Serving{Now: 1, Lowest: 1, After: 1}, Workers: Serving{Now: 20, Lowest: 20, After: 20}, PeakExtra: Usage{CPUs: 4, MemoryMiB: 4608, Addresses: 1},
	}}
	golden.Check(t, "plan.txt", []byte(plan.Text()))
	golden.Check(t, "plan.md", []byte(plan.Markdown()))
}

func TestAccessThatCannotBeTakenBackIsRefused(t *testing.T) {
	must.Succeed(t, Access{"a", "b", time.Hour}.Check())
	for says, access := range map[string]Access{
		"name a user": {"", "b", time.Hour}, "system:": {"a", "system:masters", time.Hour}, "out of range": {"a", "b", LongestAccess + 1},
	} {
		must.Fail(t, access.Check(), says)
	}
}
