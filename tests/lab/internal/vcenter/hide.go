package vcenter

import (
	"reflect"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// This file takes out of an answer what the least account may not read.

// viewable has the properties that the reference gives to System.View, for every entity and by type. All others need System.Read.
var viewable = map[string][]string{
	"ManagedEntity": {
		"name", "parent", "effectiveRole", "tag", "customValue", "value", "availableField", "declaredAlarmState", "triggeredAlarmState",
	},
	"Folder":                 {"childEntity", "childType", "namespace"},
	"Datacenter":             {"vmFolder", "hostFolder", "datastoreFolder", "networkFolder", "configuration"},
	"ComputeResource":        {"resourcePool", "host", "datastore", "network", "environmentBrowser"},
	"ClusterComputeResource": {"resourcePool", "host", "datastore", "network", "environmentBrowser"},
	"ResourcePool":           {"owner", "resourcePool", "vm", "namespace"},
	"HostSystem":             {"datastore", "network", "datastoreBrowser"},
	"VirtualMachine":         {"datastore", "network"},
}

// toRead returns what it takes to read a property.
func (r *rights) toRead(ref types.ManagedObjectReference, path string) need {
	name, _, _ := strings.Cut(path, ".")
	switch {
	case ref.Type == "LicenseManager":
		return need{systemRead, r.v.root()}
	case ref.Type == "SessionManager" && name == "sessionList":
		return need{"Sessions.TerminateSession", r.v.root()}
	case !r.v.isEntity(ref):
		return need{systemAnonymous, r.v.root()}
	case slices.Contains(viewable["ManagedEntity"], name) || slices.Contains(viewable[ref.Type], name):
		return need{systemView, ref}
	}
	return need{systemRead, ref}
}

// screenObjects leaves out hidden objects, except those that were asked for by name, whose properties are refused.
func (r *rights) screenObjects(objects []types.ObjectContent, asked []types.PropertyFilterSpec) (shown []types.ObjectContent) {
	named := map[types.ManagedObjectReference]bool{}
	for _, filter := range asked {
		for _, object := range filter.ObjectSet {
			named[object.Obj] = true
		}
	}
	for _, object := range objects {
		if !named[object.Obj] && r.isHidden(object.Obj) {
			continue
		}
		var properties []types.DynamicProperty
		held := map[need]bool{}
		for _, property := range object.PropSet {
			n := r.toRead(object.Obj, property.Name)
			if _, known := held[n]; !known {
				held[n] = r.holds(n.privilege, n.on)
				if !held[n] && named[object.Obj] {
					r.record(n)
				}
			}
			if !held[n] {
				object.MissingSet = append(object.MissingSet, types.MissingProperty{Path: property.Name, Fault: types.LocalizedMethodFault{Fault: n.fault()}})
				continue
			}
			property.Val = r.screenValue(object.Obj, property.Name, property.Val)
			if property.Val != nil {
				properties = append(properties, property)
			}
		}
		object.PropSet = properties
		shown = append(shown, object)
	}
	return shown
}

func (r *rights) screenUpdates(updates []types.ObjectUpdate) (shown []types.ObjectUpdate) {
	for _, update := range updates {
		if r.isHidden(update.Obj) {
			continue
		}
		var changes []types.PropertyChange
		for _, change := range update.ChangeSet {
			if n := r.toRead(update.Obj, change.Name); r.holds(n.privilege, n.on) {
				change.Val = r.screenValue(update.Obj, change.Name, change.Val)
				changes = append(changes, change)
			} else {
				update.MissingSet = append(update.MissingSet, types.MissingProperty{Path: change.Name, Fault: types.LocalizedMethodFault{Fault: n.fault()}})
			}
		}
		update.ChangeSet = changes
		shown = append(shown, update)
	}
	return shown
}

// screenValue returns nil for a property that is to be unset.
func (r *rights) screenValue(owner types.ManagedObjectReference, path string, value types.AnyType) types.AnyType {
	if path == "effectiveRole" {
		return types.ArrayOfInt{Int: r.roles(owner)}
	}
	if ref, isReference := value.(types.ManagedObjectReference); value == nil || isReference && r.isHidden(ref) {
		return nil
	}
	if screened, changed := r.withoutHidden(reflect.ValueOf(value)); changed {
		return screened.Interface()
	}
	return value
}

// withoutHidden unsets the optional references to hidden objects, and drops them from lists. It copies what it
// changes, since a value may be the simulator's own.
func (r *rights) withoutHidden(value reflect.Value) (_ reflect.Value, changed bool) {
	if !value.IsValid() || value.IsZero() || !value.CanInterface() {
		return value, false
	}
	switch value.Kind() {
	case reflect.Interface:
		return r.withoutHidden(value.Elem())
	case reflect.Pointer:
		if ref, ok := reflect.TypeAssert[*types.ManagedObjectReference](value); ok {
			return reflect.Zero(value.Type()), r.isHidden(*ref)
		}
		if target, changed := r.withoutHidden(value.Elem()); changed {
			return copyOf(target).Addr(), true
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field, differs := r.withoutHidden(value.Field(i)); differs {
				value, changed = copyOf(value), true
				value.Field(i).Set(field)
			}
		}
	case reflect.Slice:
		if refs, ok := reflect.TypeAssert[[]types.ManagedObjectReference](value); ok {
			shown := slices.DeleteFunc(slices.Clone(refs), r.isHidden)
			return reflect.ValueOf(shown), len(shown) < len(refs)
		}
		for i := range value.Len() {
			if item, differs := r.withoutHidden(value.Index(i)); differs {
				value, changed = reflect.AppendSlice(reflect.Zero(value.Type()), value), true
				value.Index(i).Set(item)
			}
		}
	}
	return value, changed
}

func copyOf(value reflect.Value) reflect.Value {
	duplicate := reflect.New(value.Type()).Elem()
	duplicate.Set(value)
	return duplicate
}
