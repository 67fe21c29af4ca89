package autoscaler

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

// storeTimeout and volumeTimeout together stay within the 5 seconds that the autoscaler gives a call.
const (
	storeTimeout  = 2500 * time.Millisecond
	volumeTimeout = 2 * time.Second
)

type service struct {
	externalgrpc.UnimplementedCloudProviderServer
	snapshot func() (Snapshot, bool)
	wake     func()
	log      *slog.Logger
	// turn orders what replaces the view. The autoscaler deletes several nodes at once, and those writes would only conflict.
	turn sync.Mutex
	view atomic.Pointer[view]
}

var errNoSnapshot = status.Error(codes.Unavailable, "slipway watch has not seen the cluster yet")

// Refresh begins each of the autoscaler's rounds. It skips the round after an error.
func (s *service) Refresh(ctx context.Context, _ *externalgrpc.Empty) (*externalgrpc.Empty, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	s.turn.Lock()
	defer s.turn.Unlock()
	snapshot, seen := s.snapshot()
	if !seen {
		return nil, errNoSnapshot
	}
	text, _, err := snapshot.Kube.ScalingRequests(ctx, snapshot.Cluster.Name)
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	groups := snapshot.groups()
	s.view.Store(newView(snapshot, groups, decode(text).current(groups, time.Now())))
	return &externalgrpc.Empty{}, nil
}

// current refreshes by itself only for an autoscaler that was in the middle of a round when the watcher started.
func (s *service) current(ctx context.Context) (*view, error) {
	if s.view.Load() == nil {
		if _, err := s.Refresh(ctx, nil); err != nil {
			return nil, err
		}
	}
	return s.view.Load(), nil
}

func (s *service) group(ctx context.Context, id string) (*view, groupView, error) {
	v, err := s.current(ctx)
	if err != nil {
		return nil, groupView{}, err
	}
	g, found := v.groups[id]
	if !found {
		return nil, groupView{}, noGroup(id)
	}
	return v, g, nil
}

func noGroup(id string) error {
	return status.Errorf(codes.NotFound, "%q is no pool with autoscale in the settings last applied", id)
}

func (s *service) NodeGroups(ctx context.Context, _ *externalgrpc.Empty) (*externalgrpc.Groups, error) {
	v, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	answer := &externalgrpc.Groups{}
	for _, id := range slices.Sorted(maps.Keys(v.groups)) {
		answer.Groups = append(answer.Groups, v.groups[id].describe())
	}
	return answer, nil
}

func (s *service) NodeGroupForNode(ctx context.Context, query *externalgrpc.NodeQuery) (*externalgrpc.NodesGroup, error) {
	v, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	g, found := v.groupFor(query.GetNode())
	if !found {
		return &externalgrpc.NodesGroup{}, nil
	}
	return &externalgrpc.NodesGroup{Group: g.describe()}, nil
}

func (s *service) NodeGroupTargetSize(ctx context.Context, query *externalgrpc.GroupQuery) (*externalgrpc.TargetSize, error) {
	_, g, err := s.group(ctx, query.GetGroup())
	if err != nil {
		return nil, err
	}
	return &externalgrpc.TargetSize{Size: int32(g.targetSize())}, nil
}

func (s *service) NodeGroupNodes(ctx context.Context, query *externalgrpc.GroupQuery) (*externalgrpc.Instances, error) {
	_, g, err := s.group(ctx, query.GetGroup())
	if err != nil {
		return nil, err
	}
	answer := &externalgrpc.Instances{}
	for _, i := range g.instances {
		answer.Instances = append(answer.Instances, &externalgrpc.Instance{Id: i.id, Status: g.status(i)})
	}
	return answer, nil
}

func (s *service) NodeGroupTemplateNodeInfo(ctx context.Context, query *externalgrpc.GroupQuery) (*externalgrpc.Template, error) {
	v, g, err := s.group(ctx, query.GetGroup())
	if err != nil {
		return nil, err
	}
	encoded, err := v.templateNode(g.pool).Marshal()
	if err != nil {
		return nil, err
	}
	return &externalgrpc.Template{EmbeddedNode: encoded, Node: encoded}, nil
}

func (*service) Cleanup(context.Context, *externalgrpc.Empty) (*externalgrpc.Empty, error) {
	return &externalgrpc.Empty{}, nil
}

// GPULabel names none. The autoscaler would take a node with the label for unready until it offers a GPU under a name that the
// autoscaler knows, which depends on how the user runs the device plugin.
func (*service) GPULabel(context.Context, *externalgrpc.Empty) (*externalgrpc.Empty, error) {
	return &externalgrpc.Empty{}, nil
}

func (*service) GetAvailableGPUTypes(context.Context, *externalgrpc.Empty) (*externalgrpc.Empty, error) {
	return &externalgrpc.Empty{}, nil
}
