package spec

import (
	"cmp"
	"maps"
)

// Placement says where VMs go. Each value is an inventory name, a path or a managed object ID.
type Placement struct {
	// Datacenter and Cluster, the compute cluster, default to the only one with an OVA or a VMDK.
	Datacenter string `json:"datacenter,omitempty"`
	Cluster    string `json:"cluster,omitempty"`
	// ResourcePool defaults to the root pool of Cluster.
	ResourcePool string `json:"resourcePool,omitempty"`
	// Datastore holds the VMs' files and disks.
	Datastore string `json:"datastore,omitempty"`
	// Folder must exist. It defaults to the datacenter's top VM folder.
	Folder string `json:"folder,omitempty"`
	// StoragePolicy is for the VMs and their disks. It defaults to the datastore's.
	StoragePolicy string `json:"storagePolicy,omitempty"`
	// Tags has a vSphere tag for each category. Both must exist. They change in place.
	Tags map[string]string `json:"tags,omitempty"`
}

// ExtraDisk is a disk beside the image's own.
type ExtraDisk struct {
	// Size is in whole Gi.
	Size Size `json:"size"`
}

// over fills in what p leaves out from base. Tags are merged by category.
func (p Placement) over(base Placement) Placement {
	p.Datacenter, p.Cluster = cmp.Or(p.Datacenter, base.Datacenter), cmp.Or(p.Cluster, base.Cluster)
	p.ResourcePool, p.Folder = cmp.Or(p.ResourcePool, base.ResourcePool), cmp.Or(p.Folder, base.Folder)
	p.Datastore, p.StoragePolicy = cmp.Or(p.Datastore, base.Datastore), cmp.Or(p.StoragePolicy, base.StoragePolicy)
	if own := p.Tags; len(base.Tags) > 0 {
		p.Tags = maps.Clone(base.Tags)
		maps.Copy(p.Tags, own)
	}
	return p
}

// WantsRule tells whether DRS is to keep the control plane's machines apart.
func (c ControlPlane) WantsRule() bool { return c.AntiAffinity == nil || *c.AntiAffinity }

// KeepsApart tells whether a pool's machines stand in for each other, and are to have a rule that parts them.
func (c Cluster) KeepsApart(p Pool) bool {
	return (p.IsControlPlane() || p.Balancer) && *p.Replicas > 1 && c.ControlPlane.WantsRule()
}
