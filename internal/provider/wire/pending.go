package wire

import (
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// Pending names the settings whose checks a preview may have to leave to the update. An update sends none.
type Pending struct {
	// FromOutputs come from other resources, which may not exist yet even if their names are known.
	FromOutputs []string `json:"fromOutputs,omitempty"`
	// Unknown have no value yet. Texts among them hold spec.UnknownText.
	Unknown []string `json:"unknown,omitempty"`
}

// Lacks tells whether a setting, or any part of it, is unknown.
func (p Pending) Lacks(field string) bool { return overlapsAny(p.Unknown, field) }

// Excuses tells whether a problem may be gone once the update has made the other resources.
func (p Pending) Excuses(problem spec.Problem) bool {
	return overlapsAny(p.FromOutputs, problem.Field) || p.Lacks(problem.Field)
}

func overlapsAny(fields []string, field string) bool {
	return slices.ContainsFunc(fields, func(other string) bool { return spec.Overlaps(field, other) })
}
