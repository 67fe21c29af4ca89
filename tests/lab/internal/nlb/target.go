//go:build linux

package nlb

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"
)

// State is a target's state, as AWS spells it.
type State string

// The states.
const (
	Initial   State = "initial"
	Healthy   State = "healthy"
	Unhealthy State = "unhealthy"
	Draining  State = "draining"
	Unused    State = "unused"
)

// Target is a member of a target group.
type Target struct {
	Address netip.AddrPort
	Zone    string
}

// Health is what AWS says about a target.
type Health struct {
	Target
	State       State
	Reason      string
	Description string
}

type target struct {
	Target
	checked        State     // Initial, Healthy or Unhealthy
	passes, misses int       // in a row
	registered     time.Time // when its registration is complete
	left           time.Time
	stop           context.CancelFunc // ends the checks or the draining

	connections context.Context // ends to close those that are open
	terminate   context.CancelFunc
}

func (t *target) draining() bool { return !t.left.IsZero() }

func (t *target) closeConnections() {
	t.terminate()
	t.connections, t.terminate = context.WithCancel(context.Background())
}

// Register adds a target, or brings a draining one back. It does nothing to one that is registered.
func (p *Plane) Register(id string, member Target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[id]
	if g == nil {
		return
	}
	t := g.targets[member.Address]
	if t == nil {
		t = &target{Target: member, stop: func() {}}
		t.connections, t.terminate = context.WithCancel(context.Background())
		g.targets[member.Address] = t
	} else if !t.draining() {
		return
	}
	p.restart(g, t)
}

// restart makes a target new. Only the targets of a group in use are checked.
func (p *Plane) restart(g *group, t *target) {
	t.stop()
	t.checked, t.passes, t.misses, t.registered, t.left = Initial, 0, 0, time.Now().Add(p.registrationLag), time.Time{}
	if g.balancer != nil {
		var ctx context.Context
		ctx, t.stop = context.WithCancel(context.Background())
		go p.watch(ctx, g, t, t.registered)
	}
}

// Deregister starts to drain a target, if it is registered.
func (p *Plane) Deregister(id string, address netip.AddrPort) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[id]
	if g == nil || g.targets[address] == nil || g.targets[address].draining() {
		return
	}
	t := g.targets[address]
	t.stop()
	if g.balancer == nil {
		delete(g.targets, address)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	t.left, t.stop = time.Now(), stop
	time.AfterFunc(max(g.DrainFor, p.lag), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		delete(g.targets, address)
		if g.CloseWhenDrained {
			t.closeConnections()
		}
	})
}

// Health describes the given targets of a group, or else all that it has.
func (p *Plane) Health(id string, asked ...netip.AddrPort) []Health {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[id]
	if g == nil {
		return nil
	}
	if len(asked) == 0 {
		asked = slices.SortedFunc(maps.Keys(g.targets), netip.AddrPort.Compare)
	}
	var all []Health
	for _, address := range asked {
		all = append(all, p.describe(g, address))
	}
	return all
}

func (p *Plane) describe(g *group, address netip.AddrPort) Health {
	switch t := g.targets[address]; {
	case t == nil:
		return Health{Target{Address: address}, Unused, "Target.NotRegistered", "Target is not registered to the target group"}
	case t.draining():
		return Health{t.Target, Draining, "Target.DeregistrationInProgress", "Target deregistration is in progress"}
	case g.balancer == nil:
		return Health{t.Target, Unused, "Target.NotInUse", "Target group is not configured to receive traffic from the load balancer"}
	case time.Now().Before(t.registered):
		return Health{t.Target, Initial, "Elb.RegistrationInProgress", "Target registration is in progress"}
	case t.checked == Initial:
		return Health{t.Target, Initial, "Elb.InitialHealthChecking", "Initial health checks in progress"}
	case t.checked == Unhealthy:
		return Health{t.Target, Unhealthy, "Target.FailedHealthChecks", "Health checks failed"}
	default:
		return Health{Target: t.Target, State: Healthy}
	}
}

// serving lists the targets in a state as the traffic sees them: it learns of a deregistration late.
func (p *Plane) serving(g *group, state State) []*target {
	var targets []*target
	for _, t := range g.targets {
		if t.checked == state && (!t.draining() || time.Since(t.left) < p.lag) {
			targets = append(targets, t)
		}
	}
	return targets
}
