//go:build linux

package nlb

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"
)

// Plane is all the balancers of a region.
type Plane struct {
	lag time.Duration

	mu              sync.Mutex
	registrationLag time.Duration
	groups          map[string]*group
	listeners       map[netip.AddrPort]*listener
}

type group struct {
	Group
	balancer *Balancer // nil while no listener uses the group
	targets  map[netip.AddrPort]*target
}

type listener struct {
	socket *net.TCPListener
	group  string
	ctx    context.Context // ends with the listener
	end    context.CancelFunc
}

// New returns a plane on which registering and deregistering a target take effect after lag.
func New(lag time.Duration) *Plane {
	return &Plane{lag: lag, registrationLag: lag, groups: map[string]*group{}, listeners: map[netip.AddrPort]*listener{}}
}

// SetRegistrationLag replaces the lag of the registrations to come.
func (p *Plane) SetRegistrationLag(lag time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.registrationLag = lag
}

// Apply makes these the only balancers and target groups. Groups that stay keep their targets.
func (p *Plane) Apply(balancers []Balancer, groups map[string]Group) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	users, wanted := map[string]*Balancer{}, map[netip.AddrPort]*Balancer{}
	for _, b := range balancers {
		for port, id := range b.Listeners {
			users[id], wanted[netip.AddrPortFrom(b.Address, port)] = &b, &b
		}
	}
	p.applyGroups(groups, users)
	for address, l := range p.listeners {
		if wanted[address] == nil {
			l.end()
			_ = l.socket.Close()
			delete(p.listeners, address)
		}
	}
	for address, b := range wanted {
		if err := p.applyListener(address, b); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plane) applyGroups(groups map[string]Group, users map[string]*Balancer) {
	for id, g := range p.groups {
		if _, stays := groups[id]; !stays {
			for _, t := range g.targets {
				t.stop()
			}
			delete(p.groups, id)
		}
	}
	for id, settings := range groups {
		if p.groups[id] == nil {
			p.groups[id] = &group{targets: map[netip.AddrPort]*target{}}
		}
		g := p.groups[id]
		wasUsed := g.balancer != nil
		g.Group, g.balancer = settings, users[id]
		for _, t := range g.targets {
			if wasUsed != (g.balancer != nil) && !t.draining() {
				p.restart(g, t)
			}
		}
	}
}

func (p *Plane) applyListener(address netip.AddrPort, b *Balancer) error {
	l := p.listeners[address]
	if l == nil {
		// A multipath socket, Go's default, takes no filter.
		var config net.ListenConfig
		config.SetMultipathTCP(false)
		socket, err := config.Listen(context.Background(), "tcp4", address.String())
		if err != nil {
			return err
		}
		l = &listener{socket: socket.(*net.TCPListener)}
		l.ctx, l.end = context.WithCancel(context.Background())
		p.listeners[address] = l
		go p.accept(l)
	}
	l.group = b.Listeners[address.Port()]
	return admitOnly(l.socket, b.Ingress.peers(address.Port()))
}
