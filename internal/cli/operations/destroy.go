package operations

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/provider/wire"
)

// DestroyPlan is what a destroy would remove.
type DestroyPlan struct {
	Stack    string   `json:"stack"`
	Machines []string `json:"machines"`
	Others   []string `json:"others"`
	// Warnings says what else is of no use afterwards.
	Warnings []string `json:"voided"`
	// LostVolumes are those that a cluster which lives on loses with the stack's workers.
	LostVolumes []Volume `json:"lostVolumes,omitempty"`
}

// PlanDestroy previews a destroy. It fails for a cluster that is protected.
func (s *Stack) PlanDestroy(ctx context.Context) (DestroyPlan, error) {
	steps, err := s.engine.PreviewDestroy(ctx)
	plan := DestroyPlan{Stack: s.Name(), Machines: []string{}, Others: []string{}, Warnings: []string{}}
	if err != nil {
		return plan, err
	}
	for _, step := range steps {
		if step.Type == wire.MachineType {
			plan.Machines = append(plan.Machines, step.Subject)
		} else if !step.IsOfAMachine() && !step.Background {
			plan.Others = append(plan.Others, step.Subject)
		}
	}
	slices.Sort(plan.Machines)
	slices.Sort(plan.Others)

	exported, records, err := s.records(ctx)
	if err != nil {
		return plan, err
	}
	for _, record := range records {
		// A pool or a cluster whose control plane is external has no keys to lose.
		cluster, api, _, err := reach(exported, record.Name())
		if err != nil {
			continue
		}
		nodes := lifecycle.TryListNodes(ctx, api)
		withoutSiblings(nodes, record, records)
		plan.Warnings = append(plan.Warnings, lifecycle.DestroyWarnings(cluster.Name, nodes)...)
	}
	for _, record := range records {
		lost, err := volumesLostByDestroy(ctx, exported, record)
		plan.LostVolumes = append(plan.LostVolumes, lost...)
		if err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// Destroy removes the stack's clusters, with their etcd, and all else in the stack.
func (s *Stack) Destroy(ctx context.Context) error {
	if s.poolsAreOfStoppedClusters(ctx) {
		return s.engine.DestroyAbandoningNodes(ctx)
	}
	return s.engine.Destroy(ctx)
}

// Text is the plan for a terminal or a log.
func (p DestroyPlan) Text() string {
	lines := []string{
		fmt.Sprintf("Destroying %s removes %d machines, with their disks and etcd, and %d other resources.", p.Stack, len(p.Machines), len(p.Others)),
	}
	for _, name := range p.Machines {
		lines = append(lines, "  "+name)
	}
	lines = append(lines, p.Warnings...)
	for _, volume := range p.LostVolumes {
		lines = append(lines, fmt.Sprintf("It destroys the volume %q, of %s.", volume.Name, volume.User))
	}
	return strings.Join(lines, "\n") + "\n"
}
