package planner

import (
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// changesInPlace lists the machines that stay, and that lag behind a setting which the maintenance channel changes. One
// that is due to go is not asked, so it cannot hold up its own replacement.
func (in Input) changesInPlace(pools []work) (changes []forecast.InPlaceChange) {
	// Settings from a backup could bring back a key that has since been removed.
	if in.KeepHealthy {
		return nil
	}
	for _, w := range pools {
		wanted := machine.CredentialsOf(in.Cluster, w.pool, in.DigestKey)
		for _, s := range w.slots {
			if s.kept == nil || !s.kept.HasJoined() {
				continue
			}
			if fields := s.kept.InPlaceChanges(wanted, in.Cluster.MaintenanceChannel); len(fields) > 0 {
				changes = append(changes, forecast.InPlaceChange{Pool: w.pool.Name, Node: s.entry.Name, Fields: fields})
			}
		}
	}
	return changes
}

// explainReplacement is explainShape, and says why a change that others take in place replaces this machine.
func (in Input) explainReplacement(pool spec.Pool, vm machine.VM) (fields []string, reason string) {
	fields, reason = in.explainShape(pool, vm.ShapeAfter(machine.CredentialsOf(in.Cluster, pool, in.DigestKey)))
	rollsAnyway := slices.ContainsFunc(fields, func(field string) bool {
		return field != machine.SSHKeysField && field != machine.RegistriesField
	})
	switch {
	case fields == nil || rollsAnyway:
	case !vm.HasJoined():
		reason += " before it had joined"
	case vm.HasChannel():
	case in.Cluster.HasMaintenanceChannel():
		reason += ", and it has no maintenance channel; its successor will take new SSH keys and registry credentials in place"
	default:
		reason += ", and it has no maintenance channel"
	}
	return fields, reason
}
