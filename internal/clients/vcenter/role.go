package vcenter

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// readOnly stands for vCenter's role Read-only. Every other role includes it.
const readOnly = "System.Read"

// Grant is the account's permission on one object.
type Grant struct {
	// Kind is the sort of object, such as "datastore".
	Kind string `json:"kind"`
	// Path is "/" for the root, and empty for a global permission.
	Path string `json:"path"`
	// Type and ID identify the managed object. A global permission has neither.
	Type string `json:"type"`
	ID   string `json:"id"`
	// Privileges is just System.Read for the role Read-only.
	Privileges []string `json:"privileges"`
	// Propagate says that the object's children inherit it.
	Propagate bool `json:"propagate"`
	// Optional says that Slipway makes do with Read-only in its place, and warns.
	Optional bool `json:"optional,omitempty"`
}

// IsReadOnly tells whether the built-in role is all that it takes.
func (g Grant) IsReadOnly() bool { return slices.Equal(g.Privileges, []string{readOnly}) }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// role turns the needs into permissions, of which an account can have one on each object.
func (p *preflight) role() (role []Grant) {
	grants := p.grants()
	// A parent's path sorts before its children's, so it is settled first.
	objects := slices.SortedFunc(maps.Keys(grants), func(a, b *entity) int {
		return cmp.Or(strings.Compare(a.path, b.path), strings.Compare(a.id(), b.id()))
	})
	for _, on := range objects {
		grant := grants[on]
		if above := inherited(grants, on); above != nil {
			all := union(above.Privileges, grant.Privileges)
			if slices.Equal(all, above.Privileges) {
				// Even Read-only here would only take the place of what is inherited.
				delete(grants, on)
				continue
			}
			if grant.Propagate {
				grant.Privileges = all
			}
		}
		if len(grant.Privileges) == 0 {
			grant.Privileges = []string{readOnly}
		}
		role = append(role, *grant)
	}
	return role
}

// grants leaves out the privileges of Read-only.
func (p *preflight) grants() map[*entity]*Grant {
	grants := map[*entity]*Grant{}
	grantOn := func(e *entity) *Grant {
		if grants[e] == nil {
			grants[e] = &Grant{Kind: p.wordFor(e), Path: e.path, Type: e.ref.Type, ID: e.id()}
		}
		return grants[e]
	}
	for _, n := range p.needs {
		if !p.client.IsVC() {
			// A host takes permissions on few of its objects, and asks for some at its root whatever they concern.
			n.on = p.root
			n.propagate = true
		}
		grant := grantOn(n.on)
		grant.Privileges = union(grant.Privileges, n.privileges)
		grant.Propagate = grant.Propagate || n.propagate
		grant.Optional = slices.Equal(grant.Privileges, []string{editCluster})
		// Slipway and the plugin both find an object by its path.
		for above := n.on.parent; above != nil; above = above.parent {
			grantOn(above)
		}
	}
	return grants
}

// inherited returns the nearest grant that propagates to an object. vCenter ignores those further up.
func inherited(grants map[*entity]*Grant, e *entity) *Grant {
	for above := e.parent; above != nil; above = above.parent {
		if grant := grants[above]; grant != nil && grant.Propagate {
			return grant
		}
	}
	return nil
}

func (p *preflight) wordFor(e *entity) string {
	switch {
	case e == p.global:
		return "global"
	case e == p.root && p.client.IsVC():
		return "vCenter"
	case e == p.root:
		return hostSystems.word
	case e.ref.Type == "Folder" && !slices.ContainsFunc(p.needs, func(n need) bool { return n.on == e }):
		return "folder"
	}
	for _, k := range []kind{datacenters, computes, resourcePools, datastores, datastoreClusters, folders, networks, switches, templates} {
		if slices.Contains(k.types, e.ref.Type) {
			return k.word
		}
	}
	return e.ref.Type
}
