package policy

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws"
)

type exposure struct {
	// WidestPrefix is the length of the widest range that is allowed. A test for /0 alone would pass two halves.
	WidestPrefix int `json:"widestPrefix"`
	// ExtraPorts count as the API's in security groups, beside 6443.
	ExtraPorts []int `json:"extraPorts"`
}

var apiNotPublic = rule[exposure]{
	name:        "api-not-public",
	description: "The Kubernetes API must not be open to the world.",
	defaults:    exposure{WidestPrefix: 8},
	cluster:     exposure.balancers,
	resource:    exposure.securityGroup,
}

func (o exposure) balancers(c spec.Cluster, found *spec.Problems) {
	for _, opening := range aws.Openings(c.Endpoint) {
		o.ranges(opening.Field, opening.Ranges, found)
	}
}

func (o exposure) ranges(field string, ranges []netip.Prefix, found *spec.Problems) {
	for _, cidr := range ranges {
		if cidr.IsValid() && cidr.Bits() < o.WidestPrefix && !isPrivate(cidr) {
			found.Add(field, fmt.Sprintf("admits %s to the API", cidr), fmt.Sprintf("list the ranges that need it, none wider than /%d", o.WidestPrefix))
		}
	}
}

var privateRanges = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"), netip.MustParsePrefix("fc00::/7"),
}

func isPrivate(cidr netip.Prefix) bool {
	return slices.ContainsFunc(privateRanges, func(private netip.Prefix) bool { return private.Bits() <= cidr.Bits() && private.Contains(cidr.Addr()) })
}

// permission has the inputs of all three ways to write a security group's rule.
type permission struct {
	Type                       string
	Protocol, IPProtocol       string
	FromPort, ToPort           int
	CIDRIPv4, CIDRIPv6         netip.Prefix
	CIDRBlocks, IPv6CIDRBlocks []netip.Prefix
	Ingress                    []permission
}

func (o exposure) securityGroup(r subject, found *spec.Problems) error {
	if r.Type != ingressRuleType && r.Type != groupRuleType && r.Type != groupType {
		return nil
	}
	inputs, err := inputsOf[permission](r)
	for _, p := range append(inputs.Ingress, inputs) {
		if p.Type != "egress" && slices.ContainsFunc(append([]int{spec.APIServerPort}, o.ExtraPorts...), p.opens) {
			o.ranges("ingress", slices.Concat(p.CIDRBlocks, p.IPv6CIDRBlocks, []netip.Prefix{p.CIDRIPv4, p.CIDRIPv6}), found)
		}
	}
	return err
}

func (p permission) opens(port int) bool {
	switch strings.ToLower(cmp.Or(p.IPProtocol, p.Protocol)) {
	case "-1", "all":
		return true
	case "tcp", "6":
		return p.FromPort <= port && port <= p.ToPort
	}
	return false
}
