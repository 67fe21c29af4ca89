//go:build linux

package nlb

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"
)

const lag, patience = 400 * time.Millisecond, 5 * time.Second

// rig is a balancer with the targets a and b. Each sends its name, and is checked on a port of its own.
type rig struct {
	*testing.T
	plane           *Plane
	front           netip.AddrPort
	traffic, health [2]net.Listener
}

func address(l net.Listener) netip.AddrPort { return netip.MustParseAddrPort(l.Addr().String()) }

func (r *rig) listen(at netip.AddrPort) net.Listener {
	l, err := net.Listen("tcp4", at.String())
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = l.Close() })
	return l
}

func start(t *testing.T, ingress, egress Rules) *rig {
	r, checks := &rig{T: t, plane: New(lag)}, uint16(0)
	for i := range r.traffic {
		host := netip.AddrFrom4([4]byte{127, 0, 7, byte(i + 1)})
		r.health[i] = r.listen(netip.AddrPortFrom(host, checks))
		checks, r.traffic[i] = address(r.health[i]).Port(), r.listen(netip.AddrPortFrom(host, 0))
		go func() {
			for conn, err := r.traffic[i].Accept(); err == nil; conn, err = r.traffic[i].Accept() {
				go func() { _, _ = conn.Write([]byte{"ab"[i]}); _, _ = io.Copy(io.Discard, conn); _ = conn.Close() }()
			}
		}()
	}
	spare := r.listen(netip.MustParseAddrPort("127.0.7.9:0"))
	r.front, _ = address(spare), spare.Close()
	b := Balancer{r.front.Addr(), r.front.Addr(), map[uint16]string{r.front.Port(): "g"}, ingress, egress}
	check := Check{Protocol: "TCP", Port: checks, Interval: lag / 8, Timeout: lag, Healthy: 2, Unhealthy: 2}
	t.Cleanup(func() { _ = r.plane.Apply(nil, nil) })
	if err := r.plane.Apply([]Balancer{b}, map[string]Group{"g": {Check: check, DrainFor: 2 * lag, CloseWhenDrained: true}}); err != nil {
		t.Fatal(err)
	}
	for _, l := range r.traffic {
		r.plane.Register("g", Target{Address: address(l)})
	}
	return r
}

func (r *rig) await(a, b State) {
	r.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		h := r.plane.Health("g", address(r.traffic[0]), address(r.traffic[1]))
		if h[0].State == a && h[1].State == b {
			return
		}
		if time.Now().After(deadline) {
			r.Fatalf("got %v, want %s and %s", h, a, b)
		}
	}
}

// connect returns who answered, or "-" for nobody.
func (r *rig) connect() (string, net.Conn) {
	conn, err := net.DialTimeout("tcp4", r.front.String(), patience)
	if err != nil {
		return "-", nil
	}
	r.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	name := []byte("-")
	_, _ = conn.Read(name)
	return string(name), conn
}

// reaches wants exactly these answers from many connections, and returns one for each.
func (r *rig) reaches(want ...string) map[string]net.Conn {
	r.Helper()
	got := map[string]net.Conn{}
	for range 30 {
		name, conn := r.connect()
		got[name] = conn
	}
	for _, name := range want {
		if _, ok := got[name]; !ok || len(got) != len(want) {
			r.Fatalf("reached %v, want %v", got, want)
		}
	}
	return got
}

func silent(conn net.Conn, wait time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(wait))
	_, err := conn.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func TestHealthSteersTraffic(t *testing.T) {
	r := start(t, Everything, Everything)
	r.await(Initial, Initial)
	r.reaches("-")
	r.await(Healthy, Healthy)
	r.reaches("a", "b")
	_ = r.health[0].Close()
	r.await(Unhealthy, Healthy)
	r.reaches("b")
	_ = r.health[1].Close()
	r.await(Unhealthy, Unhealthy)
	r.reaches("a", "b") // fails open
}

func TestSlowRegistration(t *testing.T) {
	r := start(t, Everything, Everything)
	r.await(Healthy, Healthy)
	r.plane.SetRegistrationLag(time.Hour)
	late := address(r.traffic[1])
	r.plane.Deregister("g", late)
	r.plane.Register("g", Target{Address: late})
	time.Sleep(2 * lag)
	r.await(Healthy, Initial)
	r.reaches("a")
	if reason := r.plane.Health("g", late)[0].Reason; reason != "Elb.RegistrationInProgress" {
		t.Errorf("the reason is %s", reason)
	}
}

func TestNoRetry(t *testing.T) {
	r := start(t, Everything, Everything)
	r.await(Healthy, Healthy)
	_ = r.traffic[0].Close()
	r.reaches("-", "b")
}

func TestDeregistration(t *testing.T) {
	r := start(t, Everything, Everything)
	r.await(Healthy, Healthy)
	r.plane.Deregister("g", address(r.traffic[0]))
	open := r.reaches("a", "b")["a"]
	if !silent(open, lag) {
		t.Fatal("a connection ended before the delay")
	}
	r.await(Draining, Healthy)
	r.reaches("b")
	r.await(Unused, Healthy)
	if silent(open, patience) {
		t.Fatal("a connection outlived the delay")
	}
	r.plane.Register("g", Target{Address: address(r.traffic[0])})
	r.await(Healthy, Healthy)
	r.reaches("a", "b")
}

func TestRulesDrop(t *testing.T) {
	others := Rules{{Peers: netip.MustParsePrefix("127.9.0.0/16"), To: 65535}}
	_, err := net.DialTimeout("tcp4", start(t, others, Everything).front.String(), lag)
	if e, ok := errors.AsType[net.Error](err); !ok || !e.Timeout() {
		t.Errorf("without ingress got %v, want a timeout", err)
	}
	r := start(t, Everything, others)
	r.await(Unhealthy, Unhealthy)
	conn, err := net.DialTimeout("tcp4", r.front.String(), patience)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if !silent(conn, lag/2) {
		t.Error("without egress a connection was answered")
	}
}
