package spec

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var plainKey = regexp.MustCompile(`^[\w-]{1,70}$`)

// child is the path of a key, in the notation of `pulumi config set --path`.
func child(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return path + "[" + quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

// item is the path of a list's entry.
func item(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

// lineage lists the paths that contain a field, and the field itself.
func lineage(field string) []string {
	var paths []string
	quoted := false
	for i, r := range field {
		if r == '"' {
			quoted = !quoted
		} else if !quoted && (r == '.' || r == '[') {
			paths = append(paths, field[:i])
		}
	}
	return append(paths, field)
}

// Lineage lists the paths that contain a field, the outermost first, and then the field itself.
func Lineage(field string) []string { return lineage(field) }

// ChildField is the path of a key under another field.
func ChildField(field, key string) string { return child(field, key) }

// ItemField is the path of an entry of the list at a field.
func ItemField(field string, index int) string { return item(field, index) }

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
func under(block, setting string) string {
	if block == "" {
		return setting
	}
	return block + "." + setting
}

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
