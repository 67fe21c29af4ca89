package components

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// WorkerPoolArgs pick one pool of a cluster. Declare one WorkerPool for each pool of the Spec.
type WorkerPoolArgs struct {
	ControlPlane *ControlPlane
	// Pool is a key of Spec.WorkerPools.
	Pool string
}

// WorkerPool is a group of identical workers.
type WorkerPool struct {
	pulumi.ResourceState

	Nodes pulumix.Output[[]Node]

	members []pulumi.Resource
}

// NewWorkerPool declares the machines of one pool.
func NewWorkerPool(ctx *pulumi.Context, name string, args *WorkerPoolArgs, opts ...pulumi.ResourceOption) (*WorkerPool, error) {
	if args == nil || args.ControlPlane == nil || args.ControlPlane.foundation == nil {
		return nil, errors.New("a WorkerPool needs WorkerPoolArgs.ControlPlane, from NewControlPlane")
	}
	f := args.ControlPlane.foundation
	pool, ok := f.Spec.Pool(args.Pool)
	if !ok || pool.IsControlPlane() || pool.Balancer {
		return nil, fmt.Errorf("WorkerPoolArgs.Pool: the Spec has no worker pool %q; add it to Spec.WorkerPools", args.Pool)
	}
	if err := f.composition.begin(poolPart(args.Pool)); err != nil {
		return nil, err
	}
	w := &WorkerPool{}
	if err := ctx.RegisterComponentResource("slipway:index:WorkerPool", name, w, opts...); err != nil {
		return nil, err
	}
	m := f.machines(ctx, w, name, pool)
	defer m.finish()
	m.rollout = args.ControlPlane.rollout

	if err := m.declareVMs(args.ControlPlane.endpoint.ready, args.ControlPlane.current); err != nil {
		return nil, err
	}
	if err := m.declareNodes(args.ControlPlane.joinable...); err != nil {
		return nil, err
	}
	w.Nodes, w.members = m.describe(), m.nodeResources()
	f.composition.end(ctx, args.ControlPlane, poolPart(args.Pool), name, w.members...)
	return w, ctx.RegisterResourceOutputs(w, pulumi.Map{"nodes": w.Nodes.Untyped()})
}
