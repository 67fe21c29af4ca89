package spec

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// placement checks what one block states itself.
func (k *checker) placement(path string, p Placement) {
	k.inventoryName(path+".datacenter", p.Datacenter)
	k.inventoryName(path+".cluster", p.Cluster)
	k.inventoryName(path+".resourcePool", p.ResourcePool)
	k.inventoryName(path+".datastore", p.Datastore)
	k.inventoryName(path+".folder", p.Folder)
	k.inventoryName(path+".storagePolicy", p.StoragePolicy)
	for _, category := range slices.Sorted(maps.Keys(p.Tags)) {
		switch field, tag := child(path+".tags", category), p.Tags[category]; {
		case category == "" || tag == "":
			k.fail(field, "needs a category and a tag", "write both as vCenter has them, such as owner: platform")
		case strings.ContainsFunc(category+tag, unicode.IsControl):
			k.fail(field, "holds a control character", "write the category and the tag on one line")
		}
	}
}

// poolPlacement asks for no datacenter and no cluster where the image suits a standalone host, which has neither.
func (k *checker) poolPlacement(p Pool) {
	if p.Image.OVA == "" && p.Image.VMDK == "" && k.sound("image.ova", "image.vmdk", p.Field+".image.ova", p.Field+".image.vmdk") {
		k.inherited(p, "placement.datacenter", p.Placement.Datacenter, "name the vSphere datacenter")
		k.inherited(p, "placement.cluster", p.Placement.Cluster, "name the vSphere compute cluster")
	}
	k.inherited(p, "placement.datastore", p.Placement.Datastore, "name the datastore for the VMs' disks")
}
