package provider

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/provider/wire"
)

// rollout waits for the pod network's pods to take on a change. It records a revision only then, so the update after a
// failed or killed one waits again.
type rollout struct{ *lifecycleProvider }

func (r rollout) create(ctx context.Context, in wire.Rollout, preview bool) (wire.Rollout, error) {
	// A first installation replaces no pod, and its own may need the nodes that wait for this.
	if preview || in.Revision <= 1 {
		return in, nil
	}
	c, err := r.cluster(ctx)
	if err != nil {
		return in, err
	}
	if !c.Cluster.IsHosted() {
		if initState, err := c.InitState(ctx); err != nil || initState != lifecycle.Running {
			return in, err
		}
	}
	held, err := c.kube.AwaitRollout(ctx, kube.Rollout{
		Namespace: in.Release.Namespace, Release: in.Release.Name, OperatorNamespace: in.OperatorNamespace, SkippedNodes: in.SkippedNodes,
		Patience: c.Cluster.Bootstrap.Timeout.Std(), Report: p.GetLogger(ctx).InfoStatus,
	})
	if err != nil {
		return in, fmt.Errorf("the pod network has not taken on its change, so no node was replaced: %w\n"+
			"Take the change back, or fix that and update again. If the node is at fault, name it in replace", err)
	}
	if held != "" {
		p.GetLogger(ctx).Warningf("The change to the pod network is held up by %s, and goes on once that node is fixed or replaced.", held)
	}
	return in, nil
}

func (rollout) diff(_ context.Context, in, old wire.Rollout) (changes, error) {
	if in.Release == old.Release && in.Revision == old.Revision {
		return nil, nil
	}
	return changes{"revision": p.Update}, nil
}

func (r rollout) update(ctx context.Context, in, _ wire.Rollout, preview bool) (wire.Rollout, error) {
	return r.create(ctx, in, preview)
}

func (rollout) delete(context.Context, wire.Rollout) error { return nil }
