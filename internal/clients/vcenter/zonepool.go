package vcenter

import (
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// zonePool is the preflight of one zone pool: a pool, or its share of one failure domain. An object that cannot be found is nil.
type zonePool struct {
	*preflight
	pool   spec.Pool
	newVMs []NewVM
	// strict is set if VMs are made here, so that a problem stops the update.
	strict bool
	site   machine.Site

	datacenter, resourcePool, datastore, folder *entity
	networks                                    []*entity
	image                                       image
	compute                                     *compute
	// hosts are those that can run its VMs now.
	hosts []host
	// migrates is set if the plugin may have to move a VM from where DRS started it to the host that was chosen for it.
	migrates bool
}

func (p *preflight) listZonePools() {
	for _, pool := range p.Cluster.ZonePools() {
		slots := pool.Slots()
		newVMs := slices.DeleteFunc(slices.Clone(p.NewVMs), func(a NewVM) bool {
			return a.Name.Pool != pool.Name || !slices.Contains(slots, a.Name.Index)
		})
		_, known := p.Known[pool.Key()]
		// An autoscaled pool grows with nobody present, so its mistakes are found while it is still empty.
		if _, most := pool.Bounds(); len(slots) > 0 || pool.Autoscale != nil && most > 0 {
			p.zonePools = append(p.zonePools, &zonePool{preflight: p, pool: pool, newVMs: newVMs, strict: !known || len(newVMs) > 0})
		}
	}
}

// field names the pool's own setting only where it has one, so that a shared mistake is reported once.
func (p *zonePool) field(setting string) string { return p.Cluster.FieldOf(p.pool, setting) }

func (p *zonePool) fail(setting, message, remedy string) {
	p.problems(p.strict).Add(p.field(setting), message, remedy)
}
