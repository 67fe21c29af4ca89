package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
)

// defaultOf asks package spec what it fills in, at each of the paths where the key's block can be written. A default
// that depends on other settings, or that is chosen when a machine is made, is left to the key's comment.
func (m *Model) defaultOf(k key, paths []string) string {
	if k.change == "" || strings.Contains(k.meaning, "defaults to") {
		return ""
	}
	var values, placed []string
	for _, path := range paths {
		if value := filledIn(path, k.name); value != "" {
			values, placed = append(values, "`"+value+"`"), append(placed, fmt.Sprintf("`%s` in `%s`", value, path))
		}
	}
	values = slices.Compact(values)
	if len(values) == 1 {
		return values[0]
	}
	return strings.Join(placed, ", ")
}

// placesOf adds the paths of the blocks that embed b to its own.
func (m *Model) placesOf(b *block, paths map[*block][]string) []string {
	places := slices.Clone(paths[b])
	for _, owner := range m.blocks {
		if slices.Contains(owner.embedded, b) {
			places = append(places, m.placesOf(owner, paths)...)
		}
	}
	return places
}

// filledIn loads a cluster that has only an empty block at the path, and returns the value of one of its keys.
func filledIn(path, name string) string {
	field := name
	cluster := map[string]any{}
	if path != stackfile.ClusterKey {
		path = strings.ReplaceAll(path, "<name>", "a")
		field = strings.ReplaceAll(path, "[]", "[0]") + "." + name
		cluster = emptyBlock(strings.Split(path, "."))
	}
	// Only the block of the endpoint's type gets its defaults.
	if rest, found := strings.CutPrefix(path, "endpoint."); found {
		cluster["endpoint"].(map[string]any)["type"], _, _ = strings.Cut(rest, ".")
	}
	text, _ := json.Marshal(cluster) // It holds only mappings, lists and text.
	for _, setting := range spec.Settings(spec.Inspect(text).Cluster) {
		if setting.Field == field && !setting.Value.IsZero() {
			return fmt.Sprint(reflect.Indirect(setting.Value).Interface())
		}
	}
	return ""
}

func emptyBlock(keys []string) map[string]any {
	if len(keys) == 0 {
		return map[string]any{}
	}
	if key, isList := strings.CutSuffix(keys[0], "[]"); isList {
		return map[string]any{key: []any{emptyBlock(keys[1:])}}
	}
	return map[string]any{keys[0]: emptyBlock(keys[1:])}
}
