package vcenter

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// A collector that follows a view of all VMs is answered here. The simulator's own reads every VM again for each change
// to any object, which takes minutes with hundreds of VMs, and it can fail to tell of one that is deleted.

// pageSize is vCenter's.
const pageSize = 100

// feed is one such collector.
type feed struct {
	paths   []string
	version int
	// changed is guarded by feeds.mu, since the observer adds to it.
	changed map[types.ManagedObjectReference]bool
	told    map[types.ManagedObjectReference][]types.DynamicProperty
}

type feeds struct {
	mu   sync.Mutex
	open map[types.ManagedObjectReference]*feed
}

func (f *feeds) touch(ref types.ManagedObjectReference) {
	if ref.Type != "VirtualMachine" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, feed := range f.open {
		feed.changed[ref] = true
	}
}

// routeFeed tells whether a call is for a feed.
func (v *VCenter) routeFeed(ctx *simulator.Context, call *simulator.Method) bool {
	if call.This.Type != "PropertyCollector" || call.This == v.client.ServiceContent.PropertyCollector || ctx.Session.Get(call.This) == nil {
		return false
	}
	v.feeds.mu.Lock()
	defer v.feeds.mu.Unlock()
	switch request := call.Body.(type) {
	case *types.CreateFilter:
		if objects, properties := request.Spec.ObjectSet, request.Spec.PropSet; len(objects) == 1 && objects[0].Obj.Type == "ContainerView" &&
			len(properties) == 1 && properties[0].Type == "VirtualMachine" {
			v.feeds.open[call.This] = &feed{
				paths: properties[0].PathSet, changed: map[types.ManagedObjectReference]bool{}, told: map[types.ManagedObjectReference][]types.DynamicProperty{},
			}
		}
	case *types.DestroyPropertyCollector:
		delete(v.feeds.open, call.This)
	case *types.WaitForUpdatesEx:
		return v.feeds.open[call.This] != nil && request.Options != nil && request.Options.MaxWaitSeconds != nil && *request.Options.MaxWaitSeconds == 0
	}
	return false
}

// nextPage takes some of the changed VMs.
func (v *VCenter) nextPage(f *feed) (page []types.ManagedObjectReference, more bool) {
	if f.version == 0 {
		for _, vm := range v.registry.All("VirtualMachine") {
			v.feeds.touch(vm.Reference())
		}
	}
	v.feeds.mu.Lock()
	defer v.feeds.mu.Unlock()
	all := slices.Collect(maps.Keys(f.changed))
	page = all[:min(len(all), pageSize)]
	for _, ref := range page {
		delete(f.changed, ref)
	}
	return page, len(all) > len(page)
}

func (v *VCenter) answerFeed(ctx *simulator.Context, request *types.WaitForUpdatesEx) soap.HasFault {
	v.feeds.mu.Lock()
	f := v.feeds.open[request.This]
	v.feeds.mu.Unlock()
	if version, _ := strconv.Atoi(request.Version); f == nil || version != f.version {
		return &methods.WaitForUpdatesExBody{Fault_: simulator.Fault("", new(types.InvalidCollectorVersion))}
	}
	page, more := v.nextPage(f)
	var updates []types.ObjectUpdate
	rights := v.rights("WaitForUpdatesEx")
	for _, ref := range page {
		found := f.read(ctx, ref)
		if isLeast(ctx) {
			found = rights.screenObjects(found, nil)
		}
		if update, changed := f.compare(ref, found); changed {
			updates = append(updates, update)
		}
	}
	response := new(types.WaitForUpdatesExResponse)
	if len(updates) > 0 || more {
		f.version++
		response.Returnval = &types.UpdateSet{
			Version: strconv.Itoa(f.version), Truncated: &more, FilterSet: []types.PropertyFilterUpdate{{Filter: request.This, ObjectSet: updates}},
		}
	}
	return &methods.WaitForUpdatesExBody{Res: response}
}

// read returns nothing for a VM that is gone.
func (f *feed) read(ctx *simulator.Context, ref types.ManagedObjectReference) []types.ObjectContent {
	read := new(simulator.PropertyCollector).RetrievePropertiesEx(ctx, &types.RetrievePropertiesEx{SpecSet: []types.PropertyFilterSpec{{
		ObjectSet: []types.ObjectSpec{{Obj: ref}}, PropSet: []types.PropertySpec{{Type: ref.Type, PathSet: f.paths}},
	}}}).(*methods.RetrievePropertiesExBody).Res
	if read == nil {
		return nil
	}
	return read.Returnval.Objects
}

// compare returns how a VM differs from what has been told of it.
func (f *feed) compare(ref types.ManagedObjectReference, found []types.ObjectContent) (update types.ObjectUpdate, changed bool) {
	before, known := f.told[ref]
	if len(found) == 0 {
		delete(f.told, ref)
		return types.ObjectUpdate{Kind: types.ObjectUpdateKindLeave, Obj: ref}, known
	}
	update = (types.ObjectUpdate{Kind: types.ObjectUpdateKindEnter, Obj: ref})
	if known {
		update.Kind = types.ObjectUpdateKindModify
	}
	now := found[0].PropSet
	f.told[ref] = now
	for _, path := range f.paths {
		if value := valueAt(now, path); !reflect.DeepEqual(value, valueAt(before, path)) {
			update.ChangeSet = append(update.ChangeSet, types.PropertyChange{Name: path, Op: types.PropertyChangeOpAssign, Val: value})
		}
	}
	return update, !known || len(update.ChangeSet) > 0
}

func valueAt(properties []types.DynamicProperty, path string) types.AnyType {
	for _, property := range properties {
		if property.Name == path {
			return property.Val
		}
	}
	return nil
}
