//go:build linux

package nlb

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"
)

// connectTimeout is about as long as a client's kernel would repeat its SYN.
const connectTimeout = 2 * time.Minute

func (p *Plane) accept(l *listener) {
	for {
		client, err := l.socket.AcceptTCP()
		if err != nil {
			return
		}
		go p.forward(l, client)
	}
}

// route is the one choice that is made for a connection.
type route struct {
	balancer *Balancer
	target   netip.AddrPort
	life     context.Context
}

func (p *Plane) choose(l *listener) (route, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[l.group]
	if g == nil || g.balancer == nil {
		return route{}, false
	}
	targets := p.serving(g, Healthy)
	if len(targets) == 0 {
		targets = p.serving(g, Unhealthy) // fail open
	}
	if len(targets) == 0 {
		return route{}, false
	}
	t := targets[rand.IntN(len(targets))] // a flow hash takes no turns
	return route{g.balancer, t.Address, t.connections}, true
}

func (p *Plane) forward(l *listener, client *net.TCPConn) {
	r, ok := p.choose(l)
	if !ok {
		reset(client)
		return
	}
	ctx, abort := context.WithCancel(r.life)
	defer abort()
	defer context.AfterFunc(l.ctx, abort)()
	dialing, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	server, err := r.balancer.dial(dialing, r.target)
	if err != nil {
		reset(client)
		return
	}
	spare := context.AfterFunc(ctx, func() { reset(client); reset(server) })
	var directions sync.WaitGroup
	for from, to := range map[*net.TCPConn]*net.TCPConn{client: server, server: client} {
		directions.Go(func() {
			if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
				abort()
			}
		})
	}
	directions.Wait()
	if spare() {
		_, _ = client.Close(), server.Close()
	}
}

// dial connects to a target. What the egress rules do not admit is dropped, so it fails only when ctx ends.
func (b *Balancer) dial(ctx context.Context, target netip.AddrPort) (*net.TCPConn, error) {
	if !b.Egress.admit(target) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	// Without keep-alives of the balancer's own, only the client can find out that a target has died.
	dialer := net.Dialer{KeepAlive: -1}
	return dialer.DialTCP(ctx, "tcp4", netip.AddrPortFrom(b.Source, 0), target)
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}
