package components

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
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
	if args.ControlPlane != nil {
		opts, err = args.ControlPlane.Foundation.shareVCenter(ctx, &whole.VCenter, opts)
		if err != nil {
			return nil, err
		}
	}
	w := &WorkerPool{}
	if err := ctx.RegisterComponentResource(wire.WorkerPoolType, name, w, opts...); err != nil {
		return nil, err
	}
	parent := pulumi.Parent(w)
	// The pool installs nothing, so no object or release in state is its own, even under the same logical name.
	f, err := newFoundation(ctx.WithValue(wholeCluster{}, partNames{}), name, whole, args.ControlPlane, parent)
	if err != nil {
		return nil, err
	}
	endpoint, err := NewEndpoint(ctx, name, &EndpointArgs{Foundation: f}, parent)
	if err != nil {
		return nil, err
	}
	controlPlane, err := NewControlPlane(ctx, name, &ControlPlaneArgs{Foundation: f, Endpoint: endpoint}, parent)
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
		problems.Add("name", "is required for a pool that is added on its own",
			"give what its VMs' names start with; no cluster and no other such pool may have the same")
	}
	if !reflect.ValueOf(whole.Spec).IsZero() {
		problems.Add("Cluster.Spec", "is not read for a WorkerPool", "use the typed fields or Document")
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
	} else if version := own["kubernetesVersion"]; version != nil {
		// The cluster's version is required, and the pool's is the only one that this program knows.
		shared["kubernetesVersion"] = version
		delete(own, "kubernetesVersion")
	}
	shared["name"], shared["workerPools"] = args.Name, inputs.Document{pool: own}
	return &ClusterArgs{Document: Values(shared), VCenter: whole.VCenter, Hooks: whole.Hooks, Kubeconfig: kubeconfig}, nil
}

// forAddedPool returns the settings that such a pool inherits. Outputs stay outputs, so it waits for them as the cluster does.
func (f *Foundation) forAddedPool() (inputs.Document, error) {
	fields, err := wire.Convert[map[string]any](f.Spec)
	inherited := f.document.Over(inputs.Collect(fields))
	// What one update is asked to do to the cluster's nodes is not meant for the pool's.
	for _, key := range append(slices.Clip(spec.NotForAddedPool), spec.ReplaceField, spec.VolumeLossField) {
		delete(inherited, key)
	}
	return inherited, err
}

// shareVCenter gives an added pool the cluster's way to vCenter, unless it has any part of one of its own. A mix of the two
// could send one vCenter's password to another.
func (f *Foundation) shareVCenter(ctx *pulumi.Context, own *VCenter, opts []pulumi.ResourceOption) ([]pulumi.ResourceOption, error) {
	vsphere, _, err := accountsIn(ctx, opts)
	if err != nil || *own != (VCenter{}) || vsphere.provider != nil && vsphere.provider != f.givenVSphere {
		return opts, err
	}
	*own = f.givenVCenter
	if f.givenVSphere != nil {
		opts = append(slices.Clip(opts), pulumi.Providers(f.givenVSphere))
	}
	return opts, nil
}

// admit refuses what an added pool could take from the cluster or from an earlier pool. Their plans know nothing of each
// other's new machines.
func (f *Foundation) admit(pool Spec) (problems Problems) {
	f.addedMu.Lock()
	defer f.addedMu.Unlock()
	for _, other := range append([]Spec{f.Spec}, f.added...) {
		problems = append(problems, checkBeside(pool, other)...)
	}
	f.added = append(f.added, pool)
	return problems
}

func checkBeside(pool, other Spec) (problems Problems) {
	if pool.Name == other.Name {
		problems.Add("name", "is already that of the cluster or of another added pool", "give the pool another, such as "+other.Name+"-extra")
	}
	for _, own := range pool.ZonePools() {
		for _, theirs := range other.ZonePools() {
			if own.Network.Usable().Overlaps(theirs.Network.Usable()) {
				problems.Add(pool.FieldOf(own, "network.addresses"), fmt.Sprintf("overlap those of %s, which is planned apart from this pool", other.Name),
					"give the pool addresses of its own in network.addresses, or move it into the cluster's workerPools")
			}
		}
	}
	return problems
}
