package spec

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

func (k *checker) endpoint(c Cluster) {
	e := c.Endpoint
	if e.Traits().Hosted {
		return
	}
	checkChoice(k, "endpoint.type", e.Type, EndpointTypes())
	for _, rules := range endpointTable {
		k.variant("endpoint", string(e.Type), string(rules.traits().Type), rules.hasBlock(e))
	}

	k.endpointHost(e)
	k.port("endpoint.port", e.Port)
	if e.IsVirtual() && e.Port != APIServerPort && k.sound("endpoint.type") {
		k.fail("endpoint.port", fmt.Sprintf("must be %d, because %s moves an address and forwards no port", APIServerPort, e.Type), "remove it, or use a type that balances, such as haproxy or external")
	}
	for i, name := range e.ExtraNames {
		if err := k.family.checkHost(strings.TrimPrefix(name, "*.")); err != nil {
			k.failWith(k.entry("endpoint.extraNames", i), err)
		}
	}
	if e.WithdrawDelay != 0 {
		if !e.Traits().UsersOwn && k.sound("endpoint.type") {
			k.fail("endpoint.withdrawDelay", "does not apply, because endpoint.type is "+string(e.Type), "remove it; only the types external and custom take it")
		}
		k.duration("endpoint.withdrawDelay", e.WithdrawDelay, time.Second, 10*time.Minute)
	}
	for _, rules := range endpointTable {
		rules.validateBlock(k, e)
	}
	e.rules().validate(k, c)
}

// endpointWithoutIPv4 refuses what a cluster with IPv6 alone cannot use.
func (k *checker) endpointWithoutIPv4(e Endpoint) {
	const message = "is set up only for IPv4, and ipFamily is ipv6"
	if e.Traits().ipv4Only {
		k.fail("endpoint.type", string(e.Type)+" "+message, "use kube-vip, keepalived or your own balancer, or make the cluster dual stack")
		k.giveUp("endpoint")
		return
	}
	for _, rules := range endpointTable {
		if field := rules.effects(e).ipv4Setting; field != "" {
			k.fail(field, message, "remove it, or make the cluster dual stack")
		}
	}
}

func (c Cluster) healthCheckWarning() []string {
	if c.Endpoint.Traits().checksOverTLS && c.ControlPlane.APIServer.Args["tls-min-version"] == "VersionTLS13" {
		return []string{"controlPlane.apiServer.args.tls-min-version: the balancer's HTTPS check may not speak TLS 1.3, and would then find no API server healthy; use VersionTLS12 unless you have seen it pass"}
	}
	return nil
}

func (k *checker) endpointHost(e Endpoint) {
	const field = "endpoint.host"
	traits, isKnown := e.Traits(), k.sound("endpoint.type")
	if e.Host == "" {
		// A misspelt controlPlane.external would have needed no host.
		if traits.hostRemedy != "" && isKnown && !k.failed[ExternalField] {
			k.fail(field, "is required", traits.hostRemedy)
		}
	} else if refusal := traits.hostRefusal; refusal != nil {
		k.refuse(field, refusal.Message, refusal.Remedy)
	} else if err := k.family.checkHost(e.Host); err != nil {
		k.failWith(field, err)
	} else if addr, err := k.family.parseAddress(e.Host); err == nil {
		k.hostAddress(field, addr)
	} else if isKnown && !traits.UsersOwn {
		k.fail(field, fmt.Sprintf("%s is a name, but %s needs an %s address", quote(e.Host), e.Type, k.family.name), "give the address here, and list the name in endpoint.extraNames")
	}
}

var numericHost = regexp.MustCompile(`^[\d.]+(/\d+)?$`)

// checkHost accepts an address or a lower-case DNS name.
func (f *family) checkHost(host string) error {
	if strings.Contains(host, "://") || strings.Contains(host, "@") {
		return mistake("is a URL, but only a host is expected", "keep just the address or DNS name")
	}
	if bare, ok := strings.CutSuffix(host, "]"); ok && strings.HasPrefix(bare, "[") {
		return mistake(quote(host)+" has brackets", "write only "+quote(bare[1:]))
	}
	if name, port, err := net.SplitHostPort(host); err == nil && bareNumber.MatchString(port) {
		return mistake(quote(host)+" includes a port", "write only "+quote(name)+"; the port is endpoint.port")
	}
	if numericHost.MatchString(host) || net.ParseIP(host) != nil {
		_, err := f.parseAddress(host)
		return err
	}
	if len(validation.IsDNS1123Subdomain(host)) > 0 {
		return mistake(quote(host)+" is neither an "+f.name+" address nor a DNS name", "use lower-case letters, digits, hyphens and dots")
	}
	return nil
}

// endpointAddress checks that the endpoint's address belongs to nothing else, and that a VIP can be announced.
func (k *checker) endpointAddress(c Cluster, pools []Pool) {
	const field = "endpoint.host"
	host, err := k.family.parseAddress(c.Endpoint.Host)
	if err != nil || !k.sound(field) {
		return
	}
	if list := c.addressPoolOf(host); list != "" && k.sound(list) {
		k.fail(field, fmt.Sprintf("%s is inside %s, so a VM could be given it", host, list), "use an address outside the pool, or split the range around it")
	}
	traits := c.Endpoint.Traits()
	if !traits.OnControlPlane && !traits.OnBalancerVMs || !k.sound("endpoint.type") {
		return
	}
	holder, whose := c.controlPlanePool(), "the control plane's"
	if traits.OnBalancerVMs {
		holder, whose = c.balancerPool(), "the balancers'"
	}
	remedy := "use a free address in " + whose + " subnet"
	if len(k.knownParts(holder)) > 0 {
		k.oneSegment(c, holder)
	}
	if subnet := holder.At(0).Network.Subnet; subnet.IsValid() && len(k.knownParts(holder)) > 0 && k.networkSound(holder.At(0), "subnet") {
		if !subnet.Contains(host) {
			k.fail(field, fmt.Sprintf("%s is outside %s subnet %s, where %s announces it", host, whose, subnet, c.Endpoint.Type), remedy)
		} else if isEdge(subnet, host) {
			k.fail(field, fmt.Sprintf("%s is the network or broadcast address of %s", host, subnet), remedy)
		}
	}
	for _, p := range zonePoolsOf(pools) {
		if host == p.Network.Gateway {
			k.fail(field, host.String()+" is the gateway", remedy)
		} else if slices.Contains(p.Network.DNS, host) {
			k.fail(field, host.String()+" is a DNS server", remedy)
		}
	}
}

// addressPoolOf returns the path of the address list from which a VM could get addr, or "".
func (c Cluster) addressPoolOf(addr Address) string { return c.listWith(addr, c.ZonePools()) }

func (c Cluster) listWith(addr Address, parts []Pool) string {
	holds := func(r Range) bool { return r.Contains(addr) }
	for _, p := range parts {
		if slices.ContainsFunc(p.Network.Addresses, holds) {
			return c.addressList(p)
		}
		for i, extra := range p.ExtraNetworks {
			if slices.ContainsFunc(extra.Addresses, holds) {
				return item(p.Field+".extraNetworks", i) + ".addresses"
			}
		}
	}
	return ""
}

// addressList is the path of the addresses that a zone pool draws from.
func (c Cluster) addressList(p Pool) string {
	// This is FieldOf without its reflection, since every pool asks.
	if len(c.own(p).Network.Addresses) == 0 && len(p.Domain.Network.Addresses) > 0 {
		return p.Domain.Field + ".network.addresses"
	}
	return p.source("network.addresses", len(c.own(p).Network.Addresses) > 0)
}
