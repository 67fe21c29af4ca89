//go:build linux

// Package nlb carries the traffic of network load balancers, with the delays and the indifference of real ones.
package nlb

import (
	"net/netip"
	"slices"
	"time"
)

// Balancer is a load balancer with one address.
type Balancer struct {
	Address   netip.Addr
	Source    netip.Addr        // where targets see connections and checks come from
	Listeners map[uint16]string // port to target group
	Ingress   Rules
	Egress    Rules
}

// Group is the settings of a target group.
type Group struct {
	Check              Check
	DrainFor           time.Duration
	CloseWhenDrained   bool
	CloseWhenUnhealthy bool
}

// Check is a health check.
type Check struct {
	Protocol           string
	Port               uint16 // 0 is the target's own
	Path               string
	Codes              string // such as 200,300-399
	Interval, Timeout  time.Duration
	Healthy, Unhealthy int
}

// Rule admits TCP from or to a range of peers, on a range of ports.
type Rule struct {
	Peers    netip.Prefix
	From, To uint16
}

// Rules admit what any of them admits.
type Rules []Rule

// Everything is the rules of a balancer without security groups.
var Everything = Rules{{Peers: netip.PrefixFrom(netip.IPv4Unspecified(), 0), To: 65535}}

func (rules Rules) peers(port uint16) []netip.Prefix {
	var peers []netip.Prefix
	for _, r := range rules {
		if r.From <= port && port <= r.To {
			peers = append(peers, r.Peers)
		}
	}
	return peers
}

func (rules Rules) admit(peer netip.AddrPort) bool {
	return slices.ContainsFunc(rules.peers(peer.Port()), func(p netip.Prefix) bool { return p.Contains(peer.Addr()) })
}
