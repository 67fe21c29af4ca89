package machine

import "fmt"

// Site is a pool's placement, network and template, resolved to what the vSphere plugin takes.
type Site struct {
	ResourcePoolID  string   `json:"resourcePoolId"`
	DatastoreID     string   `json:"datastoreId"`
	NetworkID       string   `json:"networkId"`
	ExtraNetworkIDs []string `json:"extraNetworkIds,omitempty"`
	// Folder is a path from the datacenter's top VM folder.
	Folder          string `json:"folder,omitempty"`
	FolderID        string `json:"folderId,omitempty"`
	StoragePolicyID string `json:"storagePolicyId,omitempty"`
	// TagIDs are sorted.
	TagIDs   []string `json:"tagIds,omitempty"`
	Template Template `json:"template"`
	// Staging is set for an OVA or a VMDK, which the plugin cannot use directly.
	Staging *Staging `json:"supply,omitempty"`
	// HostPlacements has, by name, the new machines whose host is not left to DRS.
	HostPlacements map[string]HostPlacement `json:"seats,omitempty"`
	// Aliases are kept even when their objects are gone, so that a template may be deleted after it was renamed.
	Aliases []Alias `json:"aliases,omitempty"`
}

// IsStandalone tells an ESXi host from a vCenter.
func (s Site) IsStandalone() bool { return s.Staging != nil && s.Staging.Standalone }

// Staging says where an OVA is imported, and where a standalone host's copies of a disk go.
type Staging struct {
	Standalone     bool   `json:"standalone,omitempty"`
	ResourcePoolID string `json:"resourcePoolId"`
	FolderID       string `json:"folderId"`
	HostID         string `json:"hostId,omitempty"`
	DatastoreID    string `json:"datastoreId"`
	Datastore      string `json:"datastore"`
	// Directory is DiskDirectory, which the program cannot work out in a first preview.
	Directory string `json:"directory"`
	// Network is a managed object reference, with its type.
	Network string `json:"network"`
}

// HostPlacement is where a VM starts.
type HostPlacement struct {
	HostID string `json:"hostId"`
	// Devices are PCI addresses on that host.
	Devices []string `json:"devices,omitempty"`
}

// DiskPath is the path of a machine's root disk, from the top of the datastore.
func (s Staging) DiskPath(name string) string { return s.Directory + "/" + name + ".vmdk" }

// RootDisk is DiskPath prefixed with the datastore. It is empty for a clone, whose disks lie in the VM's own directory.
func (s Site) RootDisk(name string) string {
	if !s.IsStandalone() {
		return ""
	}
	return fmt.Sprintf("[%s] %s", s.Staging.Datastore, s.Staging.DiskPath(name))
}
