package spec

import (
	"regexp"
	"strings"
)

var sha256Digest = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// image checks what the cluster, or a pool, states itself.
func (k *checker) image(path string, image Image) {
	k.imageSource(path, image)
	if image.Format != "" {
		checkChoice(k, path+".format", image.Format, formats)
	}
	if image.Extension == nil {
		return
	}
	if url := image.Extension.URL; url != "" {
		if u, ok := k.webURL(path+".extension.url", url); ok && (u.User != nil || u.RawQuery != "") {
			k.fail(path+".extension.url", "holds a user name or password, or a query that may be a signature, and would be readable in vCenter",
				"serve the file without credentials; its checksum protects it")
		}
	}
	field := path + ".extension.sha256"
	if !sha256Digest.MatchString(image.Extension.SHA256) {
		k.fail(field, "is not 64 hexadecimal digits", "give what `sha256sum` prints for the file, in quotes")
	}
}

// poolImage checks that a pool's image holds together once inheritance is resolved.
func (k *checker) poolImage(c Cluster, p Pool) {
	own, image := c.own(p).Image, p.Image
	k.poolSource(c, p)
	if !k.sound("image.format", p.Field+".image.format") {
		return
	}
	if image.Format != Ignition {
		if own.Extension != nil || c.Image.Extension != nil && c.Image.Format != Ignition {
			k.conflict(p.source("image.extension", own.Extension != nil), "does not apply, because the format is not ignition", "remove it, or set format beside it to ignition")
		}
		return
	}
	if p.Balancer {
		k.conflict(p.Field+".image.format", "is ignition, and Flatcar has no HAProxy", "give the balancers a template of their own, with the format cloud-init")
		return
	}
	if image.Extension == nil {
		return
	}
	if own.Extension == nil && p.KubernetesVersion != c.KubernetesVersion {
		k.conflict(p.Field+".image.extension", "is required, because the pool has its own kubernetesVersion", "give the checksum of the extension for "+p.KubernetesVersion.String())
	}
	source := image.Extension.Source(p.KubernetesVersion)
	if c.Proxy != nil && c.Proxy.HasCredentials() && k.sound("proxy") && c.isProxied(source) {
		k.conflict(p.source("image.extension", own.Extension != nil)+".url", "would be fetched through the proxy, whose password must not be readable in vCenter",
			"serve the extension inside, from a host that proxy.noProxy covers")
	}
}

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
