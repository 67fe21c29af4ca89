package machine

import (
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// Template holds what a clone must repeat, because the plugin would put its own defaults in their place.
type Template struct {
	// UUID is a VM's or a library item's. It is empty where Site.Staging is set.
	UUID string `json:"uuid"`
	// Content changes when the template's disks are written to. That tells an updated template from a renamed one.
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

// DisksFor lists the disks of a pool's VM. The first has the pool's size, and the extra ones are provisioned like it.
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
