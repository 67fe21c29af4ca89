package vcenter

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// The second account, which holds only what Grant has given it. The site's own is an administrator.
const (
	LeastUser     = "least@vsphere.local"
	LeastPassword = "Cast'off-4Lm8"
)

const (
	systemAnonymous = "System.Anonymous"
	systemView      = "System.View"
	systemRead      = "System.Read"
)

// The IDs of vSphere's own roles, and of the first that the lab adds.
const (
	adminRole    = -1
	readOnlyRole = -2
	viewRole     = -3
	noAccessRole = -5
	firstOwnRole = 1000
)

var (
	// globalRoot is above vCenter's root folder. Tags and content libraries are its other children.
	globalRoot = types.ManagedObjectReference{Type: "Global", Value: "permissions"}
	// tagsAndLibraries stands for all of those.
	tagsAndLibraries = types.ManagedObjectReference{Type: "Global", Value: "tags-and-libraries"}

	everyPrivilege = object.AuthorizationRoleList(esx.RoleList).ById(adminRole).Privilege
)

// Grant is a role on an object.
type Grant struct {
	// Path is "/" for the root folder and "" for a global permission. Otherwise it counts only if there is no ID.
	Path       string   `json:"path"`
	Type       string   `json:"type"`
	ID         string   `json:"id"`
	Privileges []string `json:"privileges"`
	Propagate  bool     `json:"propagate"`
}

// permission is the one role that an account can have on an object.
type permission struct {
	role       int32
	privileges []string
	propagate  bool
}

// permissions are the least account's. They are replaced whole, and never changed.
type permissions struct {
	on map[types.ManagedObjectReference]permission
	// above has the ancestors of those objects, which vCenter shows so that there is a path to each.
	above map[types.ManagedObjectReference]bool
}

// account is what is known of the least account.
type account struct {
	permissions atomic.Pointer[permissions]
	// sessions has the IDs of its SOAP and REST sessions as keys.
	sessions sync.Map
	refusals refusals
}

// Grant gives the least account exactly these roles, and forgets its refusals.
func (v *VCenter) Grant(ctx context.Context, grants []Grant) error {
	next := &permissions{on: map[types.ManagedObjectReference]permission{}, above: map[types.ManagedObjectReference]bool{}}
	for _, grant := range grants {
		ref, err := v.locate(ctx, grant)
		if err != nil {
			return err
		}
		if err := next.add(ref, grant); err != nil {
			return err
		}
		v.markAncestors(ref, next.above)
	}
	v.publishRoles(next)
	v.least.permissions.Store(next)
	v.least.refusals.clear()
	for _, vm := range v.registry.All("VirtualMachine") {
		v.feeds.touch(vm.Reference())
	}
	return nil
}

func (v *VCenter) locate(ctx context.Context, grant Grant) (types.ManagedObjectReference, error) {
	ref := types.ManagedObjectReference{Type: grant.Type, Value: grant.ID}
	switch {
	case grant.Path == "/":
		return v.root(), nil
	case grant.ID != "":
		if !v.isEntity(ref) {
			return ref, fmt.Errorf("there is no %s with the ID %q", grant.Type, grant.ID)
		}
		return ref, nil
	case grant.Path == "" && v.client.IsVC():
		return globalRoot, nil
	case grant.Path == "":
		return ref, fmt.Errorf("a standalone host has no global permissions, so it cannot grant %v", grant.Privileges)
	}
	found, err := object.NewSearchIndex(v.client).FindByInventoryPath(ctx, grant.Path)
	if err != nil {
		return ref, err
	}
	if found == nil {
		return ref, fmt.Errorf("nothing has the path %q", grant.Path)
	}
	return found.Reference(), nil
}

// add unites the grants on one object, as an administrator would have to.
func (p *permissions) add(ref types.ManagedObjectReference, grant Grant) error {
	for _, privilege := range grant.Privileges {
		if !slices.Contains(everyPrivilege, privilege) {
			return fmt.Errorf("vSphere has no privilege %q", privilege)
		}
	}
	// Every role that can be made has these three.
	basic := []string{systemAnonymous, systemRead, systemView}
	held := p.on[ref]
	held.privileges = slices.Concat(held.privileges, grant.Privileges, basic)
	slices.Sort(held.privileges)
	held.privileges = slices.Compact(held.privileges)
	held.propagate = held.propagate || grant.Propagate
	p.on[ref] = held
	return nil
}

