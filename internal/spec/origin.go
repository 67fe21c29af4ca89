package spec

import (
	"reflect"
	"slices"
	"strings"
)

// FieldOf is the path at which a pool's setting, such as placement.datastore, is stated. Blaming that field
// reports a mistake that pools share only once.
func (c Cluster) FieldOf(p Pool, setting string) string {
	return p.source(setting, states(reflect.ValueOf(c.own(p)), setting))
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
	return !block.IsZero()
}
