// Package doctor looks at vSphere for a stack, without an update.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// Examine checks a stack's decrypted configuration against vSphere as if any pool were about to make a VM.
// It counts room and devices for the machines that do not exist yet. The error is for what stops it early.
func Examine(ctx context.Context, config map[string]string) (vcenter.Report, error) {
	cluster, account, err := load(config)
	if err != nil {
		return vcenter.Report{}, err
	}
	return examine(ctx, cluster, account, func(spec.Endpoint) string { return "" })
}

// ExamineWithEndpoint also asks whether another cluster's API answers at the endpoint of one that does not exist yet.
func ExamineWithEndpoint(ctx context.Context, config map[string]string) (vcenter.Report, error) {
	cluster, account, err := load(config)
	if err != nil {
		return vcenter.Report{}, err
	}
	return ExamineCluster(ctx, cluster, account)
}

// ExamineCluster is ExamineWithEndpoint for settings that have been checked, such as those in state.
func ExamineCluster(ctx context.Context, cluster spec.Cluster, account spec.VCenter) (vcenter.Report, error) {
	return examine(ctx, cluster, account, func(endpoint spec.Endpoint) string { return kube.AskEndpoint(ctx, endpoint, pki.Pair{}) })
}

func examine(ctx context.Context, cluster spec.Cluster, account spec.VCenter, ask func(spec.Endpoint) (holder string)) (_ vcenter.Report, err error) {
	client := vcenter.New(account, false)
	defer logOut(ctx, client)
	request := vcenter.Request{Cluster: cluster}
	request.VMRefs, err = client.ClusterVMs(cluster.Name, "").Survey(ctx)
	if err != nil {
		return vcenter.Report{}, err
	}
	sizing := planner.SlotInput{Cluster: cluster}
	filled, exists := map[machine.Slot]bool{}, cluster.IsHosted()
	for _, vmRef := range request.VMRefs {
		if vmRef.Mark.Cluster == cluster.Name {
			filled[vmRef.Name.Slot], request.ID = true, cmp.Or(request.ID, vmRef.Mark.ClusterID)
			exists = exists || vmRef.Name.IsControlPlane()
			sizing.VMs = append(sizing.VMs, machine.VM{Name: vmRef.Name})
		}
	}
	request.Cluster = cluster.WithSlots(planner.ChooseSlots(sizing))
	request.InventoryScan, err = client.InventoryScan(ctx, request)
	if err != nil {
		return vcenter.Report{}, err
	}
	var refusals spec.Problems
	others := request.InventoryScan.Neighbours
	if !exists {
		if others.Endpoint == "" {
			others.Endpoint = ask(cluster.Endpoint)
		}
		_, err := planner.Make(planner.Input{Cluster: cluster, Neighbours: others})
		if err != nil && !errors.As(err, &refusals) {
			return vcenter.Report{}, err
		}
	}
	for _, pool := range request.Cluster.Pools() {
		for _, index := range pool.Slots() {
			if slot := (machine.Slot{Pool: pool.Name, Index: index}); !filled[slot] {
				request.NewVMs = append(request.NewVMs, vcenter.NewVM{Name: machine.Name{Cluster: cluster.Name, Slot: slot, Generation: 1}})
			}
		}
	}
	report, err := client.Preflight(ctx, request)
	report.Problems, report.Warnings = append(refusals, report.Problems...), append(cluster.Warnings(), report.Warnings...)
	return report, err
}

func load(config map[string]string) (spec.Cluster, spec.VCenter, error) {
	cluster, err := spec.Load([]byte(config[stackfile.ClusterKey]))
	problems, refused := errors.AsType[spec.Problems](err)
	if err != nil && !refused {
		return cluster, spec.VCenter{}, err
	}
	settings, missing := connection.ForCommand(connection.KeysIn(config), cluster.VCenter)
	return cluster, settings, slices.Concat(stackfile.CheckKeys(slices.Sorted(maps.Keys(config))), problems, missing).Err()
}

// logOut cannot fail: a session that is not ended expires by itself.
func logOut(ctx context.Context, client *vcenter.Client) {
	_ = client.Close(context.WithoutCancel(ctx))
}
