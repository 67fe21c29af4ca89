package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Cluster composes the other components.
type Cluster struct {
	pulumi.ResourceState

	Foundation   *Foundation
	Endpoint     *Endpoint
	ControlPlane *ControlPlane
	WorkerPools  map[string]*WorkerPool

	// Kubeconfig is an administrator's, and a secret.
	Kubeconfig pulumi.StringOutput
	// Nodes has the control plane first, then the pools by name.
	Nodes pulumix.Output[[]Node]
}

// NewCluster declares a cluster. Its logical name is in every URN, so it must never change. Do not derive it from the
// setting name: a mistaken change to that is then refused, and builds no second cluster.
// It returns once the outputs among its settings are resolved, so none of them may wait for the cluster itself.
func NewCluster(ctx *pulumi.Context, name string, args *ClusterArgs, opts ...pulumi.ResourceOption) (*Cluster, error) {
	c := &Cluster{WorkerPools: map[string]*WorkerPool{}}
	// Through this option an output that has failed reports its own error.
	err := ctx.RegisterComponentResource(wire.ClusterType, name, c, append(slices.Clip(opts), inputs.Collect(args).After())...)
	if err != nil {
		return nil, err
	}
	parent := pulumi.Parent(c)
	names := partNames{controlPlane: name + ".cp", addons: name}
	c.Foundation, err = NewFoundation(ctx.WithValue(wholeCluster{}, names), name, args, parent)
	if err != nil {
		return nil, err
	}
	c.Endpoint, err = NewEndpoint(ctx, name, &EndpointArgs{Foundation: c.Foundation}, parent)
	if err != nil {
		return nil, err
	}
	c.ControlPlane, err = NewControlPlane(ctx, names.controlPlane, &ControlPlaneArgs{Foundation: c.Foundation, Endpoint: c.Endpoint}, parent)
	if err != nil {
		return nil, err
	}

	// The members are listed one by one, since the SDK learns of a component's children in the background.
	members := c.ControlPlane.ready()
	nodes := []pulumix.Output[[]Node]{c.ControlPlane.Nodes}
	var pools []*WorkerPool
	for _, pool := range c.Foundation.Spec.Workers() {
		// A dot is in no pool's name, so the pool b-c of a never meets the pool c of a-b.
		workers, err := NewWorkerPool(ctx, name+"."+pool.Name, &WorkerPoolArgs{ControlPlane: c.ControlPlane, Pool: pool.Name}, parent)
		if err != nil {
			return nil, err
		}
		c.WorkerPools[pool.Name] = workers
		pools = append(pools, workers)
		members = append(members, workers.members...)
		nodes = append(nodes, workers.Nodes)
	}

	if len(c.Foundation.Spec.Addons) > 0 {
		addons, err := NewAddons(ctx, names.addons, &AddonsArgs{ControlPlane: c.ControlPlane, WorkerPools: pools}, parent)
		if err != nil {
			return nil, err
		}
		members = append(members, addons.members...)
	}
	c.Kubeconfig, c.Nodes = c.ControlPlane.Kubeconfig, concat(nodes)
	stage := Stage{Foundation: c.Foundation, Endpoint: c.Endpoint, ControlPlane: c.ControlPlane, Nodes: c.Nodes}
	members, err = c.Foundation.hooks.ClusterReady.run(ctx, stage, append(members, c.Foundation.iam...)...)
	if err != nil {
		return nil, err
	}

	if err := declareGuard(ctx, name, c.Foundation, c, members); err != nil {
		return nil, err
	}
	return c, ctx.RegisterResourceOutputs(c, pulumi.Map{"endpoint": c.Endpoint.URL})
}

// declareGuard declares what a destroy deletes first. The protected ClusterIdentity is deleted last, so without this a
// destroy with no preview would stop only after it has dropped all else from state.
func declareGuard(ctx *pulumi.Context, name string, f *Foundation, parent pulumi.Resource, members []pulumi.Resource) error {
	return ctx.RegisterComponentResource("slipway:index:Guard", name, &pulumi.ResourceState{},
		pulumi.Parent(parent), pulumi.DependsOn(members), after(f.composition.removal), protection(f.Spec))
}
