package spec

import (
	"cmp"
	"fmt"
)

// Image says what VMs are made from.
type Image struct {
	// Template has VMware Tools, OpenSSL 3 and containerd, and unless Extension brings them, kubelet and kubeadm.
	Template string `json:"template,omitempty"`
	// Format is what the template reads at its first boot. It defaults to cloud-init.
	Format Format `json:"format,omitempty"`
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
	// URL defaults to Flatcar's build for the pool's version of Kubernetes.
	URL    string `json:"url,omitempty"`
	SHA256 string `json:"sha256"`
}

// Source is where a machine fetches the extension.
func (e Extension) Source(version Version) string {
	return cmp.Or(e.URL, fmt.Sprintf("https://extensions.flatcar.org/extensions/kubernetes-%s-x86-64.raw", version))
}

// over fills in what i leaves out from base. An extension is inherited whole, and only by a pool that can use it.
func (i Image) over(base Image) Image {
	i.Template, i.Format = cmp.Or(i.Template, base.Template), cmp.Or(i.Format, base.Format, CloudInit)
	if i.Format == Ignition {
		i.Extension = cmp.Or(i.Extension, base.Extension)
	}
	return i
}
