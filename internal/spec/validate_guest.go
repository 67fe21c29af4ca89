package spec

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// maxSearchDomains is Kubernetes' limit, less the three that it adds for a pod.
const maxSearchDomains = 29

// guestNetwork checks the settings of a network block that only the guest reads.
func (k *checker) guestNetwork(path string, n Network) {
	if n.MTU != 0 {
		k.between(path+".mtu", n.MTU, 1280, 9000)
	}
	for i, route := range n.Routes {
		field := k.entry(path+".routes", i)
		switch {
		case !route.To.IsValid():
			k.fail(field+".to", "is required", "give the range, such as 172.16.0.0/12")
		case route.To.Bits() == 0:
			k.fail(field+".to", "is the default route", "use "+path+".gateway")
		default:
			k.subnet(field+".to", route.To, 1, 32)
		}
		if route.Via.IsValid() {
			k.hostAddress(field+".via", route.Via)
		} else {
			k.fail(field+".via", "is required", "give the router's address in the subnet")
		}
	}
	if len(n.SearchDomains) > maxSearchDomains {
		k.conflict(path+".searchDomains", "has more than a pod can take", fmt.Sprintf("list at most %d", maxSearchDomains))
	}
	for i, domain := range n.SearchDomains {
		if len(validation.IsDNS1123Subdomain(normalHost(domain))) > 0 {
			k.fail(k.entry(path+".searchDomains", i), quote(domain)+" is not a DNS name", "use letters, digits, hyphens and dots")
		}
	}
	for i, server := range n.NTP {
		if strings.Contains(server, ":") || checkHost(normalHost(server)) != nil {
			k.fail(k.entry(path+".ntp", i), quote(server)+" is neither an IPv4 address nor a DNS name", "give the server alone, with no port")
		}
	}
}

func (k *checker) routesFit(c Cluster, p Pool) {
	list := p.source("network.routes", len(c.own(p).Network.Routes) > 0)
	for i, route := range p.Network.Routes {
		field, subnet := k.entry(list, i)+".via", p.Network.Subnet
		if subnet.IsValid() && k.networkSound(p, "subnet") && k.sound(field) && !subnet.Contains(route.Via) {
			k.fail(field, fmt.Sprintf("%s is outside the subnet %s", route.Via, subnet), "give a router that the machines reach directly")
		}
		if pool := c.addressPoolOf(route.Via); pool != "" && route.Via != p.Network.Gateway && k.sound(pool, field) {
			k.fail(field, fmt.Sprintf("%s is inside %s, so a VM could be given it", route.Via, pool), "split the range around it")
		}
	}
}
