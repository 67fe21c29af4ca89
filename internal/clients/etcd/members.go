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

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// view is what one member says.
type view struct {
	node    string
	err     error
	members []*etcdserverpb.Member
	status  *etcdserverpb.StatusResponse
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
			return c.withHealth(ctx, v.members, views), nil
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
		group.Go(func() { v.err = c.forwarded(node).with(ctx, requestTimeout, v.fill) })
	}
	group.Wait()
}

func (v *view) fill(ctx context.Context, client *clientv3.Client) (err error) {
	v.status, err = statusOf(ctx, client)
	if err != nil {
		return err
	}
	list, err := client.MemberList(ctx)
	if err != nil {
		return err
	}
	v.members = list.Members
	return nil
}

// statusOf uses the connection that is open, where the client's Status would make a second.
func statusOf(ctx context.Context, client *clientv3.Client) (*etcdserverpb.StatusResponse, error) {
	return etcdserverpb.NewMaintenanceClient(client.ActiveConnection()).Status(ctx, &etcdserverpb.StatusRequest{})
}

// withStatus adds a member's own status to it.
func withStatus(member quorum.Member, status *etcdserverpb.StatusResponse) quorum.Member {
	member.ID = status.Header.GetMemberId()
	member.Applied = status.RaftAppliedIndex
	member.Size, member.InUse, member.Quota = status.DbSize, status.DbSizeInUse, status.DbSizeQuota
	member.Revision = status.Header.GetRevision()
	member.Leader = status.Leader == member.ID
	member.Leaderless = status.Leader == 0
	// A version that does not parse counts as unknown. A vendor's build follows a plus sign, which is cut off.
	release, _, _ := strings.Cut(status.Version, "+")
	member.Version, _ = spec.ParseEtcdVersion(release)
	member.Problem = strings.Join(status.Errors, ", ")
	// Every member lists every alarm, as in "memberID:7 alarm:NOSPACE".
	for _, text := range status.Errors {
		words := strings.Fields(text)
		full, corrupt := slices.Contains(words, "alarm:NOSPACE"), slices.Contains(words, "alarm:CORRUPT")
		member.Alarmed = member.Alarmed || full || corrupt
		member.Full = member.Full || full
		member.CorruptAlarm = member.CorruptAlarm || corrupt
		member.Corrupt = member.Corrupt || corrupt && slices.Contains(words, fmt.Sprint("memberID:", member.ID))
	}
	return member
}

// withHealth adds to a member list what each member says of itself.
func (c *Client) withHealth(ctx context.Context, list []*etcdserverpb.Member, views map[string]*view) quorum.Members {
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
		case v.status.Header.GetMemberId() != m.ID:
			members[i].Problem = "another member answers in its place"
		default:
			members[i] = withStatus(members[i], v.status)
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
