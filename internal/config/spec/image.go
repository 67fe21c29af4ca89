package spec

import (
	"cmp"
	"fmt"
	"strings"
)

// Image says what VMs are made from: one of Template, Library, OVA and VMDK. It has VMware Tools, OpenSSL 3
// and containerd, and unless Extension brings them, kubelet and kubeadm.
type Image struct {
	// Template is the VM template, or the VM, to clone. One of it, Library, `ova` and `vmdk` is required.
	Template string `json:"template,omitempty" change:"rolls"`
	// LinkedClone makes VMs share the template's disks. The template needs a snapshot, and must stay as long as they do.
	// `disk` must be its size.
	LinkedClone *bool `json:"linkedClone,omitempty" change:"rolls"`
	// Library is a content library's name and its item's, with a slash between them.
	Library string `json:"library,omitempty" change:"rolls"`
	// OVA is a path from the project's root, or an http or https URL.
	OVA string `json:"ova,omitempty" secret:"true" change:"rolls"`
	// SHA256 is the OVA's checksum, which plain http requires. With it, the same file from another place replaces no machine.
	SHA256 string `json:"sha256,omitempty" change:"rolls"`
	// VMDK is a disk on a standalone host, as in "[datastore1] images/node.vmdk".
	VMDK string `json:"vmdk,omitempty" change:"rolls"`
	// Firmware is what a VMDK boots with, which it cannot say itself: bios or efi. It defaults to bios.
	Firmware string `json:"firmware,omitempty" change:"rolls"`
	// Format is what the image reads at its first boot. It defaults to cloud-init.
	Format Format `json:"format,omitempty" change:"rolls"`
	// Extension adds Kubernetes to a Flatcar template.
	Extension *Extension `json:"extension,omitempty"`
}

// Format is a language for a machine's first boot.
type Format string

// The formats.
const (
	CloudInit Format = "cloud-init"
	Ignition  Format = "ignition"
)

// Extension is a systemd system extension.
type Extension struct {
	// URL is where a new machine fetches it. It defaults to Flatcar's build for the pool's version of Kubernetes.
	URL string `json:"url,omitempty" change:"inPlace"`
	// SHA256 is the file's digest, which each machine checks.
	SHA256 string `json:"sha256" change:"rolls"`
}

// Source is where a machine fetches the extension.
func (e Extension) Source(version Version) string {
	return cmp.Or(e.URL, fmt.Sprintf("https://extensions.flatcar.org/extensions/kubernetes-%s-x86-64.raw", version))
}

// IsLinked tells whether VMs are linked clones.
func (i Image) IsLinked() bool { return i.LinkedClone != nil && *i.LinkedClone }

// IsRemote tells whether the OVA is a URL.
func (i Image) IsRemote() bool { return strings.Contains(i.OVA, "://") }

// sources lists the keys of those that are set.
func (i Image) sources() (keys []string) {
	for _, source := range [][2]string{{"template", i.Template}, {"library", i.Library}, {"ova", i.OVA}, {"vmdk", i.VMDK}} {
		if source[1] != "" {
			keys = append(keys, source[0])
		}
	}
	return keys
}

func (i Image) hasSource() bool { return len(i.sources()) > 0 }

// Setting is the key of the source, such as image.template.
func (i Image) Setting() string { return "image." + append(i.sources(), "template")[0] }

// over fills in what i leaves out from base. A source and an extension are inherited whole, and what belongs to
// one kind of image only by a pool that has that kind.
func (i Image) over(base Image) Image {
	if !i.hasSource() {
		i.Template, i.Library, i.OVA, i.VMDK = base.Template, base.Library, base.OVA, base.VMDK
		i.SHA256 = cmp.Or(i.SHA256, base.SHA256)
	}
	if i.Template != "" {
		i.LinkedClone = cmp.Or(i.LinkedClone, base.LinkedClone)
	}
	if i.VMDK != "" {
		i.Firmware = cmp.Or(i.Firmware, base.Firmware)
	}
	i.Format = cmp.Or(i.Format, base.Format, CloudInit)
	if i.Format == Ignition {
		i.Extension = cmp.Or(i.Extension, base.Extension)
	}
	return i
}
