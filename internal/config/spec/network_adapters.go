package spec

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

// maxExtraNetworks leaves one of vSphere's ten adapters to the first network.
const maxExtraNetworks = 9

func (k *checker) extraNetworks(c Cluster, p Pool) {
	list := p.Field + ".extraNetworks"
	k.atMost(list, len(p.ExtraNetworks), maxExtraNetworks, "use fewer networks, or a trunk port group")
	fetches := p.Image.Format == Ignition && p.Image.Extension != nil
	if fetches && len(p.ExtraNetworks) > 0 && slices.ContainsFunc(p.inUse(), func(part Pool) bool { return !part.Network.DHCP }) {
		k.conflict(list, "cannot go with image.extension and static addresses: Flatcar fetches the extension before it can tell its adapters apart",
			"use a template that has Kubernetes in it, or DHCP on the first network")
	}
	extras := p.ExtraNetworks[:min(len(p.ExtraNetworks), maxExtraNetworks)]
	for i, extra := range extras {
		path := k.entry(list, i)
		k.extraNetwork(c, path, extra)
		// With one subnet on two adapters, Linux answers for both on either.
		apart := func(field string, subnet Prefix) {
			if extra.Subnet.Overlaps(subnet) && k.sound(path+".subnet", field) {
				k.fail(path+".subnet", fmt.Sprintf("%s overlaps %s %s", extra.Subnet, field, subnet), "give each adapter a subnet of its own")
			}
		}
		for _, part := range p.ZonePools() {
			apart(c.FieldOf(part, "network.subnet"), part.Network.Subnet)
		}
		for j, other := range extras[:i] {
			apart(k.entry(list, j)+".subnet", other.Subnet)
		}
	}
}

func (k *checker) extraNetwork(c Cluster, path string, n ExtraNetwork) {
	defer k.using(ipv4)()
	if n.Name == "" {
		k.fail(path+".name", "is required", "name the port group or segment")
	}
	k.inventoryName(path+".name", n.Name)
	k.networkValues(path, Network{Subnet: n.Subnet, Addresses: n.Addresses, MTU: n.MTU})
	k.routes(path, n.Routes, "list the ranges behind this adapter; the default route is the first adapter's")
	if n.NoAddress && (n.Subnet.IsValid() || len(n.Addresses)+len(n.Routes) > 0) {
		k.fail(path+".noAddress", "is true, which excludes subnet, addresses and routes", "remove it, or them")
		return
	}
	if len(n.Addresses) > 0 && !n.Subnet.IsValid() {
		k.fail(path+".subnet", "is required with static addresses", "give the network's subnet, such as 10.30.0.0/24")
	}
	if !n.Subnet.IsValid() || !k.sound(path+".subnet") {
		return
	}
	k.rangesInside(path+".addresses", n.Addresses, n.Subnet)
	k.routersInside(path+".routes", n.Routes, n.Subnet)
	for _, r := range c.ranges() {
		if k.sound(r.field) {
			k.networkAvoids(r, path, Network{Subnet: n.Subnet})
		}
	}
}

func (k *checker) rangesInside(list string, ranges []Range, subnet Prefix) {
	for i, r := range ranges {
		if !subnet.Contains(r.From()) || !subnet.Contains(r.To()) {
			k.fail(k.entry(list, i), fmt.Sprintf("%s is not inside the subnet %s", r, subnet), "correct the addresses or the subnet")
		}
	}
}

func (k *checker) routersInside(list string, routes []Route, subnet Prefix) {
	for i, route := range routes {
		k.routerInside(k.entry(list, i)+".via", route.Via, subnet)
	}
}

func (k *checker) routerInside(field string, router Address, subnet Prefix) {
	if isNear := subnet.Contains(router) || isOnAnyLink(router); router.IsValid() && !isNear {
		k.fail(field, fmt.Sprintf("%s is outside the subnet %s", router, subnet), "give a router that the machines reach directly")
	}
}

// maxSearchDomains is Kubernetes' limit, less the three that it adds for a pod.
const maxSearchDomains = 29

// guestNetwork checks the settings of a network block that only the guest reads.
func (k *checker) guestNetwork(path string, n Network) {
	if n.MTU != 0 {
		k.between(path+".mtu", n.MTU, 1280, 9000)
	}
	k.routes(path, n.Routes, "use "+path+".gateway")
	if len(n.SearchDomains) > maxSearchDomains {
		k.conflict(path+".searchDomains", "has more than a pod can take", fmt.Sprintf("list at most %d", maxSearchDomains))
	}
	for i, domain := range n.SearchDomains {
		if len(validation.IsDNS1123Subdomain(normalHost(domain))) > 0 {
			k.fail(k.entry(path+".searchDomains", i), quote(domain)+" is not a DNS name", "use letters, digits, hyphens and dots")
		}
	}
	for i, server := range n.NTP {
		if k.family.checkHost(normalHost(server)) != nil {
			k.fail(k.entry(path+".ntp", i), quote(server)+" is neither an "+k.family.name+" address nor a DNS name", "give the server alone, with no port")
		}
	}
}

// routes takes the remedy for a default route.
func (k *checker) routes(path string, routes []Route, instead string) {
	for i, route := range routes {
		field := k.entry(path+".routes", i)
		switch {
		case !route.To.IsValid():
			k.fail(field+".to", "is required", "give the range, such as "+k.family.private)
		case route.To.Bits() == 0:
			k.fail(field+".to", "is the default route", instead)
		default:
			k.subnet(field+".to", route.To, lengths{1, route.To.Addr().BitLen()})
		}
		if route.Via.IsValid() {
			k.hostAddress(field+".via", route.Via)
		} else {
			k.fail(field+".via", "is required", "give the router's address in the subnet")
		}
	}
}

func (k *checker) routesFit(c Cluster, p Pool) {
	if len(p.Network.Routes) == 0 {
		return
	}
	list, parts := c.FieldOf(p, "network.routes"), c.ZonePools()
	if subnet := p.Network.Subnet; subnet.IsValid() && k.networkSound(p, "subnet") {
		k.routersInside(list, p.Network.Routes, subnet)
	}
	for i, route := range p.Network.Routes {
		field := k.entry(list, i) + ".via"
		if pool := c.listWith(route.Via, parts); pool != "" && route.Via != p.Network.Gateway && k.sound(pool, field) {
			k.fail(field, fmt.Sprintf("%s is inside %s, so a VM could be given it", route.Via, pool), "split the range around it")
		}
	}
}
