// Package diagnosis finds out why a cluster does not answer, and says what to do about that cause.
package diagnosis

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// readTimeout bounds the one read that shows whether the API works.
const readTimeout = 5 * time.Second

// API is the cluster's. Package kube describes the methods.
type API interface {
	Greet(ctx context.Context, address netip.Addr) (now, expiry time.Time, err error)
	Node(ctx context.Context, name string) (machine.Node, bool, error)
}

// Etcd is the cluster's. Package etcd describes the method.
type Etcd interface {
	AskDirectly(ctx context.Context, peers []quorum.Peer) quorum.Members
}

// VM is what vCenter says of a control plane.
type VM int

// Unknown is for a caller that has not asked vCenter.
const (
	Unknown VM = iota
	On
	Off
	Disconnected
	Gone
)

// ControlPlane is one that the cluster should have.
type ControlPlane struct {
	quorum.Peer
	VM VM
}

// greeting is how an API server took a new connection.
type greeting struct {
	now, expiry time.Time
	err         error
}

// refused tells whether a machine is there, with no API server on it.
func (g greeting) refused() bool { return errors.Is(g.err, syscall.ECONNREFUSED) }

// findings are all that a diagnosis goes by.
type findings struct {
	controlPlanes []ControlPlane
	now           time.Time
	endpoint      greeting
	// servers has one for each control plane.
	servers []greeting
	// reads says that the API has read from etcd, which takes a quorum.
	reads bool
	// members are those that answer at their own addresses.
	members quorum.Members
}

// Examine is for a cluster whose API or etcd has failed to answer. It changes nothing, and takes five seconds at most.
func Examine(ctx context.Context, api API, etcd Etcd, controlPlanes []ControlPlane, failure error) spec.Problem {
	f := findings{controlPlanes: controlPlanes, now: time.Now(), servers: make([]greeting, len(controlPlanes))}
	greet := func(address netip.Addr) (g greeting) {
		g.now, g.expiry, g.err = api.Greet(ctx, address)
		return g
	}
	var group sync.WaitGroup
	var peers []quorum.Peer
	for i, cp := range controlPlanes {
		if f.servers[i].err = errors.New("not asked"); cp.Address.IsValid() && cp.VM != Off && cp.VM != Gone {
			peers = append(peers, cp.Peer)
			group.Go(func() { f.servers[i] = greet(cp.Address) })
		}
	}
	group.Go(func() { f.endpoint = greet(netip.Addr{}) })
	group.Go(func() { f.members = etcd.AskDirectly(ctx, peers) })
	group.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		// Whether there is such a node does not matter.
		_, _, err := api.Node(ctx, "slipway")
		f.reads = err == nil
	})
	group.Wait()
	problem := f.judge()
	problem.Message += " (" + failure.Error() + ")"
	return problem
}