// publishRoles numbers the roles, and puts them in the list that clients read.
func (v *VCenter) publishRoles(p *permissions) {
	roles := slices.Clone(esx.RoleList)
	readOnly := object.AuthorizationRoleList(roles).ById(readOnlyRole).Privilege
	for ref, held := range p.on {
		held.role = readOnlyRole
		if !slices.Equal(held.privileges, readOnly) {
			held.role = firstOwnRole + int32(len(roles))
			name := "Role on " + ref.Value
			roles = append(roles, types.AuthorizationRole{
				RoleId: held.role, Name: name, Privilege: held.privileges, Info: &types.Description{Label: name, Summary: name},
			})
		}
		p.on[ref] = held
	}
	manager := v.registry.Get(*v.client.ServiceContent.AuthorizationManager).(*simulator.AuthorizationManager)
	v.context().WithLock(manager, func() { manager.RoleList = roles })
}

func (v *VCenter) markAncestors(ref types.ManagedObjectReference, above map[types.ManagedObjectReference]bool) {
	for _, parent := range v.parents(ref) {
		above[parent] = true
		v.markAncestors(parent, above)
	}
}

func (v *VCenter) root() types.ManagedObjectReference { return v.client.ServiceContent.RootFolder }

func (v *VCenter) isEntity(ref types.ManagedObjectReference) bool {
	_, is := v.registry.Get(ref).(mo.Entity)
	return is
}

// parents are where an object's permissions come from. A VM has two: its folder and its resource pool.
func (v *VCenter) parents(ref types.ManagedObjectReference) (parents []types.ManagedObjectReference) {
	if ref == v.root() || ref == tagsAndLibraries {
		return []types.ManagedObjectReference{globalRoot}
	}
	entity, ok := v.registry.Get(ref).(mo.Entity)
	if !ok {
		return nil
	}
	v.context().WithLock(ref, func() {
		if parent := entity.Entity().Parent; parent != nil {
			parents = append(parents, *parent)
		}
		if vm, ok := entity.(*simulator.VirtualMachine); ok && vm.ResourcePool != nil {
			parents = append(parents, *vm.ResourcePool)
		}
	})
	return parents
}

// isPartOf tells whether vSphere takes a child and its parent for one object, so that the parent's permission holds
// on the child even if it does not propagate.
func isPartOf(child, parent types.ManagedObjectReference) bool {
	switch parent.Type {
	case "Datacenter", "ComputeResource":
		return true
	case "ClusterComputeResource":
		return child.Type == "ResourcePool"
	}
	return false
}

// rights answers for the least account during one call. It locks objects, so its user must hold none.
type rights struct {
	*permissions
	v    *VCenter
	call string
	// handedDown remembers what each object passes to its children.
	handedDown map[types.ManagedObjectReference][]permission
}

func (v *VCenter) rights(call string) *rights {
	return &rights{permissions: v.least.permissions.Load(), v: v, call: call, handedDown: map[types.ManagedObjectReference][]permission{}}
}

// effective returns the permissions that count on an object. The nearest one hides all above it.
func (r *rights) effective(ref types.ManagedObjectReference) (found []permission) {
	if own, ok := r.on[ref]; ok {
		return []permission{own}
	}
	for _, parent := range r.v.parents(ref) {
		if isPartOf(ref, parent) {
			found = append(found, r.effective(parent)...)
		} else {
			found = append(found, r.inheritance(parent)...)
		}
	}
	return found
}

func (r *rights) inheritance(ref types.ManagedObjectReference) []permission {
	if own := r.on[ref]; own.propagate {
		return []permission{own}
	}
	found, known := r.handedDown[ref]
	if !known {
		for _, parent := range r.v.parents(ref) {
			found = append(found, r.inheritance(parent)...)
		}
		r.handedDown[ref] = found
	}
	return found
}

// isOnAPath tells whether an object is shown although nothing is granted on it.
func (r *rights) isOnAPath(ref types.ManagedObjectReference) bool {
	return r.above[ref] || ref == r.v.root() && len(r.on) > 0
}

func (r *rights) holds(privilege string, ref types.ManagedObjectReference) bool {
	if privilege == systemAnonymous || privilege == systemView && r.isOnAPath(ref) {
		return true
	}
	return slices.ContainsFunc(r.effective(ref), func(p permission) bool { return slices.Contains(p.privileges, privilege) })
}

func (r *rights) roles(ref types.ManagedObjectReference) (ids []int32) {
	for _, held := range r.effective(ref) {
		if !slices.Contains(ids, held.role) {
			ids = append(ids, held.role)
		}
	}
	switch {
	case len(ids) > 0:
		return ids
	case r.isOnAPath(ref):
		return []int32{viewRole}
	}
	return []int32{noAccessRole}
}

// isHidden is false for what is no part of the inventory, such as a task or a VM that is gone.
func (r *rights) isHidden(ref types.ManagedObjectReference) bool {
	return r.v.isEntity(ref) && !r.holds(systemView, ref)
}
