package spec

import (
	"fmt"
	"slices"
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
