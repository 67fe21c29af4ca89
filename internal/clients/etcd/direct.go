package etcd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/slipway/slipway/internal/plan/quorum"
)

// Connecting to a member's own address needs no endpoint, API server, kubelet or quorum. A firewall may block
// it, so it is used only for diagnosis and backups.

// directTimeout is short, since a firewall may drop the packets.
const directTimeout = 5 * time.Second

func (c *Client) direct(peer quorum.Peer) route {
	config := c.tls.Clone()
	// An expired certificate still identifies the member, and a restore needs that member's data.
	if !peer.Expiry.IsZero() && time.Now().After(peer.Expiry) {
		config.Time = func() time.Time { return peer.Expiry.Add(-time.Minute) }
	}
	return route{node: peer.Name, tls: config, dial: func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", netip.AddrPortFrom(peer.Address, c.directPort).String())
	}}
}

// AskDirectly returns the members that answer at their own addresses, the one with the newest data first.
func (c *Client) AskDirectly(ctx context.Context, peers []quorum.Peer) quorum.Members {
	members := make(quorum.Members, len(peers))
	var group sync.WaitGroup
	for i, peer := range peers {
		if !peer.Address.IsValid() {
			continue
		}
		group.Go(func() {
			// One that fails is left out.
			_ = c.direct(peer).with(ctx, directTimeout, func(ctx context.Context, client *clientv3.Client) error {
				status, err := statusOf(ctx, client)
				if err == nil {
					members[i] = withStatus(quorum.Member{Name: peer.Name, Address: peer.Address, Learner: status.IsLearner}, status)
				}
				return err
			})
		})
	}
	group.Wait()
	members = slices.DeleteFunc(members, func(m quorum.Member) bool { return m.Name == "" })
	slices.SortStableFunc(members, func(a, b quorum.Member) int { return cmp.Compare(b.Applied, a.Applied) })
	return members
}

// Direct is a source of snapshots that bypasses the API server.
type Direct struct {
	Client *Client
	Peers  []quorum.Peer
}

// Members fails if none answers.
func (d Direct) Members(ctx context.Context) (quorum.Members, error) {
	members := d.Client.AskDirectly(ctx, d.Peers)
	if len(members) == 0 {
		return nil, fmt.Errorf("no etcd member answers at port %d of its own address", d.Client.directPort)
	}
	return members, nil
}

// Snapshot streams a member's database, followed by its SHA-256.
func (d Direct) Snapshot(ctx context.Context, member quorum.Member, timeout time.Duration, to io.Writer) error {
	for _, peer := range d.Peers {
		if peer.Name == member.Name {
			return d.Client.direct(peer).snapshot(ctx, timeout, to)
		}
	}
	return fmt.Errorf("the address of %s is not known", member)
}
