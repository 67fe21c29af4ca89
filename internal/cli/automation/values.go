package automation

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/slipway/slipway/internal/config/spec"
)

// Setting is one that differs between the stack's state and an update.
type Setting struct {
	Field string
	// Old and New are both empty for a secret, a list or a long text.
	Old, New string
}

// changedSettings compares two versions of a cluster's settings, as the engine's events have them. Those hide a secret's
// value, so a secret shows only if it is added or taken away.
func changedSettings(field string, old, fresh any) (changed []Setting) {
	if reflect.DeepEqual(old, fresh) {
		return nil
	}
	oldBlock, wasBlock := asBlock(old)
	freshBlock, isBlock := asBlock(fresh)
	if !wasBlock || !isBlock {
		setting := Setting{Field: field, Old: shown(old), New: shown(fresh)}
		if setting.Old == "" || setting.New == "" {
			setting = Setting{Field: field}
		}
		return []Setting{setting}
	}
	keys := slices.Concat(slices.Collect(maps.Keys(oldBlock)), slices.Collect(maps.Keys(freshBlock)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		changed = append(changed, changedSettings(strings.TrimPrefix(field+"."+key, "."), oldBlock[key], freshBlock[key])...)
	}
	return changed
}

func asBlock(value any) (map[string]any, bool) {
	block, isMap := value.(map[string]any)
	return block, isMap && block[sig.Key] == nil
}

// longestShown keeps a certificate or a key off a plan's line.
const longestShown = 60

// shown is empty for a value that a plan does not show.
func shown(value any) string {
	switch value := value.(type) {
	case nil:
		return "none"
	case bool:
		return strconv.FormatBool(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case string:
		if len(value) <= longestShown && value != spec.Secret {
			return strings.ReplaceAll(value, spec.Unknown, spec.UnknownText)
		}
	}
	return ""
}
