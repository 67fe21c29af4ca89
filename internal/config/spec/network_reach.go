package spec

import (
	"net/netip"
	"slices"
	"strings"
)

// reach refuses a cluster whose nodes could not find its API.
func (k *checker) reach(c Cluster, pools []Pool) {
	if c.IsHosted() {
		return
	}
	_, notAddress := netip.ParseAddr(c.Endpoint.Host)
	// A balancer that takes no host has a name of its own.
	isNamed := c.Endpoint.Traits().hostRefusal != nil || c.Endpoint.Host != "" && notAddress != nil
	for _, p := range pools {
		for _, part := range p.ZonePools() {
			lacksDNS := !p.Balancer && !part.Network.DHCP && len(part.Network.DNS) == 0 && k.networkSound(part, "dns")
			if isNamed && lacksDNS && !part.editsNames() && k.sound("endpoint.host", "endpoint.type") {
				k.conflict("network.dns", "is required, because the endpoint has a name, and machines with static addresses get no DNS server otherwise",
					"list your servers, or add the name to /etc/hosts in preKubeadmCommands")
			}
		}
	}
}

// vendorWarnings are no errors, since the template may hold the images, or its kubeadm know the vendor's registry.
func (c Cluster) vendorWarnings() []string {
	isVendors := slices.ContainsFunc(c.Pools(), func(p Pool) bool { return p.KubernetesVersion.Build != "" })
	if !isVendors || c.IsHosted() || c.ImageRepository != "" || c.Registries[DefaultImageRepository].Mirror != "" {
		return nil
	}
	return []string{"imageRepository: " + DefaultImageRepository + " has no images of a vendor's build; " +
		"state the repository that `kubeadm config images list` shows on the template, or under which the template holds them"}
}

// editsNames tells whether the user's files or commands may give a node another way to resolve a name.
func (e Extras) editsNames() bool {
	mentions := func(text string) bool {
		return strings.Contains(text, "/etc/hosts") || strings.Contains(text, "resolv")
	}
	return slices.ContainsFunc(e.Files, func(f File) bool { return mentions(f.Path) || mentions(string(f.Content)) }) ||
		slices.ContainsFunc(e.PreKubeadmCommands, func(command Text) bool { return mentions(string(command)) })
}
