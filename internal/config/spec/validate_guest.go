package spec

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
)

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
