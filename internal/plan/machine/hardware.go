package machine

import (
	"crypto/sha256"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// addVM adds what vSphere makes the VM from.
func (s Shape) addVM(pool spec.Pool) {
	s["cpus"], s["memory"], s["disk"] = strconv.Itoa(pool.CPUs), strconv.Itoa(pool.Memory.MiB()), strconv.Itoa(pool.Disk.GiB())
	var sizes []string
	for _, disk := range pool.ExtraDisks {
		sizes = append(sizes, strconv.Itoa(disk.Size.GiB()))
	}
	s["extraDisks"], s["pciDevices"] = strings.Join(sizes, ","), strings.ToLower(strings.Join(pool.PCIDevices, ","))

	image := pool.Image
	s["image.template"], s["image.library"], s["image.vmdk"] = image.Template, image.Library, image.VMDK
	if image.OVA != "" {
		s["image.ova"] = ImageDigest(image)
	}
	if image.IsLinked() {
		s["image.linkedClone"] = "true"
	}
	if image.Firmware == "efi" {
		s["image.firmware"] = image.Firmware
	}

	place := pool.Placement
	s["placement.datacenter"], s["placement.cluster"], s["placement.resourcePool"] = place.Datacenter, place.Cluster, place.ResourcePool
	s["placement.datastore"], s["placement.folder"], s["placement.storagePolicy"] = place.Datastore, place.Folder, place.StoragePolicy
}

// ImageDigest stands for an OVA. With a checksum, the same bytes from another place are the same image.
func ImageDigest(image spec.Image) string {
	if image.SHA256 != "" {
		return digest([]string{strings.ToLower(image.SHA256)})
	}
	return digest([]string{image.OVA})
}

// MAC is the address of an adapter of a machine that has several, which the guest must tell apart before vSphere
// would have chosen any. The first adapter is 0.
func MAC(clusterID, name string, adapter int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", clusterID, name, adapter))
	sum[0] = 0x02 // Locally administered, so outside every range that vCenter hands out.
	return net.HardwareAddr(sum[:6]).String()
}
