// Package doctor looks at vSphere for a stack, without an update.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// Examine checks a stack's decrypted configuration against vSphere as if any pool were about to make a VM.
// It counts room and devices for the machines that do not exist yet. The error is for what stops it early.
func Examine(ctx context.Context, config map[string]string) (vcenter.Report, error) {
	return examine(ctx, config, func(spec.Endpoint) string { return "" })
}

// ExamineWithEndpoint also asks whether another cluster's API answers at the endpoint of one that does not exist yet.
func ExamineWithEndpoint(ctx context.Context, config map[string]string) (vcenter.Report, error) {
	return examine(ctx, config, func(endpoint spec.Endpoint) string { return kube.AskEndpoint(ctx, endpoint, pki.Pair{}) })
}

func examine(ctx context.Context, config map[string]string, ask func(spec.Endpoint) (holder string)) (vcenter.Report, error) {
	cluster, client, err := connect(config)
	if err != nil {
		return vcenter.Report{}, err
	}
	defer logOut(ctx, client)
	request := vcenter.Request{Cluster: cluster}
	if request.VMRefs, err = client.Fleet(cluster.Name, "").Survey(ctx); err != nil {
		return vcenter.Report{}, err
	}
	filled, exists := map[machine.Slot]bool{}, cluster.IsHosted()
	for _, vmRef := range request.VMRefs {
		if vmRef.Mark.Cluster == cluster.Name {
			filled[vmRef.Name.Slot], request.ID = true, cmp.Or(request.ID, vmRef.Mark.ClusterID)
			exists = exists || vmRef.Name.IsControlPlane()
		}
	}
	if request.Surroundings, err = client.Surroundings(ctx, request); err != nil {
		return vcenter.Report{}, err
	}
	var refusals spec.Problems
	if others := request.Surroundings.Neighbours; !exists {
		if others.Endpoint == "" {
			others.Endpoint = ask(cluster.Endpoint)
		}
		_, err := planner.Make(planner.Input{Cluster: cluster, Neighbours: others})
		refusals, _ = errors.AsType[spec.Problems](err)
	}
	for _, pool := range cluster.Pools() {
		for index := range *pool.Replicas {
			if slot := (machine.Slot{Pool: pool.Name, Index: index}); !filled[slot] {
				request.NewVMs = append(request.NewVMs, vcenter.NewVM{Name: machine.Name{Cluster: cluster.Name, Slot: slot, Generation: 1}})
			}
		}
	}
	report, err := client.Preflight(ctx, request)
	report.Problems, report.Warnings = append(refusals, report.Problems...), append(cluster.Warnings(), report.Warnings...)
	return report, err
}

// Look returns the machines of the cluster that the configuration names.
func Look(ctx context.Context, config map[string]string) ([]vcenter.Look, error) {
	cluster, client, err := connect(config)
	if err != nil {
		return nil, err
	}
	defer logOut(ctx, client)
	return client.Look(ctx, cluster.Name)
}

func connect(config map[string]string) (spec.Cluster, *vcenter.Client, error) {
	cluster, err := spec.Load([]byte(config[stackfile.ClusterKey]))
	problems, _ := errors.AsType[spec.Problems](err)
	settings, missing := Connection(config, cluster.VCenter)
	return cluster, vcenter.New(settings, false), slices.Concat(stackfile.CheckKeys(slices.Sorted(maps.Keys(config))), problems, missing).Err()
}

// logOut cannot fail: a session that is not ended expires by itself.
func logOut(ctx context.Context, client *vcenter.Client) {
	_ = client.Close(context.WithoutCancel(ctx))
}

// Connection takes each setting from the stack, or else from the environment, as the program does.
func Connection(config map[string]string, trust spec.Trust) (settings spec.VCenter, problems spec.Problems) {
	required := func(key, variable string) string {
		value := cmp.Or(config[key], os.Getenv(variable))
		if value == "" {
			problems = append(problems, spec.Unset(key, variable))
		}
		return value
	}
	settings = spec.VCenter{
		User: required(spec.UserField, spec.UserVariable), Password: required(spec.PasswordField, spec.PasswordVariable), Trust: trust,
	}
	if server := required(spec.ServerField, spec.ServerVariable); server != "" {
		var err error
		if settings.Server, err = spec.ParseServer(server); err != nil {
			problems.AddError(spec.ServerField, err)
		}
	}
	var unreadable spec.Problems
	settings.Insecure, unreadable = spec.ParseInsecure(cmp.Or(config[spec.InsecureField], os.Getenv(spec.InsecureVariable)))
	return settings, append(problems, unreadable...)
}
