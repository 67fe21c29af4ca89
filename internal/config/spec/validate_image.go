package spec

import "regexp"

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
	if field := path + ".extension.sha256"; !sha256Digest.MatchString(image.Extension.SHA256) {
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
