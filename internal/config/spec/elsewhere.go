package spec

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// place is a block that has a key.
type place struct {
	// path is empty for the cluster itself.
	path string
	// within are the types of the blocks that lead there, the block's own included.
	within []reflect.Type
}

// places has each key's, the outermost first.
var places = sync.OnceValue(func() map[string][]place {
	all := map[string][]place{}
	for queue := []place{{within: []reflect.Type{reflect.TypeFor[Cluster]()}}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		for _, s := range settingsOf(reflect.Zero(at.within[len(at.within)-1])) {
			all[s.key] = append(all[s.key], at)
			path, inner := child(at.path, s.key), s.value.Type()
			for ; slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()); inner = inner.Elem() {
				path += map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: ".<name>"}[inner.Kind()]
			}
			queue = append(queue, place{path, append(slices.Clone(at.within), inner)})
		}
	}
	return all
})

// Keys lists those of the cluster itself.
func Keys() (keys []string) {
	for _, s := range settingsOf(reflect.ValueOf(Cluster{})) {
		keys = append(keys, s.key)
	}
	return keys
}

// Home says where a key belongs, for a remedy. It is empty if no block has the key.
func Home(key string) string { return homeFrom(key, reflect.TypeFor[Cluster]()) }

// homeFrom prefers the places inside the block in which the key was found.
func homeFrom(key string, block reflect.Type) string {
	const most = 3
	found := slices.Clone(places()[key])
	isOutside := func(p place) bool { return !slices.Contains(p.within, block) }
	if slices.IndexFunc(found, func(p place) bool { return !isOutside(p) }) >= 0 {
		found = slices.DeleteFunc(found, isOutside)
	}
	var paths []string
	for _, p := range found[:min(most, len(found))] {
		paths = append(paths, cmp.Or(p.path, rootField))
	}
	return strings.Join(paths, " or ")
}

// swallowed refuses the keys that cost most when they are indented too far, into a mapping that takes any key.
func (d *decoder) swallowed(path string, has func(key string) bool) {
	for _, key := range []string{"workerPools", "deletionProtection"} {
		if has(key) && !d.rootKeys[key] {
			d.fail(child(path, key), "is indented too far to be read", "move it out to the level of controlPlane; if it is meant to be here, state the cluster's own "+key+" as well")
		}
	}
}
