package components

import (
	"slices"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

const controlPlaneType = "slipway:index:ControlPlane"

// ControlPlane is the machines that run the API server and etcd, and the pod network. An external one has
// no machines.
type ControlPlane struct {
	pulumi.ResourceState

	// Foundation has the cluster's identity.
	Foundation *Foundation
	// Kubeconfig is an administrator's, and a secret. It resolves once the first API server answers.
	Kubeconfig pulumi.StringOutput
	// Provider manages resources inside the cluster. No roll and no renewal replaces it.
	Provider *kubernetes.Provider
	Nodes    pulumix.Output[[]Node]
	// CertificateExpiry has RFC 3339 dates for "authority", "kubeconfig" and each node's API server.
	CertificateExpiry pulumi.StringMapOutput

	endpoint *Endpoint
	// joinable is what any node waits for, and current what workers wait for while the control plane changes.
	joinable []pulumi.Resource
	current  pulumi.Resource
	// rollout is the wait for a change to the pod network, if there is one.
	rollout *pulumix.Output[[]pulumi.Resource]
	// afterInventory is for all that Slipway installs, and objects is the provider of all that but Helm's releases.
	afterInventory pulumi.ResourceOption
	objects        *kubernetes.Provider
}

// NewControlPlane declares a cluster's control plane. Without a Foundation it declares one, from its own settings and
// those of its Endpoint.
func NewControlPlane(ctx *pulumi.Context, name string, args *ControlPlaneArgs, opts ...pulumi.ResourceOption) (*ControlPlane, error) {
	f, err := args.foundationOf(ctx, name, opts)
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Foundation: f, endpoint: args.Endpoint}
	if err := f.composition.begin(controlPlanePart); err != nil {
		return nil, err
	}
	if err := ctx.RegisterComponentResource(controlPlaneType, name, c, opts...); err != nil {
		return nil, err
	}
	declare := c.declareOwn
	if f.Spec.IsHosted() {
		declare = c.declareExternal
	}
	if err := declare(ctx, name); err != nil {
		return nil, err
	}
	// Without a hook, workers join as soon as the first API server answers.
	if hook := f.hooks.ControlPlaneReady; hook != nil {
		waits, err := hook.run(ctx, Stage{Foundation: f, Endpoint: c.endpoint, ControlPlane: c, Nodes: c.Nodes},
			// An external control plane is current as soon as its frontend is, before the endpoint's hook.
			append(slices.Clone(c.endpoint.ready), c.current)...)
		if err != nil {
			return nil, err
		}
		c.joinable = slices.Concat(c.joinable, waits)
	}
	f.composition.end(ctx, c, controlPlanePart, name, c.ready()...)
	return c, ctx.RegisterResourceOutputs(c, pulumi.Map{"nodes": c.Nodes.Untyped()})
}

// ready is what must be there before the control plane counts as up to date.
func (c *ControlPlane) ready() []pulumi.Resource {
	return append([]pulumi.Resource{c.current}, c.joinable...)
}

func (c *ControlPlane) declareOwn(ctx *pulumi.Context, name string) error {
	f := c.Foundation
	pool, _ := f.Spec.Pool(spec.ControlPlanePool)
	m := f.machines(ctx, c, name, pool)
	defer m.finish()

	if err := c.found(m); err != nil {
		return err
	}
	m.rollout = c.rollout
	if err := m.declareVMs(c.endpoint.ready); err != nil {
		return err
	}
	if err := m.declareNodes(c.joinable...); err != nil {
		return err
	}
	addons := &bareResource{}
	c.current, c.Nodes, c.CertificateExpiry = addons, m.describe(), certificateExpiry(m)
	inputs, err := propertiesOf(wire.KubeadmAddons{
		KubernetesVersion: f.Spec.KubernetesVersion, ImageRepository: f.Spec.ImageRepository, KeepHealthy: f.keepHealthy,
	})
	if err != nil {
		return err
	}
	f.followControlPlanes(inputs)
	return register(ctx, wire.KubeadmAddonsType, name, inputs, addons, pulumi.Parent(c), pulumi.Provider(f.lifecycle),
		pulumi.DependsOn(m.nodeResources()), f.afterSurplus,
		// So a destroy reaches the provider, which refuses a fenced state, before it reaches any of these.
		pulumi.DependsOn(f.iam))
}

// declareExternal has no machine to declare. The APIEndpoint has waited for the API.
func (c *ControlPlane) declareExternal(ctx *pulumi.Context, name string) error {
	apiEndpoint := c.endpoint.apiEndpoint
	c.joinable, c.current = slices.Clone(c.endpoint.ready), apiEndpoint
	c.Nodes, c.CertificateExpiry = concat(nil), pulumi.StringMap{}.ToStringMapOutput()
	c.Kubeconfig = once(apiEndpoint.Server, c.Foundation.kubeconfig)
	return c.connect(ctx, name, c.Kubeconfig)
}

