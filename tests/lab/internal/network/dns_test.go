package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"testing"
)

func TestNamesResolveUntilTheyAreRemoved(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	var names Names
	go names.serve(conn)
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", conn.LocalAddr().String())
	}}

	names.Set("API.example.test.", netip.MustParseAddr("10.20.0.10"), netip.MustParseAddr("fd00:20::10"))
	names.SetCloud(map[string]netip.Addr{"nlb.example.test": netip.MustParseAddr("10.30.0.10")})
	for _, c := range []struct{ family, name, want string }{
		{"ip4", "api.example.test.", "[10.20.0.10]"},
		{"ip6", "api.example.test.", "[fd00:20::10]"},
		{"ip", "nlb.example.test.", "[10.30.0.10]"},
	} {
		if got, err := resolver.LookupNetIP(t.Context(), c.family, c.name); fmt.Sprint(got) != c.want {
			t.Errorf("%s of %s: got %v, %v, want %s", c.family, c.name, got, err, c.want)
		}
	}

	names.Set("api.example.test")
	_, err = resolver.LookupNetIP(t.Context(), "ip", "api.example.test.")
	if failure, ok := errors.AsType[*net.DNSError](err); !ok || !failure.IsNotFound {
		t.Errorf("a removed name gives %v", err)
	}
}
