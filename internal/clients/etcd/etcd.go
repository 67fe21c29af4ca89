// Package etcd talks to a cluster's etcd members through its API server or, when that fails, at their own addresses.
package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	clientPort     = 2379
	requestTimeout = 10 * time.Second
	credentialLife = 7 * 24 * time.Hour
)

// Gateway finds the members and forwards connections to them. kube.Client implements it.
type Gateway interface {
	ControlPlanes(ctx context.Context) (map[string]machine.Node, error)
	DialPod(ctx context.Context, pod string, port int) (net.Conn, error)
}

// Client is safe for concurrent use. Each method makes one attempt: whether to try again is decided from
// fresh membership.
type Client struct {
	gateway Gateway
	tls     *tls.Config
	// directPort is clientPort, except in tests.
	directPort uint16
}

// New returns a client with a certificate of its own.
func New(gateway Gateway, authority pki.Pair) (*Client, error) {
	user, err := authority.IssueClient("slipway", "slipway", time.Now(), credentialLife)
	if err != nil {
		return nil, err
	}
	certificate, err := user.TLS()
	if err != nil {
		return nil, err
	}
	return &Client{gateway: gateway, directPort: clientPort, tls: &tls.Config{
		RootCAs: authority.Pool(), Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12,
	}}, nil
}

// route is how to connect to the member on one node.
type route struct {
	node string
	tls  *tls.Config
	dial func(context.Context) (net.Conn, error)
}

// forwarded leads through the API server and the node's kubelet.
func (c *Client) forwarded(node string) route {
	return route{node: node, tls: c.tls, dial: func(ctx context.Context) (net.Conn, error) {
		return c.gateway.DialPod(ctx, "etcd-"+node, clientPort)
	}}
}

// with runs requests against the member.
func (r route) with(ctx context.Context, timeout time.Duration, use func(context.Context, *clientv3.Client) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("it does not answer"))
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	dial := func(context.Context, string) (net.Conn, error) {
		conn, err := r.dial(ctx)
		if err != nil {
			// gRPC would redial until the deadline and lose the reason.
			abandon(err)
		}
		return conn, err
	}
	// A member's certificate names its node, so the member that answers is the one that was asked.
	client, err := clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: []string{endpoint(r.node)}, TLS: r.tls, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)},
	})
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	err = use(ctx, client)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func endpoint(node string) string { return fmt.Sprintf("https://%s:%d", node, clientPort) }

// Remove asks a member that stays to remove another. It succeeds if that is already gone.
func (c *Client) Remove(ctx context.Context, member, through quorum.Member) error {
	return c.forwarded(through.Name).with(ctx, requestTimeout, func(ctx context.Context, client *clientv3.Client) error {
		if _, err := client.MemberRemove(ctx, member.ID); !errors.Is(err, rpctypes.ErrMemberNotFound) {
			return err
		}
		return nil
	})
}

// MoveLeader asks the leader itself, the only member that can hand over.
func (c *Client) MoveLeader(ctx context.Context, leader, transferee quorum.Member) error {
	return c.forwarded(leader.Name).with(ctx, requestTimeout, func(ctx context.Context, client *clientv3.Client) error {
		_, err := client.MoveLeader(ctx, transferee.ID)
		return err
	})
}

// Snapshot streams a member's database, followed by its SHA-256.
func (c *Client) Snapshot(ctx context.Context, member quorum.Member, timeout time.Duration, to io.Writer) error {
	return c.forwarded(member.Name).snapshot(ctx, timeout, to)
}

func (r route) snapshot(ctx context.Context, timeout time.Duration, to io.Writer) error {
	return r.with(ctx, timeout, func(ctx context.Context, client *clientv3.Client) error {
		response, err := client.SnapshotWithVersion(ctx)
		if err != nil {
			return err
		}
		_, err = io.Copy(to, response.Snapshot)
		return errors.Join(err, response.Snapshot.Close())
	})
}
