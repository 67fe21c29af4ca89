package policy

import (
	"sync"

	"github.com/slipway/slipway/internal/config/spec"
)

type allowance struct {
	Machines int `json:"maxMachines"`
	hardware
}

// usage has the pools of each cluster and added pool that the stack has declared so far, by URN.
type usage struct {
	mutex sync.Mutex
	pools map[string][]spec.Pool
}

// newQuota counts the whole stack, since a pool that is added on its own has a plan of its own.
func newQuota() rule[allowance] {
	used := &usage{pools: map[string][]spec.Pool{}}
	return rule[allowance]{
		name:        "quota",
		description: "The stack's machines must stay within its quota, also while every pool rolls.",
		resource: func(ceiling allowance, r subject, found *spec.Problems) error {
			c, known, err := settingsOf(r, []string{"cpus", "memory", "disk", "maxSurge"})
			if !known {
				return err
			}
			const field, verb = "controlPlane and workerPools", "with a roll's extra machines, those of the whole stack take"
			peak := used.peakWith(r.URN, c)
			checkCeiling(field, verb+" %v VMs", peak.Machines, ceiling.Machines, "maxMachines", found)
			ceiling.check(field, verb, peak.hardware, found)
			return nil
		},
	}
}

func (u *usage) peakWith(urn string, c spec.Cluster) (peak allowance) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.pools[urn] = c.WithSlots(nil).Pools()
	for _, pools := range u.pools {
		for _, pool := range pools {
			n, each := *pool.Replicas+min(pool.MaxSurge, *pool.Replicas), hardwareOf(pool)
			peak.Machines += n
			peak.CPUs += n * each.CPUs
			peak.Memory += spec.Size(n) * each.Memory
			peak.Disk += spec.Size(n) * each.Disk
		}
	}
	return peak
}
