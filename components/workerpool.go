package components

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// WorkerPool is a group of identical workers.
type WorkerPool struct {
	pulumi.ResourceState

	Nodes pulumix.Output[[]Node]

	members []pulumi.Resource
}

// NewWorkerPool declares the machines of one pool. With settings of its own it is added to a cluster that exists, in this
// program or in another stack, and is planned apart from that cluster's pools.
func NewWorkerPool(ctx *pulumi.Context, name string, args *WorkerPoolArgs, opts ...pulumi.ResourceOption) (*WorkerPool, error) {
	if args != nil && (args.Name != "" || args.Kubeconfig != nil || args.Cluster != nil || len(inputs.Collect(args)) > 0) {
		return newAddedPool(ctx, name, args, opts...)
	}
	if args == nil || args.ControlPlane == nil || args.ControlPlane.Foundation == nil {
		return nil, errors.New("a WorkerPool needs WorkerPoolArgs.ControlPlane, from NewControlPlane, or a Kubeconfig")
	}
	f := args.ControlPlane.Foundation
	pool, ok := f.Spec.Pool(args.Pool)
	if !ok || pool.IsControlPlane() || pool.Balancer {
		return nil, fmt.Errorf("WorkerPoolArgs.Pool: the Spec has no worker pool %q; add it to Spec.WorkerPools, or give the pool a Name and settings of its own", args.Pool)
	}
	if err := f.composition.begin(poolPart(args.Pool)); err != nil {
		return nil, err
	}
	w := &WorkerPool{}
	if err := ctx.RegisterComponentResource(wire.WorkerPoolType, name, w, opts...); err != nil {
		return nil, err
	}
	if err := w.declareMachines(ctx, name, args.ControlPlane, pool); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *WorkerPool) declareMachines(ctx *pulumi.Context, name string, controlPlane *ControlPlane, pool spec.Pool) error {
	f := controlPlane.Foundation
	m := f.machines(ctx, w, name, pool)
	defer m.finish()
	m.rollout = controlPlane.rollout

	if err := m.declareVMs(controlPlane.endpoint.ready, controlPlane.current); err != nil {
		return err
	}
	if err := m.declareNodes(controlPlane.joinable...); err != nil {
		return err
	}
	w.Nodes, w.members = m.describe(), m.nodeResources()
	f.composition.end(ctx, controlPlane, poolPart(pool.Name), name, w.members...)
	return ctx.RegisterResourceOutputs(w, pulumi.Map{"nodes": w.Nodes.Untyped()})
}
