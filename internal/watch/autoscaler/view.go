package autoscaler

import (
	"fmt"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

// otherError is the autoscaler's class for a failure that is not known to be a lack of capacity.
const otherError = 99

// view is the cluster as the autoscaler is told of it. It stays the same through one of the autoscaler's rounds.
type view struct {
	Snapshot
	groups map[string]groupView
	// groupOf has the group of each instance.
	groupOf map[string]string
	hasVM   map[machine.Name]bool
}

// groupView has one instance for each slot, so a roll changes neither the group's size nor its number of nodes.
//
// A slot with a held node is left out, and taken off the size and the bounds. The autoscaler drains a node before it asks for
// its removal, so a refusal would come too late.
type groupView struct {
	group
	request   Request
	held      int
	instances []instance
}

type instance struct {
	id   string
	kind instanceKind
	slot slot
}

type instanceKind int

const (
	serving instanceKind = iota
	// rebuilding is a slot that an update is to fill whatever the autoscaler wants, as in a repair.
	rebuilding
	// requested is a machine that the autoscaler has asked for, with or without a VM yet.
	requested
	failed
	leaving
)

func newView(s Snapshot, groups map[string]group, requests Requests) *view {
	v := &view{Snapshot: s, groups: map[string]groupView{}, groupOf: map[string]string{}, hasVM: map[machine.Name]bool{}}
	for id, g := range groups {
		v.groups[id] = g.view(s.Cluster.Name, requests.of(g))
		for _, i := range v.groups[id].instances {
			v.groupOf[i.id] = id
		}
	}
	for _, vm := range s.VMs {
		v.hasVM[vm.Name] = true
	}
	return v
}

func (g group) view(cluster string, r Request) groupView {
	v := groupView{group: g, request: r}
	add := func(kind instanceKind, s slot, word string, number int) {
		// A provider ID has the BIOS UUID, which is not known before the clone.
		id := fmt.Sprintf("slipway://%s/%s/%s-%d", cluster, g.pool.Key(), word, number)
		if vm, found := s.vm(); found {
			id = vm.ProviderID()
		}
		v.instances = append(v.instances, instance{id: id, kind: kind, slot: s})
	}
	named, before := setOf(r.Remove), setOf(r.Slots)
	for _, index := range g.indexes() {
		switch s := g.slots[index]; {
		case named[s.name()]:
			add(leaving, s, "slot", index)
		case !before[index] && !s.hasServed():
		case s.held:
			v.held++
		case s.hasServed():
			add(serving, s, "slot", index)
		default:
			add(rebuilding, s, "slot", index)
		}
	}
	slots := g.sort(r)
	for n := range r.Target - slots.staying {
		var s slot
		if n < len(slots.adding) {
			s = g.slots[slots.adding[n]]
		}
		add(requested, s, "new", slots.staying+n)
	}
	for n := range r.Failed {
		add(failed, slot{}, "failed", n)
	}
	return v
}

func (g groupView) describe() *externalgrpc.Group {
	return &externalgrpc.Group{Id: g.pool.Key(), MinSize: int32(max(0, g.min-g.held)), MaxSize: int32(max(0, g.max-g.held))}
}

func (g groupView) targetSize() int { return g.request.Target + g.request.Failed - g.held }

func (g groupView) status(i instance) *externalgrpc.Status {
	switch i.kind {
	case serving:
		return &externalgrpc.Status{State: externalgrpc.State_STATE_RUNNING}
	case leaving:
		return &externalgrpc.Status{State: externalgrpc.State_STATE_DELETING}
	case failed:
		failure := &externalgrpc.Failure{Code: "UpdateFailed", Message: shorten(g.request.Failure), Class: otherError}
		return &externalgrpc.Status{State: externalgrpc.State_STATE_CREATING, Failure: failure}
	}
	return &externalgrpc.Status{State: externalgrpc.State_STATE_CREATING}
}

// groupFor also knows a node that has registered since the snapshot, which may be as old as the update that is running.
func (v *view) groupFor(node *externalgrpc.Node) (groupView, bool) {
	if id, found := v.groupOf[node.GetProviderId()]; found {
		return v.groups[id], true
	}
	name, alike := machine.ParseName(v.Cluster.Name, node.GetName())
	if !alike || node.GetLabels()[kubeadm.OwnerLabel] != v.ClusterID || v.hasVM[name] || name.Generation < v.Plan.Generation {
		return groupView{}, false
	}
	pool, _ := v.Cluster.Pool(name.Pool)
	g, found := v.groups[pool.At(name.Index).Key()]
	return g, found && !g.slots[name.Index].hasServed()
}
