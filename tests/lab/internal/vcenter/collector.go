package vcenter

import (
	"slices"
	"sync"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// The official plugin shares a session's default collector between concurrent waits. The simulator tells each
// task's outcome once, to whichever wait asks first, and the task's own wait then hangs.

// watchSpan is far longer than a client takes between making a filter and asking for its first updates.
const watchSpan = 30 * time.Second

// watchedTasks are those for which sessions have lately made a filter.
type watchedTasks struct {
	mu      sync.Mutex
	watches []watch
}

type watch struct {
	session string
	task    types.ManagedObjectReference
	since   time.Time
}

func (w *watchedTasks) add(ctx *simulator.Context, task types.ManagedObjectReference) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watches = append(w.watches, watch{ctx.Session.Key, task, time.Now()})
}

func (w *watchedTasks) of(ctx *simulator.Context) (tasks []types.ManagedObjectReference) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watches = slices.DeleteFunc(w.watches, func(x watch) bool { return time.Since(x.since) > watchSpan })
	for _, x := range w.watches {
		if x.session == ctx.Session.Key {
			tasks = append(tasks, x.task)
		}
	}
	return tasks
}

// holdFilter delays a filter on the default collector until what it waits for has happened, so that the
// first answer is the last.
func (o *overrides) holdFilter(ctx *simulator.Context, request *types.CreateFilter) {
	if request.This != o.v.client.ServiceContent.PropertyCollector {
		return
	}
	for _, watched := range request.Spec.ObjectSet {
		switch watched.Obj.Type {
		case "Task":
			_, _ = o.v.await(ctx, watched.Obj) // the client reads the outcome through its filter
			o.watched.add(ctx, watched.Obj)
		case "VirtualMachine":
			poll(ctx, func() bool { return !o.v.shuttingDown(watched.Obj) })
		}
	}
}

// WaitForUpdatesEx answers a wait that has seen nothing yet with every watched task, whoever else has been told.
func (o *overrides) WaitForUpdatesEx(ctx *simulator.Context, request *types.WaitForUpdatesEx) soap.HasFault {
	if request.This != o.v.client.ServiceContent.PropertyCollector {
		return o.v.answerFeed(ctx, request)
	}
	set := &types.UpdateSet{Version: "-"}
	for _, ref := range o.watched.of(ctx) {
		task, ok := o.v.registry.Get(ref).(*simulator.Task)
		if !ok {
			continue
		}
		change := types.PropertyChange{Name: "info", Op: types.PropertyChangeOpAssign}
		ctx.WithLock(task, func() { change.Val = task.Info })
		set.FilterSet = append(set.FilterSet, types.PropertyFilterUpdate{
			Filter:    o.Self,
			ObjectSet: []types.ObjectUpdate{{Kind: types.ObjectUpdateKindEnter, Obj: ref, ChangeSet: []types.PropertyChange{change}}},
		})
	}
	return &methods.WaitForUpdatesExBody{Res: &types.WaitForUpdatesExResponse{Returnval: set}}
}
