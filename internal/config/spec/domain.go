package spec

import "slices"

// FailureDomain is a part of a site that can fail alone, such as a rack or a room.
type FailureDomain struct {
	// Name and Region become the labels topology.kubernetes.io/zone and /region.
	Name   string `json:"name" plain:"true" change:"inPlace"`
	Region string `json:"region,omitempty" change:"inPlace"`
	// Placement and Network override the cluster's, key by key. A pool's override these.
	Placement Placement `json:"placement,omitzero"`
	Network   Network   `json:"network,omitzero"`
}

// Domain is a pool's use of a failure domain.
type Domain struct {
	FailureDomain
	// Field is the domain's path in the stack file, for messages.
	Field string
	// The domain has the slots first, first+step, and so on.
	first, step int
}

// At is the pool as one of its slots has it. The failure domains take the slots in turn, so a pool with
// no gaps is spread evenly, and scaling it moves no machine.
func (p Pool) At(slot int) Pool {
	if len(p.parts) == 0 {
		return p
	}
	return p.parts[slot%len(p.parts)]
}

// ZonePools lists the values of At, each once. A small pool has parts without Slots.
func (p Pool) ZonePools() []Pool {
	if len(p.parts) == 0 {
		return []Pool{p}
	}
	return slices.Clone(p.parts)
}

// Key names one of ZonePools in a plan.
func (p Pool) Key() string {
	if p.Domain.Name == "" {
		return p.Name
	}
	return p.Name + "/" + p.Domain.Name
}

// ZonePools lists those of all pools.
func (c Cluster) ZonePools() []Pool { return zonePoolsOf(c.Pools()) }

func zonePoolsOf(pools []Pool) (parts []Pool) {
	for _, p := range pools {
		parts = append(parts, p.ZonePools()...)
	}
	return parts
}

// inUse lists the parts that have a machine, or the first if none has.
func (p Pool) inUse() []Pool {
	parts := slices.DeleteFunc(p.ZonePools(), func(part Pool) bool { return len(part.Slots()) == 0 })
	if len(parts) == 0 {
		return p.ZonePools()[:1]
	}
	return parts
}

// spread fills in what a pool inherits, as a whole and in each of its failure domains.
func (c Cluster) spread(p Pool) Pool {
	domains := c.domainsOf(p.Machines)
	var parts []Pool
	for i, domain := range domains {
		part := p
		part.Domain, part.Domain.first, part.Domain.step = domain, i, len(domains)
		parts = append(parts, c.inherit(part))
	}
	p.parts = parts
	return c.inherit(p)
}

// domainsOf leaves out the names that validation refuses.
func (c Cluster) domainsOf(m Machines) (domains []Domain) {
	all := c.FailureDomains[:min(len(c.FailureDomains), MaxDomains)]
	add := func(i int) {
		domains = append(domains, Domain{FailureDomain: all[i], Field: item("failureDomains", i)})
	}
	if len(m.FailureDomains) == 0 {
		for i := range all {
			add(i)
		}
	}
	for n, name := range m.FailureDomains {
		if i := slices.IndexFunc(all, func(d FailureDomain) bool { return d.Name == name }); i >= 0 && slices.Index(m.FailureDomains, name) == n {
			add(i)
		}
	}
	return domains
}

// beneath is the network that a part inherits.
func (c Cluster) beneath(p Pool) Network {
	if p.Domain.Field == "" {
		return c.Network
	}
	return p.Domain.Network.over(c.Network)
}
