package components

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// A pool that is added on its own is a cluster of one pool, whose control plane is external to it. So it has an identity
// and a plan of its own, and can live in another stack.

// newAddedPool declares such a pool.
func newAddedPool(ctx *pulumi.Context, name string, args *WorkerPoolArgs, opts ...pulumi.ResourceOption) (*WorkerPool, error) {
	whole, err := args.asCluster(cmp.Or(args.Pool, name))
	if err != nil {
		return nil, err
	}
	if joined := args.ControlPlane; joined != nil && joined.Foundation.givenVSphere != nil {
		// The pool's own options come later, and so win.
		opts = slices.Insert(slices.Clone(opts), 0, pulumi.Providers(joined.Foundation.givenVSphere))
	}
	w := &WorkerPool{}
	if err := ctx.RegisterComponentResource(wire.WorkerPoolType, name, w, opts...); err != nil {
		return nil, err
	}
	parent, names := pulumi.Parent(w), partNames{controlPlane: name, addons: name}
	f, err := newFoundation(ctx.WithValue(wholeCluster{}, names), name, whole, args.ControlPlane, parent)
	if err != nil {
		return nil, err
	}
	endpoint, err := NewEndpoint(ctx, name, &EndpointArgs{Foundation: f}, parent)
	if err != nil {
		return nil, err
	}
	controlPlane, err := NewControlPlane(ctx, names.controlPlane, &ControlPlaneArgs{Foundation: f, Endpoint: endpoint}, parent)
	if err != nil {
		return nil, err
	}
	if err := w.declareMachines(ctx, name, controlPlane, f.Spec.Workers()[0]); err != nil {
		return nil, err
	}
	return w, declareGuard(ctx, name, f, w, w.members)
}

// asCluster lays the pool's settings over those of Cluster, and those over what it inherits from ControlPlane.
func (args *WorkerPoolArgs) asCluster(pool string) (*ClusterArgs, error) {
	whole := *cmp.Or(args.Cluster, &ClusterArgs{})
	shared, own := inputs.Collect(whole), inputs.Collect(args)
	var problems Problems
	for _, key := range spec.NotForAddedPool {
		if shared[key] != nil {
			problems.Add("cluster."+key, "is not for a WorkerPool to say", "remove it, or declare a Cluster with controlPlane.external")
		}
	}
	if args.Name == "" {
		problems.Add("name", "is required for a pool that is added on its own", "give what its VMs' names start with, such as the team's name; it must differ from the cluster's")
	}
	if (args.ControlPlane == nil) == (args.Kubeconfig == nil) {
		problems.Add("kubeconfig", "or, in Go, ControlPlane says which cluster to join", "give one of the two")
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}

	kubeconfig := args.Kubeconfig
	if joined := args.ControlPlane; joined != nil {
		if joined.Foundation == nil {
			return nil, errors.New("WorkerPoolArgs.ControlPlane must come from NewControlPlane or NewCluster")
		}
		inherited, err := joined.Foundation.forAddedPool()
		if err != nil {
			return nil, err
		}
		shared, kubeconfig = shared.Over(inherited), joined.Kubeconfig
		if whole.VCenter == (VCenter{}) {
			whole.VCenter = joined.Foundation.givenVCenter
		}
	}
	// The cluster's version is required, and here the pool's is the only one that counts.
	if version := own["kubernetesVersion"]; version != nil {
		shared["kubernetesVersion"] = version
		delete(own, "kubernetesVersion")
	}
	shared["name"], shared["workerPools"] = args.Name, inputs.Document{pool: own}
	return &ClusterArgs{Document: Values(shared), VCenter: whole.VCenter, Hooks: whole.Hooks, Kubeconfig: kubeconfig}, nil
}

// forAddedPool returns the settings that such a pool inherits.
func (f *Foundation) forAddedPool() (inputs.Document, error) {
	fields, err := wire.Convert[map[string]any](f.Spec)
	// What one update is asked to do to the cluster's nodes is not meant for the pool's.
	for _, key := range append(slices.Clip(spec.NotForAddedPool), "replace", spec.VolumeLossField) {
		delete(fields, key)
	}
	return inputs.Collect(fields), err
}

// checkBeside refuses what two plans that know nothing of each other's new machines could both take.
func checkBeside(pool, cluster Spec) (problems Problems) {
	if pool.Name == cluster.Name {
		problems.Add("name", "is the cluster's own", "give the pool another, such as "+cluster.Name+"-extra")
	}
	for _, own := range pool.ZonePools() {
		for _, other := range cluster.ZonePools() {
			if own.Network.Usable().Overlaps(other.Network.Usable()) {
				problems.Add(pool.FieldOf(own, "network.addresses"), fmt.Sprintf("overlap those of the cluster %s, which plans its machines apart from this pool", cluster.Name),
					"give the pool addresses of its own in network.addresses, or move it into the cluster's workerPools")
			}
		}
	}
	return problems
}

// inherit adds the cluster's pending settings that the pool has taken over. The version waits too, since a preview sees
// the control plane as it is before its upgrade.
func inherit(own, cluster wire.Pending) wire.Pending {
	own.FromOutputs = slices.Concat(own.FromOutputs, cluster.FromOutputs, []string{"kubernetesVersion"})
	for _, field := range cluster.Unknown {
		isInherited := !slices.ContainsFunc(spec.NotForAddedPool, func(key string) bool { return spec.Overlaps(field, key) })
		if isInherited && !own.Lacks(field) {
			own.Unknown = append(own.Unknown, field)
		}
	}
	return own
}
