package vcenter

import (
	"context"
	"slices"
	"sync"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/vim25/types"
)

// Refusal is a privilege that a call lacked.
type Refusal struct {
	User      string `json:"user"`
	Call      string `json:"call"`
	Object    string `json:"object"`
	Privilege string `json:"privilege"`
}

type refusals struct {
	mu   sync.Mutex
	list []Refusal
}

func (r *refusals) add(refusal Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.list, refusal) {
		r.list = append(r.list, refusal)
	}
}

func (r *refusals) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list = nil
}

// Refusals lists the distinct refusals since the last Grant, oldest first.
func (v *VCenter) Refusals() []Refusal {
	v.least.refusals.mu.Lock()
	defer v.least.refusals.mu.Unlock()
	return slices.Clone(v.least.refusals.list)
}

// need is a privilege on an object.
type need struct {
	privilege string
	on        types.ManagedObjectReference
}

type needs []need

// add passes over an optional argument that is absent.
func (n *needs) add(on *types.ManagedObjectReference, privileges ...string) {
	if on == nil {
		return
	}
	for _, privilege := range privileges {
		*n = append(*n, need{privilege, *on})
	}
}

// demand returns the fault for the first need that is not met, as vCenter does, and records all of them.
func (r *rights) demand(all needs) (first *types.NoPermission) {
	for _, n := range all {
		exists := n.on == tagsAndLibraries || r.v.isEntity(n.on) // if not, the call fails for that
		if !exists || r.holds(n.privilege, n.on) {
			continue
		}
		r.record(n)
		if first == nil {
			first = n.fault()
		}
	}
	return first
}

func (r *rights) record(n need) {
	object := n.on.String()
	if r.v.isEntity(n.on) {
		if path, err := find.InventoryPath(context.Background(), r.v.client, n.on); err == nil {
			object = path
		}
	}
	r.v.least.refusals.add(Refusal{User: LeastUser, Call: r.call, Object: object, Privilege: n.privilege})
}

func (n need) fault() *types.NoPermission {
	return &types.NoPermission{
		Object:            &n.on,
		PrivilegeId:       n.privilege,
		MissingPrivileges: []types.NoPermissionEntityPrivileges{{Entity: n.on, PrivilegeIds: []string{n.privilege}}},
	}
}
