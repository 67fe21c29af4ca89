package planner

import (
	"slices"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Scope is the part of the pending work that one update is asked to do. Zero, it is all.
type Scope struct {
	// Pools, if any, are the only ones whose working machines change.
	Pools []string `json:"pools,omitempty"`
	// Replacements, if set, is the most working machines that are replaced.
	Replacements *int `json:"replacements,omitempty"`
	// Repair says that the settings are those last applied, and that the update is there to replace what is broken. It
	// comes with KeepHealthy.
	Repair bool `json:"repair,omitempty"`
	// Renew has a repair also replace the control planes whose certificates are due.
	Renew bool `json:"renew,omitempty"`
	// Only, if set, has a repair leave the broken machines that it does not name.
	Only *override.Only `json:"only,omitempty"`
}

func (s Scope) mayRepair(vm machine.VM) bool {
	return s.Only == nil || slices.Contains(s.Only.Machines, vm.Name.String())
}

// Covers tells whether Pools lets a pool change.
func (s Scope) Covers(pool string) bool { return len(s.Pools) == 0 || slices.Contains(s.Pools, pool) }
