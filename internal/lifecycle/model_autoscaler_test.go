package lifecycle_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch"
	"github.com/slipway/slipway/internal/watch/autoscaler"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

// The cluster autoscaler's calls, and requests that somebody forges.

var (
	poolGrown      = newEvent("the watcher grew a pool")
	grownFromZero  = newEvent("the watcher grew a pool from zero")
	namedNodeWent  = newEvent("the watcher removed a node that the autoscaler had named")
	scalingFailed  = newEvent("a scaling failed")
	requestClamped = newEvent("a request beyond the bounds was met as far as they allow")
	requestRefused = newEvent("the autoscaler was refused")
)

type simAutoscaler struct {
	// requests is the ConfigMap's text.
	requests string
	// mayGo has the machines whose removal was ever asked for.
	mayGo map[string]bool
	// promised has the groups' sizes that the autoscaler was told of in this turn, and leaving the nodes that it was granted.
	promised map[string]int
	leaving  []string
	// excessive says that it has asked for more than the bounds allow.
	excessive bool
}

func (e *engine) ScalingRequests(context.Context, string) (text, version string, err error) {
	return e.watcher.requests, "", e.request()
}

func (e *engine) SetScalingRequests(_ context.Context, _, text, _ string) error {
	return e.change(func() { e.watcher.requests = text })
}

func (e *engine) CancelScaleDown(context.Context, string) error { return e.request() }

// autoscalerSnapshot is false when the watcher leaves the requests alone.
func (e *engine) autoscalerSnapshot(o watch.Observation) (autoscaler.Snapshot, bool) {
	applied := o.Applied
	refused := applied.Unfinished && !applied.ByRepair || o.Nodes == nil || machine.IsStopped(o.VMs)
	snapshot := autoscaler.Snapshot{Cluster: applied.Cluster, Plan: applied.Plan, ClusterID: identity.ID, VMs: o.VMs, Nodes: o.Nodes, Kube: e}
	return snapshot, !refused && autoscaler.Enabled(applied.Cluster)
}

func (e *engine) pendingScale(o watch.Observation) map[string]override.Scale {
	snapshot, serves := e.autoscalerSnapshot(o)
	if !serves {
		return nil
	}
	// An API that has just gone leaves nothing to do.
	scale, _ := autoscaler.Pending(e.t.Context(), snapshot, o.Now)
	return scale
}

func (e *engine) failScaling(o watch.Observation, asked map[string]override.Scale, cause error) {
	if snapshot, serves := e.autoscalerSnapshot(o); serves && len(asked) > 0 {
		_ = autoscaler.Fail(e.t.Context(), snapshot, asked, cause, o.Now)
	}
}

func (e *engine) cancelGrowth(pool string) {
	_ = autoscaler.CancelGrowth(e.t.Context(), e, e.cluster.Name, pool)
}

func (e *engine) askForScaling(o watch.Observation) {
	a := &e.watcher.simAutoscaler
	a.promised, a.leaving, a.excessive = map[string]int{}, nil, false
	snapshot, serves := e.autoscalerSnapshot(o)
	if !serves {
		return
	}
	var groups []spec.Pool
	for _, pool := range snapshot.Cluster.Workers() {
		if pool.Autoscale != nil {
			groups = append(groups, pool.ZonePools()...)
		}
	}
	if e.random.IntN(6) == 0 {
		group := pickOne(e, groups)
		e.forgeRequest(group)
		// It passes a slot whose VM is gone off as one on order. Whether that is given up or repaired depends on which comes first.
		if e.hasBrokenMachine() {
			defer delete(a.promised, group.Key())
		}
	}
	service := autoscaler.NewService(autoscaler.Options{
		Snapshot: func() (autoscaler.Snapshot, bool) { return snapshot, true }, Wake: func() {}, Log: slog.Default(),
	})
	for range e.random.IntN(4) {
		err := e.callAutoscaler(service, pickOne(e, groups))
		e.logf("the answer is %v", err)
		e.happened(requestRefused, err != nil)
	}
	if _, err := service.Refresh(e.t.Context(), nil); err != nil {
		return
	}
	for _, group := range groups {
		instances, err := service.NodeGroupNodes(e.t.Context(), &externalgrpc.GroupQuery{Group: group.Key()})
		must.Succeed(e.t, err)
		a.promised[group.Key()] = 0
		for _, instance := range instances.GetInstances() {
			if status := instance.GetStatus(); status.GetState() != externalgrpc.State_STATE_DELETING && status.GetFailure() == nil {
				a.promised[group.Key()]++
			}
		}
	}
}

