package components

import (
	"errors"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/cni"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wire"
)

// ControlPlaneArgs name the cluster whose Spec.ControlPlane to build, and what serves it.
type ControlPlaneArgs struct {
	Foundation *Foundation
	Endpoint   *Endpoint
}

// ControlPlane is the machines that run the API server and etcd, and the pod network.
type ControlPlane struct {
	pulumi.ResourceState

	// Kubeconfig is an administrator's, and a secret. It resolves once the first API server answers.
	Kubeconfig pulumi.StringOutput
	// Provider manages resources inside the cluster. No roll and no renewal replaces it.
	Provider *kubernetes.Provider
	Nodes    pulumix.Output[[]Node]
	// CertificateExpiry has RFC 3339 dates for "authority", "kubeconfig" and each node's API server.
	CertificateExpiry pulumi.StringMapOutput

	foundation *Foundation
	// joinable is what any node waits for, and current what workers wait for while the control plane changes.
	joinable []pulumi.Resource
	current  pulumi.Resource
}

// NewControlPlane declares a cluster's control plane.
func NewControlPlane(ctx *pulumi.Context, name string, args *ControlPlaneArgs, opts ...pulumi.ResourceOption) (*ControlPlane, error) {
	if args == nil || args.Foundation == nil || args.Endpoint == nil || args.Endpoint.foundation != args.Foundation {
		return nil, errors.New("a ControlPlane needs ControlPlaneArgs.Foundation, and an Endpoint made from it")
	}
	f := args.Foundation
	c := &ControlPlane{foundation: f}
	if err := ctx.RegisterComponentResource("slipway:index:ControlPlane", name, c, opts...); err != nil {
		return nil, err
	}
	pool, _ := f.Spec.Pool(spec.ControlPlanePool)
	m := f.machines(ctx, c, name, pool)
	defer m.finish()

	if err := m.declareVMs(); err != nil {
		return nil, err
	}
	if err := c.found(m, args.Endpoint); err != nil {
		return nil, err
	}
	if err := m.declareNodes(c.joinable...); err != nil {
		return nil, err
	}
	addons := &bareResource{}
	err := ctx.RegisterResource(wire.AddonsType, name, pulumi.Map{"kubernetesVersion": pulumi.String(f.Spec.KubernetesVersion.String())},
		addons, pulumi.Parent(c), pulumi.Provider(f.lifecycle), pulumi.DependsOn(m.nodeResources()))
	if err != nil {
		return nil, err
	}
	c.current, c.Nodes, c.CertificateExpiry = addons, m.describe(), certificateExpiry(m)
	return c, ctx.RegisterResourceOutputs(c, pulumi.Map{"nodes": c.Nodes.Untyped()})
}

// found declares the founder, and then the pod network, without which no node becomes Ready.
func (c *ControlPlane) found(m *machines, endpoint *Endpoint) (err error) {
	inputs := pulumi.Map{"name": m.machineName(0)}
	network, hasNetwork := cni.For(m.Spec)
	if hasNetwork {
		if inputs["release"], err = propertiesOf(wire.Release{Namespace: network.Namespace, Name: network.Name}); err != nil {
			return err
		}
	}
	founder := &founderResource{}
	err = m.ctx.RegisterResource(wire.FounderType, m.name, inputs, founder, pulumi.Parent(c), pulumi.Provider(m.lifecycle),
		pulumi.DependsOn([]pulumi.Resource{endpoint}), m.founderWaits(), pulumi.DeletedWith(m.anchor))
	if err != nil {
		return err
	}
	c.joinable = []pulumi.Resource{founder}

	// The plugin gives up for good on a cluster that does not answer when it starts.
	c.Kubeconfig = pulumix.Apply2(m.anchor.Kubeconfig, founder.Server, func(kubeconfig, _ string) string { return kubeconfig }).
		Untyped().(pulumi.StringOutput)
	c.Provider, err = kubernetes.NewProvider(m.ctx, m.name, &kubernetes.ProviderArgs{
		Kubeconfig: c.Kubeconfig,
		// Otherwise a renewed kubeconfig could count as another cluster, and everything in it be replaced.
		ClusterIdentifier: m.anchor.ClusterID,
	}, pulumi.Parent(c))
	if err != nil || !hasNetwork {
		return err
	}
	release, err := c.install(m.ctx, m.name+"-cni", network)
	c.joinable = append(c.joinable, release)
	return err
}

// founderWaits ties the founder to the first VM only while there is no cluster. In a roll that VM may
// itself wait for a node, and every node waits for the founder.
func (m *machines) founderWaits() pulumi.ResourceOption {
	return pulumi.DependsOnInputs(derive[pulumi.ResourceArrayOutput](m.ledger, func(state wire.LedgerState) []pulumi.Resource {
		if state.Plan.Founding {
			return []pulumi.Resource{m.vms[0]}
		}
		return nil
	}))
}

func certificateExpiry(m *machines) pulumi.StringMapOutput {
	dates := pulumix.Apply2(m.anchor.AuthorityExpiry, m.anchor.KubeconfigExpiry, func(authority, kubeconfig string) map[string]string {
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
