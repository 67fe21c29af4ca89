//go:build linux

package cloud

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/slipway/slipway/tests/lab/internal/nlb"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

func (h *holdings) group(arn string) (targetGroup, bool) {
	i := slices.IndexFunc(h.Groups, func(g targetGroup) bool { return g.TargetGroupArn == arn })
	if i < 0 {
		return targetGroup{}, false
	}
	return h.Groups[i], true
}

// targets answers the calls about targets from the data path. moto never hears of them.
func (c *Cloud) targets(call call) (reply, error) {
	arn := call.form.Get("TargetGroupArn")
	g, found := c.held.group(arn)
	if !found {
		return reply{}, refuse("TargetGroupNotFound", "Target groups '%s' not found", arn)
	}
	targets, err := g.parseTargets(call.form)
	if err != nil {
		return reply{}, err
	}
	if len(targets) == 0 && call.changes() {
		return reply{}, refuse("ValidationError", "At least one target must be specified")
	}
	var result []byte
	switch call.action {
	case "RegisterTargets":
		err = c.register(arn, targets)
	case "DeregisterTargets":
		for _, t := range targets {
			c.plane.Deregister(arn, t.Address)
		}
	default:
		result, err = c.describeHealth(g, targets)
	}
	const envelope = `<%sResponse xmlns="http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/"><%[1]sResult>%s</%[1]sResult></%[1]sResponse>`
	return xmlReply(http.StatusOK, fmt.Sprintf(envelope, call.action, result)), err
}

func (g targetGroup) parseTargets(form url.Values) ([]nlb.Target, error) {
	var targets []nlb.Target
	for i := 1; ; i++ {
		field := func(name string) string { return form.Get(fmt.Sprintf("Targets.member.%d.%s", i, name)) }
		if field("Id") == "" {
			return targets, nil
		}
		if g.TargetType != "ip" {
			return nil, refuse("InvalidTarget", "The following targets are not valid instances: '%s'", field("Id"))
		}
		address, err := netip.ParseAddrPort(field("Id") + ":" + cmp.Or(field("Port"), fmt.Sprint(g.Port)))
		if err != nil || !address.Addr().Is4() || address.Port() == 0 {
			return nil, refuse("ValidationError", "The target '%s' is not a valid IPv4 address and port", field("Id"))
		}
		targets = append(targets, nlb.Target{Address: address, Zone: field("AvailabilityZone")})
	}
}

// register takes all of the targets or none.
func (c *Cloud) register(group string, targets []nlb.Target) error {
	for _, t := range targets {
		switch ip := t.Address.Addr(); {
		case !ip.IsPrivate() && !sharedAddressSpace.Contains(ip):
			return refuse("ValidationError", "The IP address '%s' is not in the VPC, the RFC 1918 ranges or the RFC 6598 range", ip)
		case !site.VPC.Contains(ip) && t.Zone != "all":
			return refuse("ValidationError", "The Availability Zone must be 'all' for IP address '%s' because it is not in the VPC", ip)
		}
	}
	for _, t := range targets {
		c.plane.Register(group, t)
	}
	return nil
}

type healthDescription struct {
	ID              string `xml:"Target>Id"`
	Port            uint16 `xml:"Target>Port"`
	Zone            string `xml:"Target>AvailabilityZone,omitempty"`
	HealthCheckPort uint16
	State           nlb.State `xml:"TargetHealth>State"`
	Reason          string    `xml:"TargetHealth>Reason,omitempty"`
	Description     string    `xml:"TargetHealth>Description,omitempty"`
}

func (c *Cloud) describeHealth(g targetGroup, asked []nlb.Target) ([]byte, error) {
	var addresses []netip.AddrPort
	for _, t := range asked {
		addresses = append(addresses, t.Address)
	}
	var list struct {
		XMLName xml.Name            `xml:"TargetHealthDescriptions"`
		Members []healthDescription `xml:"member"`
	}
	for _, h := range c.plane.Health(g.TargetGroupArn, addresses...) {
		list.Members = append(list.Members, healthDescription{
			ID: h.Address.Addr().String(), Port: h.Address.Port(), Zone: h.Zone,
			HealthCheckPort: cmp.Or(g.settings("").Check.Port, h.Address.Port()),
			State:           h.State, Reason: h.Reason, Description: h.Description,
		})
	}
	return xml.Marshal(list)
}
