//go:build linux

package nlb

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// watch checks a target until ctx ends, which happens under the lock.
func (p *Plane) watch(ctx context.Context, g *group, t *target, first time.Time) {
	for next := first; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next)):
		}
		p.mu.Lock()
		check, balancer := g.Check, g.balancer
		p.mu.Unlock()
		next = time.Now().Add(check.Interval)
		passed := balancer != nil && check.passes(ctx, balancer, t.Address)
		p.mu.Lock()
		if ctx.Err() == nil {
			p.record(g, t, passed)
		}
		p.mu.Unlock()
	}
}

func (p *Plane) record(g *group, t *target, passed bool) {
	if passed {
		t.passes, t.misses = t.passes+1, 0
		if t.checked == Initial || t.passes >= g.Check.Healthy {
			t.checked = Healthy
		}
		return
	}
	t.passes, t.misses = 0, t.misses+1
	if t.misses >= g.Check.Unhealthy && t.checked != Unhealthy {
		t.checked = Unhealthy
		// A balancer that fails open keeps its connections.
		if g.CloseWhenUnhealthy && len(p.serving(g, Healthy)) > 0 {
			t.closeConnections()
		}
	}
}

func (c Check) passes(ctx context.Context, b *Balancer, target netip.AddrPort) bool {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	address := netip.AddrPortFrom(target.Addr(), cmp.Or(c.Port, target.Port()))
	socket, err := b.dial(ctx, address)
	if err != nil {
		return false
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	var conn net.Conn = socket
	switch c.Protocol {
	case "TCP":
		return true
	case "HTTPS":
		// AWS's checks verify no certificate, and do not speak TLS 1.3.
		conn = tls.Client(socket, &tls.Config{InsecureSkipVerify: true, MaxVersion: tls.VersionTLS12})
	}
	const request = "GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: ELB-HealthChecker/2.0\r\nConnection: close\r\n\r\n"
	if _, err := fmt.Fprintf(conn, request, cmp.Or(c.Path, "/"), b.Source); err != nil {
		return false
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return c.accepts(response.StatusCode)
}

func (c Check) accepts(code int) bool {
	for span := range strings.SplitSeq(c.Codes, ",") {
		first, last, _ := strings.Cut(span, "-")
		low, _ := strconv.Atoi(first) // what is not a number matches nothing
		high, _ := strconv.Atoi(cmp.Or(last, first))
		if low <= code && code <= high {
			return true
		}
	}
	return false
}
