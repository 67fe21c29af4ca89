package vcenter

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
)

// kind is a sort of inventory object: what messages call it, and its managed object types.
type kind struct {
	word  string
	types []string
}

var (
	datacenters       = kind{"datacenter", []string{"Datacenter"}}
	computes          = kind{"cluster", []string{"ClusterComputeResource", "ComputeResource"}}
	resourcePools     = kind{"resource pool", []string{"ResourcePool", "VirtualApp"}}
	datastores        = kind{"datastore", []string{"Datastore"}}
	datastoreClusters = kind{"datastore cluster", []string{"StoragePod"}}
	switches          = kind{"distributed switch", []string{"VmwareDistributedVirtualSwitch", "DistributedVirtualSwitch"}}
	folders           = kind{"VM folder", []string{"Folder"}}
	networks          = kind{"network", []string{"Network", portGroupType, "OpaqueNetwork"}}
	hostSystems       = kind{"host", []string{"HostSystem"}}
	templates         = kind{"template", []string{"VirtualMachine"}}
)

// unescape undoes vCenter's escaping of names, so that people write them as the client shows them.
var unescape = strings.NewReplacer("%2f", "/", "%2F", "/", "%5c", `\`, "%5C", `\`, "%25", "%")

var escape = strings.NewReplacer("/", "%2f", `\`, "%5c", "%", "%25")

type entity struct {
	ref        types.ManagedObjectReference
	name, path string
	// parent is nil below the root.
	parent *entity
	// hiddenAncestor is set if the account cannot see all of its ancestors, so that path is incomplete.
	hiddenAncestor bool
}

func (e *entity) id() string {
	if e == nil {
		return ""
	}
	return e.ref.Value
}

func (e *entity) within(ancestor *entity) bool {
	for e != nil && e != ancestor {
		e = e.parent
	}
	return e != nil
}

// above returns the nearest object of a kind that holds this one, or nil.
func (e *entity) above(k kind) *entity {
	for e != nil && !slices.Contains(k.types, e.ref.Type) {
		e = e.parent
	}
	return e
}

// inventory is read once and searched here. Names are compared, never globbed, so any character may be in one.
type inventory []*entity

func readInventory(ctx context.Context, client *vim25.Client) (inventory, error) {
	objects, err := retrieveAll(ctx, client, []string{"ManagedEntity"}, []string{"name", "parent"})
	if err != nil {
		return nil, err
	}
	// Of an object that the account cannot see, vCenter may list the ID alone.
	objects = slices.DeleteFunc(objects, func(found types.ObjectContent) bool { return valueOf[string](found, "name") == "" })
	all := make(inventory, len(objects))
	byID := map[string]*entity{}
	for i, found := range objects {
		all[i] = &entity{ref: found.Obj, name: unescape.Replace(valueOf[string](found, "name"))}
		byID[found.Obj.Value] = all[i]
	}
	for i, found := range objects {
		parent := valueOf[types.ManagedObjectReference](found, "parent")
		all[i].parent = byID[parent.Value]
		// A VM in a vApp has no parent.
		inVApp := parent.Value == "" && found.Obj.Type == "VirtualMachine"
		all[i].hiddenAncestor = all[i].parent == nil && parent != client.ServiceContent.RootFolder && !inVApp
	}
	for _, e := range all {
		for at := e; at != nil; at = at.parent {
			e.path = "/" + at.name + e.path
			e.hiddenAncestor = e.hiddenAncestor || at.hiddenAncestor
		}
	}
	slices.SortFunc(all, func(a, b *entity) int {
		return cmp.Or(strings.Compare(a.path, b.path), strings.Compare(a.id(), b.id()))
	})
	return all, nil
}

// byID is nil for an object that is gone, or that the account cannot see.
func (inv inventory) byID(id string) *entity {
	if i := slices.IndexFunc(inv, func(e *entity) bool { return e.id() == id }); i >= 0 {
		return inv[i]
	}
	return nil
}

// list returns the objects of a kind under one, or under none for all.
func (inv inventory) list(k kind, under *entity) inventory {
	return slices.DeleteFunc(slices.Clone(inv), func(e *entity) bool {
		return !slices.Contains(k.types, e.ref.Type) || under != nil && !e.within(under)
	})
}

// matches lists the objects that fit an ID, a full path, or the end of a path. An empty name fits all.
func (inv inventory) matches(k kind, under *entity, name string) inventory {
	return slices.DeleteFunc(inv.list(k, under), func(e *entity) bool {
		switch {
		case name == "" || name == e.ref.Value || name == e.ref.String() || name == e.name:
			return false
		case strings.HasPrefix(name, "/"):
			return e.path != path.Clean(name)
		}
		return !strings.HasSuffix(e.path, "/"+strings.TrimSuffix(name, "/"))
	})
}

// find returns the only object that fits a name.
func (inv inventory) find(k kind, under *entity, name string) (*entity, error) {
	matches := inv.matches(k, under, name)
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		var choices []string
		for _, e := range matches[:min(len(matches), 10)] {
			choices = append(choices, fmt.Sprintf("%s (%s %s)", e.path, e.ref.Type, e.ref.Value))
		}
		return nil, spec.Problem{
			Message: fmt.Sprintf("%d objects fit the %s %q: %s", len(matches), k.word, name, strings.Join(choices, ", ")),
			Remedy:  "write the full path or the ID of the one you mean",
		}
	}
	for _, e := range inv.list(k, nil) {
		if e.hiddenAncestor && (name == e.id() || name == e.name || path.Base(name) == e.name) {
			return nil, spec.Problem{
				Message: fmt.Sprintf("this account sees the %s %q, but not all that is above it", k.word, e.name),
				Remedy:  askAdministrator,
			}
		}
	}
	return nil, notFound(k, under, name, inv.list(k, under))
}

func notFound(k kind, under *entity, name string, candidates inventory) error {
	var names []string
	for _, e := range candidates {
		names = append(names, e.name)
	}
	problem := noSuch(k.word, name, names)
	if name == "" {
		problem.Message = "there is no " + k.word
	}
	if under != nil {
		problem.Message += " in " + under.path
	}
	problem.Message += orHidden
	return problem
}

// noSuch offers the nearest of the names that there are.
func noSuch(word, name string, names []string) spec.Problem {
	problem := spec.Problem{
		Message: fmt.Sprintf("there is no %s %q", word, name),
		Remedy:  "create it, or " + askAdministrator,
	}
	if near := spec.Nearest(path.Base(name), names); len(near) > 0 {
		for i := range near {
			near[i] = strconv.Quote(near[i])
		}
		problem.Remedy = "did you mean " + strings.Join(near[:min(len(near), 3)], " or ") + "?"
	} else if len(names) > 0 && len(names) <= 10 {
		problem.Remedy = "use one of: " + strings.Join(names, ", ")
	}
	return problem
}

// pick resolves a name or an ID among things that are not in the inventory, such as tags.
func pick[T any](word, wanted string, candidates []T, identify func(T) (id, name string)) (found T, err error) {
	var names, matches []string
	for _, candidate := range candidates {
		id, name := identify(candidate)
		names = append(names, name)
		if wanted == id || wanted == name {
			found = candidate
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		problem := noSuch(word, wanted, names)
		problem.Message += orHidden
		return found, problem
	case 1:
		return found, nil
	}
	return found, spec.Problem{
		Message: fmt.Sprintf("%d objects fit the %s %q: %s", len(matches), word, wanted, strings.Join(matches, ", ")),
		Remedy:  "write the ID of the one you mean",
	}
}
