package spec

import (
	"regexp"
	"strings"
)

var diskPath = regexp.MustCompile(`^\[[^\]\pC]+\] ?[^\pC]+\.vmdk$`)

// imageSource checks what one block says of where its image is.
func (k *checker) imageSource(path string, image Image) {
	k.inventoryName(path+".template", image.Template)
	k.inventoryName(path+".library", image.Library)
	if library, item, _ := strings.Cut(image.Library, "/"); image.Library != "" && (library == "" || item == "") {
		k.fail(path+".library", quote(image.Library)+" does not name a library and an item", "write both, such as Images/ubuntu-2404-kube")
	}
	if image.IsRemote() {
		if u, ok := k.webURL(path+".ova", image.OVA); ok && u.User != nil {
			k.fail(path+".ova", "holds a user name or password, and would be readable in vCenter", "download the file, and give its path")
		} else if ok && u.Scheme == "http" && image.SHA256 == "" && k.sound(path+".sha256") {
			k.fail(path+".sha256", "is required, because anybody on the way could change what comes by plain http", "give what `sha256sum` prints for the file, in quotes")
		}
	}
	if image.SHA256 != "" && !sha256Digest.MatchString(image.SHA256) {
		k.fail(path+".sha256", "is not 64 hexadecimal digits", "give what `sha256sum` prints for the file, in quotes")
	}
	if image.VMDK != "" && !diskPath.MatchString(image.VMDK) {
		k.fail(path+".vmdk", quote(image.VMDK)+" is not the path of a disk on a datastore", `write it in quotes, such as "[datastore1] images/node.vmdk"`)
	}
	if image.Firmware != "" {
		checkChoice(k, path+".firmware", image.Firmware, []string{"bios", "efi"})
	}
	if sources := image.sources(); len(sources) > 1 {
		k.fail(path+"."+sources[1], "is set, and so is "+path+"."+sources[0], "keep one of template, library, ova and vmdk")
	}
}

// poolSource requires a source, and refuses the settings of another kind.
func (k *checker) poolSource(c Cluster, p Pool) {
	for _, key := range []string{"template", "library", "ova", "vmdk"} {
		if !k.sound("image."+key, p.Field+".image."+key) {
			return
		}
	}
	if !p.Image.hasSource() {
		k.fail("image.template", "is required", "name the VM template to clone, or set image.library, image.ova or image.vmdk")
		return
	}
	k.sourceSettings(p.Field+".image", c.own(p).Image, p.Image)
	if c.Image.hasSource() {
		k.sourceSettings("image", c.Image, c.Image)
	}
}

func (k *checker) sourceSettings(path string, stated, image Image) {
	only := func(key string, isSet bool, source string) {
		if isSet && image.Setting() != "image."+source {
			k.fail(path+"."+key, "applies only to image."+source+", and this is "+image.Setting(), "remove it")
		}
	}
	only("linkedClone", stated.IsLinked(), "template")
	only("sha256", stated.SHA256 != "", "ova")
	only("firmware", stated.Firmware != "", "vmdk")
}
