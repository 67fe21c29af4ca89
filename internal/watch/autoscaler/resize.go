package autoscaler

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

// NodeGroupIncreaseSize grants as much as max allows, and fails if that is nothing.
func (s *service) NodeGroupIncreaseSize(ctx context.Context, resize *externalgrpc.Resize) (*externalgrpc.Empty, error) {
	if resize.GetDelta() <= 0 {
		return nil, status.Errorf(codes.InvalidArgument, "an increase must be above 0, and is %d", resize.GetDelta())
	}
	return s.record(ctx, resize.GetGroup(), func(snapshot Snapshot, g groupView) (Request, error) {
		r := g.request
		if err := snapshot.refusal(); err != nil {
			return r, err
		}
		if r.Target >= g.max {
			return r, status.Errorf(codes.FailedPrecondition, "%s is at its maximum of %d", g.pool.Key(), g.max)
		}
		r.Target += min(int(resize.GetDelta()), g.max)
		return r, nil
	})
}

// NodeGroupDecreaseTargetSize takes back machines that were asked for and do not serve yet.
func (s *service) NodeGroupDecreaseTargetSize(ctx context.Context, resize *externalgrpc.Resize) (*externalgrpc.Empty, error) {
	if resize.GetDelta() >= 0 {
		return nil, status.Errorf(codes.InvalidArgument, "a decrease must be below 0, and is %d", resize.GetDelta())
	}
	return s.record(ctx, resize.GetGroup(), func(_ Snapshot, g groupView) (Request, error) {
		r, by := g.request, -int(resize.GetDelta())
		if r.Failed == 0 && r.Target <= max(g.min, g.sort(r).staying) {
			return r, status.Errorf(codes.FailedPrecondition, "%s has no machine on order; a node goes only when it is named", g.pool.Key())
		}
		r.Target -= max(0, by-r.Failed)
		r.Failed -= by
		return r, nil
	})
}

// NodeGroupDeleteNodes takes all of the nodes or none.
func (s *service) NodeGroupDeleteNodes(ctx context.Context, deletion *externalgrpc.Deletion) (*externalgrpc.Empty, error) {
	ids := map[string]bool{}
	for _, node := range deletion.GetNodes() {
		ids[node.GetProviderId()] = true
	}
	if err := s.checkVolumes(ctx, deletion.GetGroup(), ids); err != nil {
		return nil, err
	}
	return s.record(ctx, deletion.GetGroup(), func(snapshot Snapshot, g groupView) (Request, error) {
		for _, node := range deletion.GetNodes() {
			if err := g.checkRemovable(snapshot, node); err != nil {
				return Request{}, err
			}
		}
		r := g.request
		r.Remove = slices.Clone(r.Remove)
		for _, i := range g.instances {
			switch {
			case !ids[i.id]:
			case i.kind == failed:
				r.Failed--
			case i.kind == requested:
				r.Target--
			case i.kind == serving:
				r.Target--
				r.Remove = append(r.Remove, i.slot.name())
			}
		}
		if len(r.Remove) > len(g.request.Remove) && g.sort(r).staying < g.min {
			return r, status.Errorf(codes.FailedPrecondition, "%s would fall below its minimum of %d", g.pool.Key(), g.min)
		}
		return r, nil
	})
}

func (g groupView) checkRemovable(snapshot Snapshot, node *externalgrpc.Node) error {
	if snapshot.Nodes[node.GetName()].Held {
		return status.Errorf(codes.FailedPrecondition, "%s has the hold annotation", node.GetName())
	}
	at := slices.IndexFunc(g.instances, func(i instance) bool { return i.id == node.GetProviderId() })
	if at < 0 {
		return status.Errorf(codes.NotFound, "%q is not among the machines of %s", node.GetName(), g.pool.Key())
	}
	switch i := g.instances[at]; {
	case i.kind == rebuilding, i.kind == serving && i.slot.isBeingReplaced():
		return status.Errorf(codes.FailedPrecondition, "an update is replacing %s", i.slot.name())
	case i.kind == serving:
		return snapshot.refusal()
	}
	return nil
}

// checkVolumes lets the autoscaler know at once that a node will stay. A check that fails or takes too long is left to the update.
func (s *service) checkVolumes(ctx context.Context, id string, ids map[string]bool) error {
	v, g, err := s.group(ctx, id)
	if err != nil {
		return err
	}
	var names []string
	for _, i := range g.instances {
		if ids[i.id] && i.kind == serving {
			names = append(names, i.slot.name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, volumeTimeout)
	defer cancel()
	volumes, err := v.Kube.VolumesOnlyOn(ctx, names)
	if err != nil {
		s.log.Warn("could not look for volumes before a removal; the update will", "nodes", names, "error", err)
		return nil
	}
	if len(volumes) > 0 {
		s.log.Warn("refused the autoscaler a removal", "nodes", volumes[0].Nodes, "volume", volumes[0].Name)
		return status.Errorf(codes.FailedPrecondition, "%s holds the volume %s of %s on its own disks",
			volumes[0].Nodes[0], volumes[0].Name, volumes[0].User)
	}
	return nil
}

func (s Snapshot) refusal() error {
	if s.Refusal == "" {
		return nil
	}
	return status.Errorf(codes.FailedPrecondition, "slipway watch changes nothing for now: %s", s.Refusal)
}

// record changes one group's request, against the newest snapshot and the ConfigMap as it is.
func (s *service) record(ctx context.Context, id string, change func(Snapshot, groupView) (Request, error)) (*externalgrpc.Empty, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	s.turn.Lock()
	defer s.turn.Unlock()
	snapshot, seen := s.snapshot()
	if !seen {
		return nil, errNoSnapshot
	}
	groups, now := snapshot.groups(), time.Now()
	g, found := groups[id]
	if !found {
		return nil, noGroup(id)
	}
	requests, err := edit(ctx, snapshot, func(stored Requests) (Requests, error) {
		requests := stored.current(groups, now)
		request, err := change(snapshot, g.view(snapshot.Cluster.Name, requests.of(g)))
		if err != nil {
			return nil, err
		}
		request.At = now
		requests[id] = request
		return requests.current(groups, now), nil
	})
	if err != nil {
		s.log.Warn("refused a request of the autoscaler", "group", id, "error", status.Convert(err).Message())
		if status.Code(err) == codes.Unknown {
			err = status.Error(codes.Unavailable, err.Error())
		}
		return nil, err
	}
	s.view.Store(newView(snapshot, groups, requests))
	s.log.Info("recorded a request of the autoscaler", "group", id, "target", requests.of(g).Target, "remove", requests.of(g).Remove)
	s.wake()
	return &externalgrpc.Empty{}, nil
}
