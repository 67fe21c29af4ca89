// Package network is the lab's one segment: a bridge with a gateway that leads nowhere, DNS and DHCP.
package network

import (
	"net"

	"golang.org/x/net/dns/dnsmessage"
)

// serveDNS knows no name and says so at once, so that no lookup waits for a timeout.
func serveDNS(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, peer, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:n]) != nil || query.Response {
			continue
		}
		reply := dnsmessage.Message{Header: query.Header, Questions: query.Questions}
		reply.Response, reply.RecursionAvailable, reply.RCode = true, true, dnsmessage.RCodeNameError
		if packed, err := reply.Pack(); err == nil {
			_, _ = conn.WriteTo(packed, peer) // the client asks again
		}
	}
}
