package etcd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/slipway/slipway/internal/quorum"
	"github.com/slipway/slipway/internal/spec"
)

// view is what one member says.
type view struct {
	node    string
	err     error
	members []*etcdserverpb.Member
	self    uint64
	leader  uint64
	alarms  []string
	version spec.EtcdVersion
}

// Members asks every member. One is healthy if it answers a linearizable read and has no alarm.
func (c *Client) Members(ctx context.Context) (quorum.Members, error) {
	nodes, err := c.gateway.ControlPlanes(ctx)
	if err != nil {
		return nil, err
	}
	views := map[string]*view{}
	names := slices.Collect(maps.Keys(nodes))
	c.ask(ctx, names, views)

	var failures []error
	for _, v := range views {
		if v.members != nil {
			return c.judge(ctx, v.members, views), nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", v.node, v.err))
	}
	return nil, errors.Join(append([]error{errors.New("no etcd member with a quorum answers")}, failures...)...)
}

// ask fills in the views that are missing.
func (c *Client) ask(ctx context.Context, nodes []string, views map[string]*view) {
	var group sync.WaitGroup
	for _, node := range nodes {
		if node == "" || views[node] != nil {
			continue
		}
		v := &view{node: node}
		views[node] = v
		group.Go(func() { v.err = c.with(ctx, node, requestTimeout, v.fill) })
	}
	group.Wait()
}

func (v *view) fill(ctx context.Context, client *clientv3.Client) error {
	// The raw client uses the connection that is open, where Status would make a second.
	status, err := etcdserverpb.NewMaintenanceClient(client.ActiveConnection()).Status(ctx, &etcdserverpb.StatusRequest{})
	if err != nil {
		return err
	}
	// A version that does not parse counts as unknown. A vendor's has a plus sign, which a tag has not.
	release, _, _ := strings.Cut(status.Version, "+")
	v.version, _ = spec.ParseEtcdVersion(release)
	list, err := client.MemberList(ctx)
	if err != nil {
		return err
	}
	v.members, v.self, v.leader, v.alarms = list.Members, status.Header.MemberId, status.Leader, status.Errors
	return nil
}

func (c *Client) judge(ctx context.Context, list []*etcdserverpb.Member, views map[string]*view) quorum.Members {
	// A member can vote before its node has the control plane's label.
	var voters []string
	for _, m := range list {
		if !m.IsLearner {
			voters = append(voters, m.Name)
		}
	}
	c.ask(ctx, voters, views)

	members := make(quorum.Members, len(list))
	for i, m := range list {
		members[i] = quorum.Member{ID: m.ID, Name: m.Name, Learner: m.IsLearner, Address: peerAddress(m)}
		switch v := views[m.Name]; {
		case v == nil:
			members[i].Problem = "it has not started"
		case v.err != nil:
			members[i].Problem = v.err.Error()
		case v.self != m.ID:
			members[i].Problem = "another member answers in its place"
		default:
			members[i].Leader, members[i].Version = v.leader == m.ID, v.version
			members[i].Problem, members[i].Alarmed = strings.Join(v.alarms, ", "), len(v.alarms) > 0
		}
	}
	return members
}

func peerAddress(member *etcdserverpb.Member) netip.Addr {
	for _, text := range member.PeerURLs {
		if peer, err := url.Parse(text); err == nil {
			if address, err := netip.ParseAddr(peer.Hostname()); err == nil {
				return address
			}
		}
	}
	return netip.Addr{}
}
