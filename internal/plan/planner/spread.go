package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// SpreadWarnings names the worker pools whose gaps crowd their machines into some of their failure domains. No update moves a
// working machine for that. The failure domains of an autoscaled pool are the autoscaler's to size.
func SpreadWarnings(cluster spec.Cluster) (warnings []string) {
	for _, pool := range cluster.Workers() {
		var sizes []int
		var spread []string
		lacking := 0
		for _, zonePool := range pool.ZonePools() {
			size := len(zonePool.Slots())
			sizes, spread = append(sizes, size), append(spread, fmt.Sprintf("%d in %s", size, zonePool.Domain.Name))
			lacking += max(0, zonePool.Share(*pool.Replicas)-size)
		}
		if pool.Autoscale == nil && slices.Max(sizes)-slices.Min(sizes) > 1 {
			warnings = append(warnings, fmt.Sprintf("%s: its machines are spread unevenly, %s; to even them out, raise replicas by %d for one update",
				pool.Field, strings.Join(spread, ", "), lacking))
		}
	}
	return warnings
}
