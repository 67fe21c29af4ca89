package machine

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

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
	// Staging is set for an OVA and a VMDK, of which the plugin can make no VM as they are.
	Staging *Staging `json:"supply,omitempty"`
	// HostPlacements has, by name, the new machines whose host is not left to DRS.
	HostPlacements map[string]HostPlacement `json:"seats,omitempty"`
	// Aliases outlast the objects, so that a template may be deleted after it was given another name.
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
	// Network has a type too.
	Network string `json:"network"`
}

// HostPlacement is where a VM starts.
type HostPlacement struct {
	HostID string `json:"hostId"`
	// Devices are PCI addresses on that host.
	Devices []string `json:"devices,omitempty"`
}

// Template holds what a clone must repeat, because the plugin would put its own defaults in their place.
type Template struct {
	// UUID is a VM's or a library item's. It is empty where Site.Staging is set.
	UUID string `json:"uuid"`
	// Content changes when its disks are written to, which tells a template that was updated from one that was renamed.
	Content         string `json:"content,omitempty"`
	GuestID         string `json:"guestId"`
	Firmware        string `json:"firmware"`
	SecureBoot      bool   `json:"secureBoot,omitempty"`
	SCSIType        string `json:"scsiType"`
	SCSIControllers int    `json:"scsiControllers"`
	AdapterType     string `json:"adapterType"`
	// NeedsCDROM is set when the template's vApp properties can travel only on an ISO.
	NeedsCDROM bool   `json:"needsCdrom,omitempty"`
	Disks      []Disk `json:"disks"`
	// Networks are the names that a library's OVF gives its networks, which a deployment must map.
	Networks []string `json:"networks,omitempty"`
	// Hardware and Kubernetes are versions, and zero where the template does not say.
	Hardware   int          `json:"hardware,omitempty"`
	Kubernetes spec.Version `json:"kubernetes,omitzero"`
}

// Disk is one of a template's disks.
type Disk struct {
	GiB   int  `json:"gib"`
	Thin  bool `json:"thin,omitempty"`
	Eager bool `json:"eager,omitempty"`
}

// ImportName is that of the template that a cluster makes of an OVA.
func ImportName(cluster, clusterID string, image spec.Image) string {
	return cluster + "-image-" + digest([]string{clusterID, ImageDigest(image)})
}

// DiskDirectory holds a cluster's root disks on a standalone host's datastore.
func DiskDirectory(cluster, clusterID string) string {
	return cluster + "-disks-" + digest([]string{clusterID})
}

// DiskPath is that of a machine's root disk, from the top of the datastore.
func (s Staging) DiskPath(name string) string { return s.Directory + "/" + name + ".vmdk" }

// RootDisk is the same with its datastore. It is empty for a clone, whose disks lie in the VM's own directory.
func (s Site) RootDisk(name string) string {
	if !s.IsStandalone() {
		return ""
	}
	return fmt.Sprintf("[%s] %s", s.Staging.Datastore, s.Staging.DiskPath(name))
}

// DisksFor lists those of a pool's VM. The first has the pool's size, and the extra ones are provisioned like it.
func (t Template) DisksFor(pool spec.Pool) []Disk {
	if len(t.Disks) == 0 {
		return nil
	}
	disks := slices.Clone(t.Disks)
	disks[0].GiB = pool.Disk.GiB()
	for _, extra := range pool.ExtraDisks {
		disks = append(disks, Disk{GiB: extra.Size.GiB(), Thin: disks[0].Thin, Eager: disks[0].Eager})
	}
	return disks
}

// RuleName is that of a pool's anti-affinity rule.
func RuleName(cluster, clusterID, pool string) string {
	return cluster + "-" + pool + "-" + digest([]string{clusterID})
}
