// Package network is the lab's segments: bridges with one gateway that leads nowhere else, DNS and DHCP.
package network

import (
	"net"
	"net/netip"
	"strings"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"
)

const ttl = 60

// Names is what the lab's DNS knows. It starts empty.
type Names struct {
	addresses atomic.Pointer[map[string]netip.Addr]
}

// Set replaces all names. They are in lower case, without the last dot.
func (n *Names) Set(addresses map[string]netip.Addr) { n.addresses.Store(&addresses) }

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
	addresses := n.addresses.Load()
	if addresses == nil || len(query.Questions) != 1 {
		return reply
	}
	question := query.Questions[0]
	address, known := (*addresses)[strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))]
	if !known {
		return reply
	}
	reply.RCode = dnsmessage.RCodeSuccess
	if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: ttl},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply
}
