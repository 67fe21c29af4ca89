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

// API is implemented by kube.Client.
type API interface {
	Ping(ctx context.Context, address netip.Addr) (now, expiry time.Time, err error)
	Node(ctx context.Context, name string) (machine.Node, bool, error)
}

// Etcd is implemented by etcd.Client.
type Etcd interface {
	AskDirectly(ctx context.Context, peers []quorum.Peer) quorum.Members
}

// VM is the state of a control plane's VM in vCenter.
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
	// LacksChannel is set if the machine is known to have no maintenance channel.
	LacksChannel bool
}

// pingResult is how an API server answered a new connection.
type pingResult struct {
	now, expiry time.Time
	err         error
}

// refused tells whether the host is up, with no API server listening.
func (g pingResult) refused() bool { return errors.Is(g.err, syscall.ECONNREFUSED) }

// findings are the facts from which a cause is chosen.
type findings struct {
	controlPlanes []ControlPlane
	now           time.Time
	endpoint      pingResult
	// servers is parallel to controlPlanes.
	servers []pingResult
	// apiWorks says that the API has read from etcd, which takes a quorum.
	apiWorks bool
	// members are those that answer at their own addresses.
	members quorum.Members
}

// Examine finds out why a cluster's API or etcd has failed to answer. It changes nothing, and takes five seconds at most.
func Examine(ctx context.Context, api API, etcd Etcd, controlPlanes []ControlPlane, failure error) spec.Problem {
	f := findings{controlPlanes: controlPlanes, now: time.Now(), servers: make([]pingResult, len(controlPlanes))}
	ping := func(address netip.Addr) (g pingResult) {
		g.now, g.expiry, g.err = api.Ping(ctx, address)
		return g
	}
	var group sync.WaitGroup
	var peers []quorum.Peer
	for i, cp := range controlPlanes {
		f.servers[i].err = errors.New("not asked")
		if cp.Address.IsValid() && cp.VM != Off && cp.VM != Gone {
			peers = append(peers, cp.Peer)
			group.Go(func() { f.servers[i] = ping(cp.Address) })
		}
	}
	group.Go(func() { f.endpoint = ping(netip.Addr{}) })
	group.Go(func() { f.members = etcd.AskDirectly(ctx, peers) })
	group.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		// Whether there is such a node does not matter.
		_, _, err := api.Node(ctx, "slipway")
		f.apiWorks = err == nil
	})
	group.Wait()
	problem := f.cause()
	problem.Message += " (" + failure.Error() + ")"
	return problem
}