func (e *engine) callAutoscaler(service externalgrpc.CloudProviderServer, group spec.Pool) (err error) {
	a, ctx, id := &e.watcher.simAutoscaler, e.t.Context(), group.Key()
	members := e.membersOf(group)
	switch choice := e.random.IntN(6); {
	case choice == 0:
		e.logf("the autoscaler takes one back from %s", id)
		_, err = service.NodeGroupDecreaseTargetSize(ctx, &externalgrpc.Resize{Group: id, Delta: -1})
	case choice > 2 || len(members) == 0:
		delta := pickOne(e, []int32{1, 1, 2, 100})
		e.logf("the autoscaler asks for %d more in %s", delta, id)
		_, err = service.NodeGroupIncreaseSize(ctx, &externalgrpc.Resize{Group: id, Delta: delta})
		a.excessive = a.excessive || err == nil && delta == 100
	default:
		vm := pickOne(e, members)
		e.logf("the autoscaler gives up %s", vm.name)
		node := &externalgrpc.Node{Name: vm.name, ProviderId: vm.ProviderID()}
		_, err = service.NodeGroupDeleteNodes(ctx, &externalgrpc.Deletion{Group: id, Nodes: []*externalgrpc.Node{node}})
		if err == nil {
			a.allow(vm.name)
			a.leaving = append(a.leaving, vm.name)
		}
	}
	return err
}

func (a *simAutoscaler) allow(name string) {
	if a.mayGo == nil {
		a.mayGo = map[string]bool{}
	}
	a.mayGo[name] = true
}

func (e *engine) membersOf(group spec.Pool) []*simVM {
	whole, _ := e.agreed.cluster.Pool(group.Name)
	return slices.DeleteFunc(slices.Clone(e.vms), func(vm *simVM) bool {
		return vm.Name.Pool != group.Name || whole.At(vm.Name.Index).Key() != group.Key()
	})
}

// forgeRequest is what anyone can do who may write to kube-system. It can take only an autoscaled group's own machines.
func (e *engine) forgeRequest(group spec.Pool) {
	request := autoscaler.Request{Target: pickOne(e, []int{-1, 0, 1000}), Bounds: *group.Autoscale, At: time.Now()}
	for _, vm := range e.vms {
		if e.random.IntN(2) == 0 {
			request.Remove = append(request.Remove, vm.name)
		}
	}
	for _, vm := range e.membersOf(group) {
		if slices.Contains(request.Remove, vm.name) {
			e.watcher.allow(vm.name)
		}
	}
	text, err := json.Marshal(autoscaler.Requests{group.Key(): request})
	must.Succeed(e.t, err)
	e.logf("somebody writes the request %s", text)
	e.watcher.requests, e.watcher.excessive = string(text), request.Target == 1000
}

func (e *engine) countScaling(scale map[string]override.Scale, existed []string, err error) {
	e.happened(scalingFailed, len(scale) > 0 && err != nil)
	for pool, asked := range scale {
		inOther := func(name string) bool { return e.parse(name).Pool != pool }
		before, after := len(slices.DeleteFunc(slices.Clone(existed), inOther)), len(slices.DeleteFunc(e.vmNames(), inOther))
		e.happened(poolGrown, err == nil && after > before)
		e.happened(grownFromZero, err == nil && after > before && before == 0)
		e.happened(namedNodeWent, err == nil && after < before && len(asked.Remove) > 0)
	}
}

// checkScaled holds after a turn of the watcher's in which nothing was in its way.
func (e *engine) checkScaled() {
	for _, pool := range e.agreed.cluster.Workers() {
		for _, group := range pool.ZonePools() {
			if want, promised := e.watcher.promised[group.Key()]; promised && len(e.membersOf(group)) != want {
				e.violate("%s has %d machines, and the autoscaler was promised %d", group.Key(), len(e.membersOf(group)), want)
			}
		}
	}
	for _, name := range e.watcher.leaving {
		if e.vm(name) != nil {
			e.violate("%s stays, although the autoscaler was granted its removal", name)
		}
	}
	e.happened(requestClamped, e.watcher.excessive)
}
