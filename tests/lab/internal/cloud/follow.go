//go:build linux

package cloud

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/nlb"
)

// defaultCodes is what a network load balancer's HTTP checks accept.
const defaultCodes = "200-399"

// follow reads the given services' state from moto, and gives it to the data path and DNS.
func (c *Cloud) follow(services ...string) (err error) {
	readers := map[string]func(moto) error{elb: c.held.readBalancers, ec2: c.held.readRules, route53: c.held.readRecords}
	for _, service := range services {
		err = errors.Join(err, readers[service](c.moto))
	}
	if err != nil {
		return err
	}
	var balancers []nlb.Balancer
	names := map[string]netip.Addr{}
	for _, b := range c.held.Balancers {
		front, private := c.addresses(b)
		balancers = append(balancers, nlb.Balancer{
			Address: front, Source: private, Listeners: c.held.ports(b),
			Ingress: c.held.admitted(b, false), Egress: c.held.admitted(b, true),
		})
		for _, name := range c.held.names(b) {
			names[name] = front
		}
	}
	groups := map[string]nlb.Group{}
	for _, g := range c.held.Groups {
		groups[g.TargetGroupArn] = g.settings(c.codes(g.TargetGroupArn))
	}
	c.names.SetCloud(names)
	return c.plane.Apply(balancers, groups)
}

func (c *Cloud) codes(group string) string { return cmp.Or(c.matchers[group], defaultCodes) }

func (l listener) group() string { return cmp.Or(l.Group, l.Forwarded) }

func (h *holdings) ports(b balancer) map[uint16]string {
	ports := map[uint16]string{}
	for _, l := range h.Listeners {
		if l.LoadBalancerArn == b.LoadBalancerArn {
			ports[l.Port] = l.group()
		}
	}
	return ports
}

func (h *holdings) names(b balancer) []string {
	names := []string{hostName(b.DNSName)}
	for _, r := range h.Records {
		if r.Type == "A" && hostName(r.Alias) == names[0] && r.AliasZone == b.CanonicalHostedZoneId {
			names = append(names, hostName(r.Name))
		}
	}
	return names
}

// admitted joins the rules of a balancer's groups. No peer here is in a group or has IPv6, so only IPv4 ranges count.
func (h *holdings) admitted(b balancer, egress bool) nlb.Rules {
	if len(b.SecurityGroups) == 0 {
		return nlb.Everything
	}
	var rules nlb.Rules
	for _, r := range h.Rules {
		peers, err := netip.ParsePrefix(r.CIDR)
		if err != nil || !peers.Addr().Is4() || r.Egress != egress || !slices.Contains(b.SecurityGroups, r.Group) {
			continue
		}
		switch r.Protocol {
		case "-1":
			rules = append(rules, nlb.Rule{Peers: peers, To: 65535})
		case "tcp", "6":
			rules = append(rules, nlb.Rule{Peers: peers, From: uint16(r.From), To: uint16(r.To)})
		}
	}
	return rules
}

func (g targetGroup) settings(codes string) nlb.Group {
	port, _ := strconv.ParseUint(g.HealthCheckPort, 10, 16) // "traffic-port" is 0
	delay, _ := strconv.Atoi(g.attributes["deregistration_delay.timeout_seconds"])
	return nlb.Group{
		Check: nlb.Check{
			Protocol: g.HealthCheckProtocol, Port: uint16(port), Path: g.HealthCheckPath, Codes: codes,
			Interval: time.Duration(g.HealthCheckIntervalSeconds) * time.Second,
			Timeout:  time.Duration(g.HealthCheckTimeoutSeconds) * time.Second,
			Healthy:  g.HealthyThresholdCount, Unhealthy: g.UnhealthyThresholdCount,
		},
		DrainFor:           time.Duration(delay) * time.Second,
		CloseWhenDrained:   g.attributes["deregistration_delay.connection_termination.enabled"] == "true",
		CloseWhenUnhealthy: g.attributes["target_health_state.unhealthy.connection_termination.enabled"] != "false",
	}
}
