package vcenter

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/semaphore"

	"github.com/slipway/slipway/internal/bootstrap/guest"
)

// watch follows every VM in vCenter through one property collector, so that a survey costs only what has changed since the
// last. It says which VMs exist, and when one has changed. A VM's status is always read from the VM itself.
type watch struct {
	// requestLock is held during a request, since a collector answers one at a time.
	requestLock *semaphore.Weighted
	// The session's objects. client is nil while there are none.
	client    *vim25.Client
	collector *property.Collector
	container *view.ContainerView
	version   string
	// asked is when the last complete update began. It is zero when the collector must be made anew.
	asked time.Time

	mu        sync.Mutex
	vms       map[types.ManagedObjectReference]watched
	revisions uint64
}

// watched is never changed in place.
type watched struct {
	types.ObjectContent
	revision uint64
}

func newWatch() *watch { return &watch{requestLock: semaphore.NewWeighted(1)} }

func watchedProperties() []string {
	properties := append(slices.Clone(surveyProperties), "runtime.powerState", "guest.ipAddress", "network")
	for _, key := range guest.WatchedKeys {
		properties = append(properties, keyProperty(key))
	}
	return properties
}

// catchUp fetches every change that happened before a moment. Concurrent callers share one request.
func (w *watch) catchUp(ctx context.Context, client *vim25.Client, moment time.Time) error {
	err := w.requestLock.Acquire(ctx, 1)
	if err != nil {
		return err
	}
	defer w.requestLock.Release(1)
	if w.client == client && w.asked.After(moment) {
		return nil
	}
	began := time.Now()
	known := maps.Clone(w.all())
	if w.client != client || w.asked.IsZero() {
		known = map[types.ManagedObjectReference]watched{}
		err = w.restart(ctx, client)
	}
	if err == nil {
		err = w.ask(ctx, known)
	}
	if err != nil {
		// An answer may have been lost, with changes that are never told again.
		w.asked = time.Time{}
		if isGone(err) || fault.Is(err, &types.InvalidCollectorVersion{}) {
			return fmt.Errorf("%w: %s", errTryAgain, err.Error())
		}
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.vms = known
	w.asked = began
	return nil
}

// invalidate makes the next catchUp read everything again.
func (w *watch) invalidate(ctx context.Context) {
	if w.requestLock.Acquire(ctx, 1) == nil {
		w.asked = time.Time{}
		w.requestLock.Release(1)
	}
}

func (w *watch) restart(ctx context.Context, client *vim25.Client) error {
	if w.client == client {
		// What cannot be destroyed goes with its session.
		_ = w.collector.Destroy(ctx)
		_ = w.container.Destroy(ctx)
	}
	w.client = nil
	w.version = ""
	container, err := view.NewManager(client).CreateContainerView(ctx, client.ServiceContent.RootFolder, []string{"VirtualMachine"}, true)
	if err != nil {
		return err
	}
	collector, err := property.DefaultCollector(client).Create(ctx)
	if err != nil {
		return err
	}
	w.client = client
	w.collector = collector
	w.container = container
	_, err = collector.CreateFilter(ctx, types.CreateFilter{Spec: types.PropertyFilterSpec{
		ObjectSet: []types.ObjectSpec{{
			Obj: container.Reference(), Skip: new(true),
			SelectSet: []types.BaseSelectionSpec{&types.TraversalSpec{Type: "ContainerView", Path: "view"}},
		}},
		PropSet: []types.PropertySpec{{Type: "VirtualMachine", PathSet: watchedProperties()}},
	}})
	return err
}

// ask applies the changes so far. It does not wait for more, since that would block other callers.
func (w *watch) ask(ctx context.Context, known map[types.ManagedObjectReference]watched) error {
	for first := true; ; first = false {
		response, err := methods.WaitForUpdatesEx(ctx, w.client, &types.WaitForUpdatesEx{
			This: w.collector.Reference(), Version: w.version, Options: &types.WaitOptions{MaxWaitSeconds: new(int32(0))},
		})
		switch {
		case err != nil:
			return err
		case response.Returnval == nil && first:
			return nil
		case response.Returnval == nil:
			return fmt.Errorf("%w: a list of changes broke off", errTryAgain)
		}
		w.version = response.Returnval.Version
		for _, filter := range response.Returnval.FilterSet {
			if len(filter.MissingSet) > 0 {
				return fmt.Errorf("%w: %s is missing", errTryAgain, filter.MissingSet[0].Obj)
			}
			for _, update := range filter.ObjectSet {
				if err := checkSession(update.MissingSet); err != nil {
					return err
				}
				if update.Kind == types.ObjectUpdateKindLeave {
					delete(known, update.Obj)
					continue
				}
				w.revisions++
				known[update.Obj] = watched{updated(known[update.Obj].ObjectContent, update), w.revisions}
			}
		}
		if !isSet(response.Returnval.Truncated) {
			return nil
		}
	}
}

func updated(old types.ObjectContent, update types.ObjectUpdate) types.ObjectContent {
	if update.Kind == types.ObjectUpdateKindEnter {
		old = types.ObjectContent{}
	}
	now := types.ObjectContent{Obj: update.Obj, PropSet: slices.Clone(old.PropSet), MissingSet: slices.Clone(old.MissingSet)}
	for _, change := range update.ChangeSet {
		now.PropSet = slices.DeleteFunc(now.PropSet, func(p types.DynamicProperty) bool { return p.Name == change.Name })
		now.MissingSet = slices.DeleteFunc(now.MissingSet, func(p types.MissingProperty) bool { return p.Path == change.Name })
		if change.Val != nil {
			now.PropSet = append(now.PropSet, types.DynamicProperty{Name: change.Name, Val: change.Val})
		}
	}
	now.MissingSet = append(now.MissingSet, update.MissingSet...)
	return now
}

// all returns a map that must not be changed. catchUp replaces it, so it needs no copy.
func (w *watch) all() map[types.ManagedObjectReference]watched {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.vms
}

// revision changes whenever catchUp finds a change to the VM.
func (w *watch) revision(ref types.ManagedObjectReference) uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.vms[ref].revision
}
