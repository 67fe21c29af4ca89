package components

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/clients/relay"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// clusterAccess returns the settings of a Kubernetes provider for the cluster itself. They hold no credential, and no
// roll or renewal changes them. Of the kubeconfig of a control plane that is Slipway's, only the server counts.
func (f *Foundation) clusterAccess(ctx *pulumi.Context, name string, kubeconfig pulumi.StringOutput, opts ...pulumi.ResourceOption) (kubernetes.ProviderArgs, error) {
	settings := pulumix.Apply2(kubeconfig, f.clusterIdentity.Identity, func(kubeconfig, identity string) wire.Relay {
		if f.Spec.IsHosted() {
			return wire.Relay{Name: f.Spec.Name, Kubeconfig: kubeconfig}
		}
		server, _ := relay.Destination(kubeconfig)
		return wire.Relay{Name: f.Spec.Name, Identity: identity, Server: server}
	})
	args, err := declareRelay(ctx, name, settings, opts...)
	// Otherwise the relay's next port would count as another cluster, and everything in it be replaced.
	args.ClusterIdentifier = f.clusterIdentity.ClusterID
	return args, err
}

// managementAccess is the same for the cluster that runs the cloud controller. In another cluster all is made anew.
func (f *Foundation) managementAccess(ctx *pulumi.Context, name, kubeconfig string, opts ...pulumi.ResourceOption) (kubernetes.ProviderArgs, error) {
	settings := pulumix.Val(wire.Relay{Name: f.Spec.Name + ".management", Kubeconfig: kubeconfig})
	_, cluster := relay.Destination(kubeconfig)
	if kubeconfig == spec.Unknown {
		settings, cluster = unknown[wire.Relay](), spec.Unknown
	}
	args, err := declareRelay(ctx, name, settings, opts...)
	args.ClusterIdentifier = pulumi.String(cluster)
	return args, err
}

// declareRelay declares the relay through which the Kubernetes plugin reaches a cluster. Package relay says why.
func declareRelay(ctx *pulumi.Context, name string, settings pulumix.Output[wire.Relay], opts ...pulumi.ResourceOption) (args kubernetes.ProviderArgs, err error) {
	common, server, serving := pulumi.Composite(opts...), &providerResource{}, &bareResource{}
	config := pulumi.Map{wire.RelayKey: pulumi.ToSecret(pulumix.ApplyErr(settings, wire.Convert[map[string]any, wire.Relay]).Untyped())}
	if err := ctx.RegisterResource(wire.ProviderType, name+"-relay", config, server, common); err != nil {
		return args, err
	}
	if err := ctx.RegisterResource(wire.RelayType, name, nil, serving, common, pulumi.Provider(server)); err != nil {
		return args, err
	}
	// The plugin reads the file once, so it starts after the relay. While a preview does not know the settings, neither starts.
	reference := pulumix.Apply2(settings, serving.URN(), func(r wire.Relay, _ pulumi.URN) string { return relay.Reference(r.Name) })
	args.Kubeconfig = pulumi.Unsecret(reference.Untyped()).(pulumi.StringOutput)
	args.Context = pulumi.ToSecret(pulumix.Apply(settings, wire.Relay.Context).Untyped()).(pulumi.StringOutput)
	return args, nil
}
