package spec

import (
	"fmt"
	"regexp"
)

// vSphere's limits for one VM.
const (
	maxCPUs       = 768
	maxMemory     = 24 * TiB
	maxDisk       = 62 * TiB
	maxPCIDevices = 16
	// maxExtraDisks leaves the rest of the first SCSI controller to the image's own disks.
	maxExtraDisks = 10
)

var pciModel = regexp.MustCompile(`^[0-9a-fA-F]{4}:[0-9a-fA-F]{4}$`)

func (k *checker) hardware(p Pool) {
	leastCPUs, leastMemory := 1, 512*MiB
	if p.IsControlPlane() {
		// kubeadm refuses less.
		leastCPUs, leastMemory = 2, 2*GiB
	}
	k.between(p.Field+".cpus", p.CPUs, leastCPUs, maxCPUs)
	k.size(p.Field+".memory", p.Memory, leastMemory, maxMemory, 4*MiB)
	k.size(p.Field+".disk", p.Disk, GiB, maxDisk, GiB)

	k.atMost(p.Field+".extraDisks", len(p.ExtraDisks), maxExtraDisks, "use fewer and larger disks")
	for i, disk := range p.ExtraDisks {
		if field := k.entry(p.Field+".extraDisks", i) + ".size"; disk.Size == 0 {
			k.fail(field, "is required", "give the disk's size, such as 100Gi")
		} else {
			k.size(field, disk.Size, GiB, maxDisk, GiB)
		}
	}
	k.atMost(p.Field+".pciDevices", len(p.PCIDevices), maxPCIDevices, "spread the devices over more machines")
	for i, model := range p.PCIDevices {
		if !pciModel.MatchString(model) {
			k.fail(k.entry(p.Field+".pciDevices", i), quote(model)+" is not a vendor's and a device's ID", `write them as lspci -nn does, in quotes, such as "10de:20b5"`)
		}
	}
}

func (k *checker) size(field string, s, least, most, step Size) {
	switch {
	case s < least || s > most:
		k.fail(field, s.String()+" is out of range", fmt.Sprintf("use %s to %s", least, most))
	case s%step != 0:
		k.fail(field, fmt.Sprintf("%s is not a multiple of %s, which vSphere needs", s, step), "use "+(s-s%step+step).String())
	}
}
