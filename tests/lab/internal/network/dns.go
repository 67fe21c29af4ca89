// Package network is the lab's segments: bridges with one gateway that leads nowhere else, DNS and DHCP.
package network

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

const ttl = 60

// Names is what the lab's DNS knows. Names are in lower case, without the last dot.
type Names struct {
	mu    sync.Mutex
	own   map[string][]netip.Addr
	cloud map[string]netip.Addr
}

// Set gives a name its addresses. With none, the name is unknown.
func (n *Names) Set(name string, addresses ...netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.own == nil {
		n.own = map[string][]netip.Addr{}
	}
	n.own[canonical(name)] = addresses
}

// SetCloud replaces all the names that AWS holds.
func (n *Names) SetCloud(addresses map[string]netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cloud = addresses
}

func (n *Names) lookUp(name string) []netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	if address, known := n.cloud[canonical(name)]; known {
		return []netip.Addr{address}
	}
	return n.own[canonical(name)]
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// serve answers every question at once, so that no lookup waits for a timeout.
func (n *Names) serve(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		size, peer, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) != nil || query.Response {
			continue
		}
		reply := n.answer(query)
		if packed, err := reply.Pack(); err == nil {
			_, _ = conn.WriteTo(packed, peer) // the client asks again
		}
	}
}

func (n *Names) answer(query dnsmessage.Message) dnsmessage.Message {
	reply := dnsmessage.Message{Header: query.Header, Questions: query.Questions}
	reply.Response, reply.RecursionAvailable, reply.RCode = true, true, dnsmessage.RCodeNameError
	if len(query.Questions) != 1 {
		return reply
	}
	question := query.Questions[0]
	header := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: ttl}
	for _, address := range n.lookUp(question.Name.String()) {
		reply.RCode = dnsmessage.RCodeSuccess
		switch {
		case question.Type == dnsmessage.TypeA && address.Is4():
			reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: address.As4()}})
		case question.Type == dnsmessage.TypeAAAA && address.Is6():
			reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AAAAResource{AAAA: address.As16()}})
		}
	}
	return reply
}
