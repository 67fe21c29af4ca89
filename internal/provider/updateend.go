package provider

import (
	"context"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/provider/wire"
)

// These bound what only tells a watcher the news, and so fails no update and no destroy.
const (
	announceTimeout = 30 * time.Second
	retractTimeout  = 5 * time.Second
)

// updateEnd follows all else of a cluster. It records which update has come so far, in state and in the cluster.
type updateEnd struct{ *lifecycleProvider }

func (e updateEnd) create(ctx context.Context, in wire.UpdateEnd, preview bool) (wire.UpdateEnd, error) {
	if preview {
		return in, nil
	}
	announcing, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	c, err := e.cluster(announcing)
	if err == nil {
		err = c.kube.SetAppliedDigest(announcing, in.Digest)
	}
	if err != nil && ctx.Err() == nil {
		p.GetLogger(ctx).Warningf("If `slipway watch` runs, restart it, since it may not learn of this update: %v", err)
	}
	return in, ctx.Err()
}

func (updateEnd) diff(_ context.Context, in, old wire.UpdateEnd) (changes, error) {
	if in == old {
		return nil, nil
	}
	return changes{"digest": p.Update}, nil
}

func (e updateEnd) update(ctx context.Context, in, _ wire.UpdateEnd, preview bool) (wire.UpdateEnd, error) {
	return e.create(ctx, in, preview)
}

// delete tidies up in an external control plane, which outlives the stack. If that is dead, the destroy says so later.
func (e updateEnd) delete(ctx context.Context, _ wire.UpdateEnd) error {
	if e.config.External == nil {
		return nil
	}
	retracting, cancel := context.WithTimeout(ctx, retractTimeout)
	defer cancel()
	if c, err := e.cluster(retracting); err == nil {
		_ = c.kube.DeleteAppliedDigest(retracting)
	}
	return ctx.Err()
}
