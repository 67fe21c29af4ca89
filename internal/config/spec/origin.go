package spec

import (
	"reflect"
	"slices"
	"strings"
)

// FieldOf is the path at which a part's setting, such as placement.datastore, is stated: in the pool, in its
// failure domain or in the cluster. Blaming that field reports a mistake that pools share only once.
func (c Cluster) FieldOf(p Pool, setting string) string { return under(c.blockOf(p, setting), setting) }

// blockOf is the path of the innermost block that states one of the settings. The cluster's is empty.
func (c Cluster) blockOf(p Pool, settings ...string) string {
	statedIn := func(block reflect.Value) bool {
		return slices.ContainsFunc(settings, func(setting string) bool { return states(block, setting) })
	}
	switch {
	case statedIn(reflect.ValueOf(c.own(p))):
		return p.Field
	case statedIn(reflect.ValueOf(p.Domain.FailureDomain)):
		return p.Domain.Field
	}
	return ""
}

// beside is the path that a setting has in the innermost block that states one of the others.
func (c Cluster) beside(p Pool, setting string, others ...string) string {
	return under(c.blockOf(p, others...), setting)
}

// under is child for a path of several keys.
func under(block, setting string) string { return strings.TrimPrefix(block+"."+setting, ".") }

func states(block reflect.Value, path string) bool {
	for key := range strings.SplitSeq(path, ".") {
		settings := settingsOf(block)
		i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
		if i < 0 {
			return false
		}
		block = settings[i].value
	}
	return !block.IsZero() && (block.Kind() != reflect.Slice || block.Len() > 0)
}

// FieldOfShape is FieldOf for a key of a machine's shape, some of which only a pool or the control plane can state.
func (c Cluster) FieldOfShape(p Pool, key string) string {
	block, _, _ := strings.Cut(key, ".")
	isIn := func(settings []setting) bool {
		return slices.ContainsFunc(settings, func(s setting) bool { return s.key == block })
	}
	ownVersion := key == "kubernetesVersion" && !c.WorkerPools[p.Name].KubernetesVersion.IsZero()
	if ownVersion || isIn(settingsOf(reflect.ValueOf(c.ControlPlane))) && !isIn(settingsOf(reflect.ValueOf(c))) {
		return p.Field + "." + key
	}
	return c.FieldOf(p, key)
}
