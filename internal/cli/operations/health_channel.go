package operations

import (
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
)

// addChannel counts the machines that lack the maintenance channel, and names those that lag behind a change in place.
func (s *Status) addChannel(seen survey, machines []machineView) {
	settings := seen.record.Settings()
	// The identity is missing only while the stack has no settings either.
	identity, identityErr := pki.DecodeIdentity(seen.record.Config.Identity)
	wanted := map[string]machine.Credentials{}
	for _, pool := range settings.Pools() {
		wanted[pool.Name] = machine.CredentialsOf(settings, pool, identity.DigestKey())
	}
	lacking := 0
	for _, m := range machines {
		vm, exists := seen.vms[m.Name]
		if !exists || !m.mustWork() {
			continue
		}
		if !vm.HasChannel() {
			lacking++
		}
		fields := vm.InPlaceChanges(wanted[m.Pool], settings.MaintenanceChannel)
		if len(fields) > 0 && identityErr == nil && m.planned && !s.Updating {
			s.problem("%s has not taken the change to %s; run an update", m.Name, strings.Join(fields, " and "))
		}
	}
	switch {
	case lacking == 0 || !settings.HasMaintenanceChannel():
	case lacking == 1:
		s.note("1 machine has no maintenance channel, and gets it at its next roll")
	default:
		s.note("%d machines have no maintenance channel, and get it at their next roll", lacking)
	}
}
