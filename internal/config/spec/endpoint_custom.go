package spec

import "slices"

type customRules struct{ noSettings }

func (customRules) traits() EndpointTraits {
	return EndpointTraits{Type: EndpointCustom, UsersOwn: true, NeedsDriver: true, ChoosesAddress: true}
}

// WithDefaults lets a driver check settings that have other mistakes.
func WithDefaults(c Cluster) Cluster { return c.withDefaults() }

// AddToControlPlane puts a driver's files and commands after the user's, under the same rules. From there on they are
// the control plane's own: secret, in its shape, and in its payload. Problems are reported under the given field.
func AddToControlPlane(c Cluster, field string, added Extras) (Cluster, Problems) {
	k := newChecker()
	k.extras(field, added, c.Endpoint)
	stated := c.controlPlanePool().Files
	for i, file := range added.Files {
		if slices.ContainsFunc(stated, func(other File) bool { return other.Path == file.Path }) {
			k.fail(item(child(field, "files"), i)+".path", quote(file.Path)+" is also among the control plane's files", "remove one of them")
		}
	}
	// Settings that are too large alone have been reported.
	before := newChecker()
	before.extrasFit(c, []Pool{c.controlPlanePool()})
	c.ControlPlane.Extras = added.over(c.ControlPlane.Extras)
	if len(before.problems) == 0 {
		after := newChecker()
		after.extrasFit(c, []Pool{c.controlPlanePool()})
		for _, p := range after.problems {
			k.conflict(field, p.Message, p.Remedy)
		}
	}
	return c, k.problems
}