func (c *ControlPlane) found(m *machines) (err error) {
	grant := pulumix.ApplyErr(m.clusterIdentity.Kubeconfig, func(kubeconfig string) (map[string]any, error) {
		if grant, ok := pki.StackGrant(kubeconfig); ok {
			return wire.Convert[map[string]any](grant)
		}
		return nil, nil
	})
	inputs := pulumi.Map{"name": m.machineName(0), "grant": pulumi.Unsecret(grant.Untyped())}
	clusterInit := &clusterInitResource{}
	err = register(m.ctx, wire.ClusterInitType, m.name, inputs, clusterInit, pulumi.Parent(c), pulumi.Provider(m.lifecycle),
		pulumi.DependsOn(c.endpoint.ready), m.clusterInitWaits())
	if err != nil {
		return err
	}
	c.joinable = []pulumi.Resource{clusterInit}

	forPeople, forSlipway := m.clusterIdentity.Kubeconfig, m.clusterIdentity.Kubeconfig
	if _, stated := machine.StatedAPIAddress(m.Spec.Endpoint); !stated {
		forPeople = pulumix.Apply2Err(m.clusterIdentity.Kubeconfig, c.endpoint.URL, pki.WithServer).Untyped().(pulumi.StringOutput)
		forSlipway = pulumix.Apply2Err(m.clusterIdentity.Kubeconfig, c.endpoint.apiEndpoint.Server, pki.WithServer).Untyped().(pulumi.StringOutput)
	}
	answering := c.Foundation.unlessRepairing(clusterInit.Server)
	c.Kubeconfig = once(answering, forPeople)
	return c.connect(m.ctx, m.name, once(answering, forSlipway))
}

// once holds a kubeconfig back until its server answers. The Kubernetes plugin gives up for good on a cluster
// that does not when it starts.
func once(answering, kubeconfig pulumi.StringOutput) pulumi.StringOutput {
	return pulumix.Apply2(kubeconfig, answering, func(kubeconfig, _ string) string { return kubeconfig }).Untyped().(pulumi.StringOutput)
}

// connect declares the cluster's provider, and then what no node can serve without: the cloud controller and the pod network.
func (c *ControlPlane) connect(ctx *pulumi.Context, name string, kubeconfig pulumi.StringOutput) (err error) {
	own := pulumi.Composite(pulumi.Parent(c), pulumi.DependsOn(c.endpoint.ready))
	access, err := c.Foundation.clusterAccess(ctx, name, kubeconfig, own)
	if err != nil {
		return err
	}
	c.Provider, err = kubernetes.NewProvider(ctx, name, &access, own)
	if err != nil {
		return err
	}
	// An external control plane's kubeconfig may change in the update that removes the last object.
	if hasObjects(c.Foundation.Spec) || c.Foundation.Spec.IsHosted() {
		// An object is there already if it has stayed, has a new apiVersion, or was made by an update that was killed. A program's
		// own resources do not get this, since with it renaming one deletes its object.
		upserting := access
		upserting.UpsertExistingObjects = pulumi.Bool(true)
		c.objects, err = kubernetes.NewProvider(ctx, name+"-objects", &upserting, own)
		if err != nil {
			return err
		}
	}
	c.declareInventory(ctx, name)
	if err := c.declareCloud(ctx, name); err != nil {
		return err
	}
	return c.declarePodNetwork(ctx, name)
}

func hasObjects(cluster Spec) bool {
	for _, addon := range cluster.Addons {
		if addon.Chart == nil {
			return true
		}
	}
	return cluster.CloudProvider.HasController() || cluster.CSI != nil
}

// clusterInitWaits ties kubeadm init to the first VM only while there is no cluster. In a roll that VM may
// itself wait for a node, and every node waits for kubeadm init.
func (m *machines) clusterInitWaits() pulumi.ResourceOption {
	return pulumi.DependsOnInputs(derive[pulumi.ResourceArrayOutput](m.machinePlan, func(state wire.MachinePlanState) []pulumi.Resource {
		<-m.declared
		if state.Plan.Initializing && len(m.vms) > 0 {
			return []pulumi.Resource{m.vms[0].made()}
		}
		return nil
	}))
}

func certificateExpiry(m *machines) pulumi.StringMapOutput {
	dates := pulumix.Apply2(m.clusterIdentity.AuthorityExpiry, m.clusterIdentity.KubeconfigExpiry, func(authority, kubeconfig string) map[string]string {
		return map[string]string{"authority": authority, "kubeconfig": kubeconfig}
	})
	for _, node := range m.nodes {
		dates = pulumix.Apply3(dates, node.Name, node.CertificateExpiry, func(dates map[string]string, name, date string) map[string]string {
			dates[name] = date
			return dates
		})
	}
	return dates.Untyped().(pulumi.StringMapOutput)
}
