package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Placement says where VMs go. Each value is an inventory name, a path or a managed object ID.
type Placement struct {
	// Datacenter and Cluster, the compute cluster, are required. With an OVA or a VMDK they default to the only one. Each
	// object here is given by its inventory name, its path or its managed object ID.
	Datacenter string `json:"datacenter,omitempty" change:"rolls"`
	Cluster    string `json:"cluster,omitempty" change:"rolls"`
	// ResourcePool defaults to the root pool of Cluster.
	ResourcePool string `json:"resourcePool,omitempty" change:"rolls"`
	// Datastore holds the VMs' files and disks. It is required.
	Datastore string `json:"datastore,omitempty" change:"rolls"`
	// Folder must exist. It defaults to the datacenter's top VM folder.
	Folder string `json:"folder,omitempty" change:"rolls"`
	// StoragePolicy is for the VMs and their disks. It defaults to the datastore's.
	StoragePolicy string `json:"storagePolicy,omitempty" change:"rolls"`
	// Tags has a vSphere tag for each category. Both must exist. A pool's are merged over the cluster's.
	Tags map[string]string `json:"tags,omitempty" change:"inPlace"`
}

// ExtraDisk is a disk beside the image's own.
type ExtraDisk struct {
	// Size is in whole Gi.
	Size Size `json:"size" change:"rolls"`
}

// over fills in what p leaves out from base. Tags are merged by category.
func (p Placement) over(base Placement) Placement {
	p.Datacenter, p.Cluster = cmp.Or(p.Datacenter, base.Datacenter), cmp.Or(p.Cluster, base.Cluster)
	p.ResourcePool, p.Folder = cmp.Or(p.ResourcePool, base.ResourcePool), cmp.Or(p.Folder, base.Folder)
	p.Datastore, p.StoragePolicy = cmp.Or(p.Datastore, base.Datastore), cmp.Or(p.StoragePolicy, base.StoragePolicy)
	own := p.Tags
	if len(base.Tags) > 0 {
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

// maxTags leaves Slipway five of AWS's 50.
const maxTags = 45

const tagCharacters = "letters, digits, spaces and _.:/=+-@"

// tagText leaves the length out, since a counted repeat of Unicode's classes takes megabytes in every process.
var tagText = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]*$`)

func isTagText(text string, most int) bool {
	return utf8.RuneCountInString(text) <= most && tagText.MatchString(text)
}

func (k *checker) tags(path string, tags map[string]string) {
	k.atMost(path, len(tags), maxTags, "remove some; AWS allows 50, and Slipway adds its own")
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		field := child(path, key)
		switch {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			k.fail(field, "starts with aws:, which AWS reserves", "use another key")
		case key == "Name" || strings.HasPrefix(strings.ToLower(key), "slipway:"):
			k.fail(field, "is a tag that Slipway sets", "use a key other than Name that does not start with slipway:")
		case key == "" || !isTagText(key, 128):
			k.fail(field, "is not a key that AWS accepts", "use 1 to 128 "+tagCharacters)
		case !isTagText(tags[key], 256):
			k.fail(field, quote(tags[key])+" is not a value that AWS accepts", "use at most 256 "+tagCharacters)
		}
	}
}
