package network

import (
	"fmt"
	"log"
	"net"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/server4"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const leaseTime = 24 * time.Hour

func serveDHCP(link string, plan site.Segment, pool *leases) error {
	server, err := server4.NewServer(link, &net.UDPAddr{Port: dhcpv4.ServerPort},
		func(conn net.PacketConn, peer net.Addr, request *dhcpv4.DHCPv4) {
			if err := answerDHCP(conn, peer, request, plan, pool); err != nil {
				log.Printf("DHCP for %s: %v", request.ClientHWAddr, err)
			}
		})
	if err != nil {
		return fmt.Errorf("serve DHCP: %w", err)
	}
	go func() { log.Printf("DHCP stopped: %v", server.Serve()) }()
	return nil
}

func answerDHCP(conn net.PacketConn, peer net.Addr, request *dhcpv4.DHCPv4, plan site.Segment, pool *leases) error {
	var kind dhcpv4.MessageType
	switch request.MessageType() {
	case dhcpv4.MessageTypeDiscover:
		kind = dhcpv4.MessageTypeOffer
	case dhcpv4.MessageTypeRequest:
		kind = dhcpv4.MessageTypeAck
	default:
		return nil
	}
	address, ok := pool.lease(request.ClientHWAddr.String())
	if !ok {
		return fmt.Errorf("every lease of %s is taken", plan.Network)
	}
	reply, err := dhcpv4.NewReplyFromRequest(request,
		dhcpv4.WithMessageType(kind),
		dhcpv4.WithYourIP(address.AsSlice()),
		dhcpv4.WithNetmask(net.CIDRMask(plan.Subnet.Bits(), 32)),
		dhcpv4.WithRouter(plan.Gateway().AsSlice()),
		dhcpv4.WithDNS(site.DNS.AsSlice()),
		dhcpv4.WithLeaseTime(uint32(leaseTime.Seconds())),
		dhcpv4.WithOption(dhcpv4.OptServerIdentifier(plan.Gateway().AsSlice())),
	)
	if err != nil {
		return err
	}
	_, err = conn.WriteTo(reply.ToBytes(), peer)
	return err
}
