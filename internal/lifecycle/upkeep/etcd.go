// Package upkeep looks after the size of etcd's database. It does not need the API, which a full etcd takes down.
package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// Connection leads to one member. etcd.Connection and etcd.ByChannel implement it.
type Connection interface {
	Report(ctx context.Context) (etcd.Report, error)
	Compact(ctx context.Context, revision int64) error
	Defragment(ctx context.Context) error
	ClearNoSpace(ctx context.Context) error
}

// Node is a control plane, with the connections that may lead to its member.
type Node struct {
	Name string
	// Connections are tried in order. One that has worked moves to the front.
	Connections []Connection
}

// Etcd is a cluster's members. It is not for concurrent use.
type Etcd struct {
	Nodes []Node
	// Quota is for members that do not report their own.
	Quota int64
	// ThroughAPI is the last resort: a port forward passes through an API server, which stalls while its own member is defragmented.
	ThroughAPI func(node string) Connection

	// answered is parallel to Nodes.
	answered []Connection
}

// ErrNoQuorum says that no member could be asked that has a quorum.
var ErrNoQuorum = errors.New("no etcd member with a quorum answers")

// Connect leads to the member on each running control plane among the VMs: at its own address, or else through the
// maintenance channel, or else through the API.
func Connect(cluster spec.Cluster, client *etcd.Client, channel etcd.Channel, vms []machine.VM) *Etcd {
	e := &Etcd{ThroughAPI: func(node string) Connection { return client.Through(node) }}
	e.Quota, _ = cluster.EtcdQuota()
	for _, vm := range vms {
		if !vm.Name.IsControlPlane() || !vm.PoweredOn && !vm.Disconnected {
			continue
		}
		node := Node{Name: vm.Name.String()}
		if vm.Status.Address.IsValid() {
			peer := quorum.Peer{Name: node.Name, Address: vm.Status.Address, Expiry: vm.Status.CertificateExpiry}
			node.Connections = append(node.Connections, client.At(peer))
		}
		if vm.HasChannel() && !vm.Disconnected {
			node.Connections = append(node.Connections, etcd.ByChannel{Channel: channel, VM: vm})
		}
		e.Nodes = append(e.Nodes, node)
	}
	return e
}

// WithoutAPI saves the time that it takes to find that the API is down.
func (e *Etcd) WithoutAPI() *Etcd { return &Etcd{Nodes: e.Nodes, Quota: e.Quota} }

// report also returns the connection that has answered.
func (n Node) report(ctx context.Context, throughAPI func(string) Connection) (etcd.Report, Connection, error) {
	failures := []string{"it cannot be reached"}
	for i, connection := range n.Connections {
		report, err := connection.Report(ctx)
		if err == nil {
			n.Connections[0], n.Connections[i] = connection, n.Connections[0]
			return report, connection, nil
		}
		failures = append(failures, err.Error())
	}
	if throughAPI != nil {
		connection := throughAPI(n.Name)
		report, err := connection.Report(ctx)
		if err == nil {
			return report, connection, nil
		}
		failures = append(failures, err.Error())
	}
	return etcd.Report{}, nil, errors.New(strings.Join(slices.Compact(failures), "; "))
}

// Members asks every member. It fails with ErrNoQuorum unless one of them can list them all.
func (e *Etcd) Members(ctx context.Context) (quorum.Members, error) {
	reports, failures := make([]etcd.Report, len(e.Nodes)), make([]error, len(e.Nodes))
	e.answered = make([]Connection, len(e.Nodes))
	var group sync.WaitGroup
	for i, node := range e.Nodes {
		group.Go(func() { reports[i], e.answered[i], failures[i] = node.report(ctx, e.ThroughAPI) })
	}
	group.Wait()

	lister := slices.IndexFunc(reports, func(r etcd.Report) bool { return r.Membership != nil })
	if lister < 0 {
		err := ErrNoQuorum
		for i, failure := range failures {
			if failure != nil {
				err = fmt.Errorf("%w; %s: %w", err, e.Nodes[i].Name, failure)
			}
		}
		return nil, err
	}
	members := slices.Clone(reports[lister].Membership)
	for i, member := range members {
		switch at := e.index(member); {
		case at < 0:
			members[i].Problem = "its VM does not run"
		case failures[at] != nil:
			members[i].Problem = failures[at].Error()
		case reports[at].Self.ID != member.ID:
			members[i].Problem = "another member answers in its place"
		case reports[at].Membership == nil && !member.Learner:
			members[i].Problem = "it does not hear from most of the members"
		default:
			members[i] = reports[at].Self
			members[i].Name, members[i].Address = member.Name, member.Address
		}
	}
	slices.SortFunc(members, func(a, b quorum.Member) int { return strings.Compare(a.Name, b.Name) })
	return members.WithQuota(e.Quota), nil
}

func (e *Etcd) index(member quorum.Member) int {
	return slices.IndexFunc(e.Nodes, func(n Node) bool { return n.Name == member.Name })
}

// To returns the connection by which a working member has answered Members.
func (e *Etcd) To(member quorum.Member) Connection { return e.answered[e.index(member)] }
