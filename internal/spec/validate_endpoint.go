package spec

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

var imageReference = regexp.MustCompile(`^[a-zA-Z0-9][\w.:/-]*(@sha256:[0-9a-f]{64})?$`)

func (k *checker) endpoint(e Endpoint) {
	checkChoice(k, "endpoint.type", e.Type, endpointTypes)
	k.variant("endpoint", string(e.Type), string(EndpointKubeVIP), e.KubeVIP != nil)
	k.variant("endpoint", string(e.Type), string(EndpointKeepalived), e.Keepalived != nil)

	isVIP := e.Type != EndpointExternal && k.sound("endpoint.type")
	if e.Host == "" {
		k.fail("endpoint.host", "is required", "give a free address in the control plane's subnet, or for the type external your balancer's address")
	} else if err := checkHost(e.Host); err != nil {
		k.failWith("endpoint.host", err)
	} else if addr, err := parseAddress(e.Host); err == nil {
		k.hostAddress("endpoint.host", addr)
	} else if isVIP {
		k.fail("endpoint.host", fmt.Sprintf("%s is a name, but %s needs an IPv4 address", quote(e.Host), e.Type), "give the address here, and list the name in endpoint.extraNames")
	}

	k.between("endpoint.port", e.Port, 1, 65535)
	if isVIP && e.Port != APIServerPort {
		k.fail("endpoint.port", fmt.Sprintf("must be %d, because %s moves an address and forwards no port", APIServerPort, e.Type), "remove it, or use the type external")
	}
	for i, name := range e.ExtraNames {
		if err := checkHost(strings.TrimPrefix(name, "*.")); err != nil {
			k.failWith(k.entry("endpoint.extraNames", i), err)
		}
	}
	if e.KubeVIP != nil && e.KubeVIP.Image != "" && (!imageReference.MatchString(e.KubeVIP.Image) || strings.Contains(e.KubeVIP.Image, "://")) {
		k.fail("endpoint.kube-vip.image", "is not an image reference", "write it like registry.example.test/kube-vip:v1.0.0")
	}
	if e.Keepalived != nil && e.Type == EndpointKeepalived {
		k.between("endpoint.keepalived.routerId", e.Keepalived.RouterID, 1, 255)
	}
}

var numericHost = regexp.MustCompile(`^[\d.]+(/\d+)?$`)

// checkHost accepts an IPv4 address or a lower-case DNS name.
func checkHost(host string) error {
	if strings.Contains(host, "://") || strings.Contains(host, "@") {
		return mistake("is a URL, but only a host is expected", "keep just the address or DNS name")
	}
	if name, port, err := net.SplitHostPort(host); err == nil && bareNumber.MatchString(port) {
		return mistake(quote(host)+" includes a port", "write only "+quote(name)+"; the port is endpoint.port")
	}
	if numericHost.MatchString(host) || net.ParseIP(host) != nil {
		_, err := parseAddress(host)
		return err
	}
	if len(validation.IsDNS1123Subdomain(host)) > 0 {
		return mistake(quote(host)+" is neither an IPv4 address nor a DNS name", "use lower-case letters, digits, hyphens and dots")
	}
	return nil
}

// endpointAddress checks that the endpoint's address belongs to nothing else, and that a VIP can be announced.
func (k *checker) endpointAddress(c Cluster, pools []Pool) {
	const field = "endpoint.host"
	host, err := parseAddress(c.Endpoint.Host)
	if err != nil || !k.sound(field) {
		return
	}
	if list := c.addressPoolOf(host); list != "" && k.sound(list) {
		k.fail(field, fmt.Sprintf("%s is inside %s, so a VM could be given it", host, list), "use an address outside the pool, or split the range around it")
	}
	if c.Endpoint.Type == EndpointExternal || !k.sound("endpoint.type") {
		return
	}
	const remedy = "use a free address in the control plane's subnet"
	if subnet := pools[0].Network.Subnet; subnet.IsValid() && k.networkSound(pools[0], "subnet") {
		if !subnet.Contains(host) {
			k.fail(field, fmt.Sprintf("%s is outside the control plane's subnet %s, where %s announces it", host, subnet, c.Endpoint.Type), remedy)
		} else if isEdge(subnet, host) {
			k.fail(field, fmt.Sprintf("%s is the network or broadcast address of %s", host, subnet), remedy)
		}
	}
	for _, p := range pools {
		if host == p.Network.Gateway {
			k.fail(field, host.String()+" is the gateway", remedy)
		} else if slices.Contains(p.Network.DNS, host) {
			k.fail(field, host.String()+" is a DNS server", remedy)
		}
	}
}

// addressPoolOf returns the path of the address list from which a VM could get addr, or "".
func (c Cluster) addressPoolOf(addr Address) string {
	for _, p := range c.Pools() {
		if slices.ContainsFunc(p.Network.Addresses, func(r Range) bool { return r.Contains(addr) }) {
			return c.addressList(p)
		}
	}
	return ""
}

// addressList is the path of the addresses that a pool draws from.
func (c Cluster) addressList(p Pool) string {
	return p.source("network.addresses", len(c.own(p).Network.Addresses) > 0)
}
