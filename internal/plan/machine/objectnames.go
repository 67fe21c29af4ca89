package machine

import (
	"slices"
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
)

// The keys of a Shape that name vSphere objects. Further adapters have NetworkKey.
const (
	DatacenterKey    = "placement.datacenter"
	ClusterKey       = "placement.cluster"
	ResourcePoolKey  = "placement.resourcePool"
	DatastoreKey     = "placement.datastore"
	FolderKey        = "placement.folder"
	StoragePolicyKey = "placement.storagePolicy"
	TemplateKey      = "image.template"
	LibraryKey       = "image.library"
	VMDKKey          = "image.vmdk"
)

// NetworkKey is the key of an adapter's network. The first adapter is 0.
func NetworkKey(adapter int) string {
	if adapter == 0 {
		return "network.name"
	}
	return "extraNetworks[" + strconv.Itoa(adapter-1) + "].name"
}

// ObjectNames has the name of each vSphere object that a pool uses, by its key in a Shape. The name is empty if the setting is left out.
type ObjectNames map[string]string

// Alias records that the settings and the VMs' marks call one object by different names.
type Alias struct {
	Key     string `json:"key"`
	Marked  string `json:"marked"`
	Written string `json:"written"`
}

func namesIn(pool *spec.Pool) map[string]*string {
	place := &pool.Placement
	image := &pool.Image
	names := map[string]*string{
		DatacenterKey: &place.Datacenter, ClusterKey: &place.Cluster, ResourcePoolKey: &place.ResourcePool,
		DatastoreKey: &place.Datastore, FolderKey: &place.Folder, StoragePolicyKey: &place.StoragePolicy,
		TemplateKey: &image.Template, LibraryKey: &image.Library, VMDKKey: &image.VMDK, NetworkKey(0): &pool.Network.Name,
	}
	for i := range pool.ExtraNetworks {
		names[NetworkKey(i+1)] = &pool.ExtraNetworks[i].Name
	}
	return names
}

// ObjectNamesOf returns the names that a zone pool's settings use.
func ObjectNamesOf(pool spec.Pool) ObjectNames {
	names := ObjectNames{}
	for key, name := range namesIn(&pool) {
		names[key] = *name
	}
	return names
}

// ApplyTo returns a zone pool with these names in place of its own.
func (s ObjectNames) ApplyTo(pool spec.Pool) spec.Pool {
	pool.ExtraNetworks = slices.Clone(pool.ExtraNetworks)
	for key, name := range namesIn(&pool) {
		if other, stated := s[key]; stated {
			*name = other
		}
	}
	return pool
}
