package components

import (
	"errors"
	"strconv"
	"time"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/wire"
)

// FoundationArgs describe a whole cluster.
type FoundationArgs struct {
	Spec    Spec
	VCenter VCenter
	// SecretValues makes the pod network's Helm values a Pulumi secret.
	SecretValues bool
}

// Foundation holds a cluster's identity and plans its machines. It takes the whole Spec, so that every
// mistake, in any pool, is found before the first change.
type Foundation struct {
	pulumi.ResourceState

	// Spec has its defaults filled in.
	Spec Spec
	// Anchor is the cluster's identity. Declare what you put into the cluster pulumi.DeletedWith it, and
	// `pulumi destroy` works when the cluster is dead.
	Anchor pulumi.Resource

	secretValues bool
	started      time.Time
	anchor       *anchorResource
	ledger       pulumix.Output[wire.LedgerState]
	// lifecycle is the provider of the machines and nodes, and vsphere that of the VMs.
	lifecycle *providerResource
	vsphere   *vsphere.Provider
}

// NewFoundation checks a cluster's settings and declares its identity and its ledger.
func NewFoundation(ctx *pulumi.Context, name string, args *FoundationArgs, opts ...pulumi.ResourceOption) (*Foundation, error) {
	if args == nil {
		return nil, errors.New("a Foundation needs FoundationArgs")
	}
	cluster, err := args.Spec.Prepare()
	problems, _ := errors.AsType[Problems](err)
	vcenter, more := args.VCenter.complete(ctx, args.Spec)
	if err := append(problems, more...).Err(); err != nil {
		return nil, err
	}

	f := &Foundation{Spec: cluster, secretValues: args.SecretValues, started: time.Now()}
	if err := ctx.RegisterComponentResource("slipway:index:Foundation", name, f, opts...); err != nil {
		return nil, err
	}
	for _, warning := range cluster.Warnings() {
		if err := ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: f}); err != nil {
			return nil, err
		}
	}
	if err := f.declare(ctx, name, vcenter); err != nil {
		return nil, err
	}
	return f, ctx.RegisterResourceOutputs(f, pulumi.Map{})
}

func (f *Foundation) declare(ctx *pulumi.Context, name string, vcenter VCenter) error {
	parent := pulumi.Parent(f)
	planner := &providerResource{}
	if err := ctx.RegisterResource(wire.ProviderType, name+"-planner", pulumi.Map{"vcenter": vcenter.forSlipway()}, planner, parent); err != nil {
		return err
	}

	inputs, err := propertiesOf(wire.AnchorInputs{
		Fixed: fixedSettings(f.Spec), Name: f.Spec.Name, Server: f.Spec.Endpoint.URL(), Certificates: f.Spec.Certificates,
	})
	if err != nil {
		return err
	}
	f.anchor = &anchorResource{}
	f.Anchor = f.anchor
	err = ctx.RegisterResource(wire.AnchorType, name, inputs, f.anchor, parent, pulumi.Provider(planner), protection(f.Spec))
	if err != nil {
		return err
	}

	// The provider has no use for Helm values, and they may be secret.
	shared := f.Spec
	shared.CNI = CNI{Type: shared.CNI.Type}
	cluster, err := propertiesOf(shared)
	if err != nil {
		return err
	}
	ledger := &ledgerResource{}
	err = ctx.RegisterResource(wire.LedgerType, name, pulumi.Map{"cluster": cluster, "identity": f.anchor.Identity}, ledger,
		parent, pulumi.Provider(planner))
	if err != nil {
		return err
	}
	f.ledger = pulumix.Apply2Err(ledger.Plan, ledger.Sites, func(plan, sites map[string]any) (wire.LedgerState, error) {
		return wire.Convert[wire.LedgerState](map[string]any{"plan": plan, "sites": sites})
	})

	// Settings that the ledger refuses must not reach the state from which a later destroy works.
	accepted := pulumi.DependsOn([]pulumi.Resource{ledger})
	f.lifecycle = &providerResource{}
	err = ctx.RegisterResource(wire.ProviderType, name+"-lifecycle",
		pulumi.Map{"vcenter": vcenter.forSlipway(), "cluster": cluster, "identity": f.anchor.Identity}, f.lifecycle, parent, accepted,
		// The ledger's diff shows the same.
		pulumi.HideDiffs([]string{"cluster"}))
	if err != nil {
		return err
	}
	f.vsphere, err = vsphere.NewProvider(ctx, name, vcenter.forPlugin(ctx), parent, accepted)
	return err
}

// protection leaves a protect option from further up alone.
func protection(cluster Spec) pulumi.ResourceOption {
	if cluster.DeletionProtection {
		return pulumi.Protect(true)
	}
	return pulumi.Composite()
}

func fixedSettings(cluster Spec) map[string]string {
	fixed := map[string]string{
		"name":          cluster.Name,
		"podSubnet":     cluster.PodSubnet.String(),
		"serviceSubnet": cluster.ServiceSubnet.String(),
		"endpoint.type": string(cluster.Endpoint.Type),
		"endpoint.host": cluster.Endpoint.Host,
		"endpoint.port": strconv.Itoa(cluster.Endpoint.Port),
	}
	// Old and new nodes would each elect a holder of the address.
	if keepalived := cluster.Endpoint.Keepalived; keepalived != nil {
		fixed["endpoint.keepalived.routerId"] = strconv.Itoa(keepalived.RouterID)
	}
	return fixed
}
