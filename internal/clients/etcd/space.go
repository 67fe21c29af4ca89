package etcd

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/slipway/slipway/internal/plan/quorum"
)

// RewriteTimeout is how long a member may take to compact or defragment its database.
const RewriteTimeout = 10 * time.Minute

// Connection leads to one member. All its requests work while etcd is full.
type Connection struct{ route route }

// Through leads to a node's member through the API server.
func (c *Client) Through(node string) Connection { return Connection{c.forwarded(node)} }

// At leads to a member at its own address.
func (c *Client) At(peer quorum.Peer) Connection { return Connection{c.direct(peer)} }

// Report is what one member says.
type Report struct {
	// Self has no name or address.
	Self quorum.Member
	// Membership is from a linearizable read, and nil if there is no quorum. It says nothing of health.
	Membership quorum.Members
}

func newReport(status *etcdserverpb.StatusResponse, list []*etcdserverpb.Member) Report {
	report := Report{Self: withStatus(quorum.Member{Learner: status.IsLearner}, status)}
	for _, m := range list {
		report.Membership = append(report.Membership, quorum.Member{ID: m.ID, Name: m.Name, Learner: m.IsLearner, Address: peerAddress(m)})
	}
	return report
}

// Report fails if the member does not tell its status.
func (c Connection) Report(ctx context.Context) (Report, error) {
	var v view
	err := c.route.with(ctx, directTimeout, v.fill)
	if v.status == nil {
		return Report{}, err
	}
	return newReport(v.status, v.members), nil
}

// Compact discards the history before a revision on every member, and returns once this one has done so.
// It succeeds if that history is already gone.
func (c Connection) Compact(ctx context.Context, revision int64) error {
	return c.route.with(ctx, RewriteTimeout, func(ctx context.Context, client *clientv3.Client) error {
		if _, err := client.Compact(ctx, revision, clientv3.WithCompactPhysical()); !errors.Is(err, rpctypes.ErrCompacted) {
			return err
		}
		return nil
	})
}

// Defragment shrinks the member's file to what is in use. The member serves nothing meanwhile.
func (c Connection) Defragment(ctx context.Context) error {
	return c.route.with(ctx, RewriteTimeout, func(ctx context.Context, client *clientv3.Client) error {
		_, err := etcdserverpb.NewMaintenanceClient(client.ActiveConnection()).Defragment(ctx, &etcdserverpb.DefragmentRequest{})
		return err
	})
}

// ClearNoSpace disarms the NOSPACE alarms of all members, and no other alarm. It needs a quorum.
// A member that is still full raises its alarm again at the next write.
func (c Connection) ClearNoSpace(ctx context.Context) error {
	return c.route.with(ctx, requestTimeout, func(ctx context.Context, client *clientv3.Client) error {
		list, err := client.AlarmList(ctx)
		if err != nil {
			return err
		}
		for _, alarm := range list.Alarms {
			if alarm.Alarm != etcdserverpb.AlarmType_NOSPACE {
				continue
			}
			if _, err := client.AlarmDisarm(ctx, (*clientv3.AlarmMember)(alarm)); err != nil {
				return err
			}
		}
		return nil
	})
}
