// Package helm reads and fixes Helm's record of a release, and tells whether a chart's repository answers. The Kubernetes plugin
// does the installing.
package helm

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Release is a chart and the name under which it is installed.
type Release struct {
	Name string
	spec.Chart
}

// Installed is a release as the cluster has it.
type Installed struct {
	Revision int
	// Version is that of the chart, not of its application.
	Version string
	// Values are those that it was given, without the chart's own.
	Values spec.Values
}

// Decode reads the key "release" of one of Helm's Secrets.
func Decode(data []byte) (Installed, error) {
	var record struct {
		Version int
		Chart   struct{ Metadata struct{ Version string } }
		Config  map[string]any
	}
	err := unpack(data, &record)
	return Installed{Revision: record.Version, Version: record.Chart.Metadata.Version, Values: record.Config}, err
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[\w.-]+)?$`)

// IsExact tells whether a chart's version is neither a range nor left out.
func IsExact(version string) bool { return exactVersion.MatchString(version) }

// Matches tells whether the release has a chart's version and values. Any version matches a range, or none.
func (i Installed) Matches(chart spec.Chart) bool {
	if IsExact(chart.Version) && !SameVersion(chart.Version, i.Version) {
		return false
	}
	return reflect.DeepEqual(normalize(i.Values), normalize(chart.Values))
}

// SameVersion ignores a leading v and a build's suffix, as Helm does.
func SameVersion(a, b string) bool {
	a, _, _ = strings.Cut(a, "+")
	b, _, _ = strings.Cut(b, "+")
	return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v")
}

// normalize returns values in JSON's types, without what is null or empty. Some of that is lost on the way to Helm.
func normalize(values spec.Values) any {
	var plain any
	// Values that have no JSON are refused where they are declared.
	data, _ := json.Marshal(values)
	_ = json.Unmarshal(data, &plain)
	return prune(plain)
}

func prune(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, inner := range value {
			inner = prune(inner)
			if inner != nil {
				kept[key] = inner
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var kept []any
		for _, inner := range value {
			inner = prune(inner)
			if inner != nil {
				kept = append(kept, inner)
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	}
	return value
}
