package components

import (
	"cmp"
	"net"
	"net/url"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The settings of the cloud controller and the CSI driver, which docs/cloud.md describes.
type (
	CloudProvider = spec.CloudProvider
	CloudMode     = spec.CloudMode
	Account       = spec.Account
	Management    = spec.Management
	CSI           = spec.CSI
	CSIImages     = spec.CSIImages
	StorageClass  = spec.StorageClass
)

// The values of CloudMode.
const (
	CloudNone      = spec.CloudNone
	CloudInCluster = spec.CloudInCluster
	CloudExternal  = spec.CloudExternal
)

// cloudAccess is what a Foundation keeps for the cloud controller and the CSI driver.
type cloudAccess struct {
	// setup has all that is known before anything exists.
	setup      vspherecloud.Setup
	management management
}

// prepareCloud checks what the spec alone cannot. It changes nothing.
func (f *Foundation) prepareCloud(ctx *pulumi.Context, name string, vcenter VCenter) error {
	f.cloud.setup = vspherecloud.Setup{Cluster: f.Spec, Server: vcenter.Server, Insecure: *vcenter.AllowUnverifiedSSL}
	for _, warning := range vspherecloud.Warnings(f.cloud.setup, connection.WithEnvironment(spec.VCenter{User: vcenter.User}).User) {
		if err := ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: f}); err != nil {
			return err
		}
	}
	return f.readManagement(ctx, name)
}

// declareCloud declares the controller and the driver before any node. A node does not serve until the one has
// initialised it, and cannot leave until the other has detached its volumes.
func (c *ControlPlane) declareCloud(ctx *pulumi.Context, name string) error {
	cluster := c.Foundation.Spec
	if !cluster.CloudProvider.HasController() && cluster.CSI == nil {
		return nil
	}
	inside := target{
		name: name + ".cloud", early: c.Foundation.cloud.setup, late: c.cloudSetup(),
		opts: []pulumi.ResourceOption{pulumi.Parent(c), pulumi.Provider(c.objects), c.afterInventory, pulumi.DeletedWith(c.Foundation.clusterIdentity)},
	}
	if cluster.CloudProvider.HasController() {
		controller, err := c.declareController(ctx, inside)
		if err != nil {
			return err
		}
		c.joinable = append(c.joinable, controller...)
	}
	if cluster.CSI == nil {
		return nil
	}
	driver, err := inside.declare(ctx, func(s vspherecloud.Setup) ([]vspherecloud.Object, error) { return vspherecloud.CSI(s), nil })
	c.joinable = append(c.joinable, driver...)
	return err
}

func (c *ControlPlane) declareController(ctx *pulumi.Context, inside target) ([]pulumi.Resource, error) {
	identity, err := inside.declare(ctx, func(vspherecloud.Setup) ([]vspherecloud.Object, error) { return vspherecloud.ControllerIdentity(), nil })
	if err != nil {
		return nil, err
	}
	inside = inside.after(identity...)
	if c.Foundation.Spec.CloudProvider.Mode == CloudExternal {
		return c.declareManaged(ctx, inside)
	}
	return inside.declare(ctx, vspherecloud.Controller)
}

// cloudSetup adds what is known only once the cluster has an identity and an address.
func (c *ControlPlane) cloudSetup() pulumix.Output[vspherecloud.Setup] {
	f := c.Foundation
	early := pulumix.Val(f.cloud.setup)
	if f.isPartial() {
		early = pulumix.Apply(f.machinePlan, func(state wire.MachinePlanState) vspherecloud.Setup {
			setup := f.cloud.setup
			setup.OldestAPIServer = state.Plan.OldestAPIServer
			return setup
		})
	}
	return pulumix.Apply3Err(early, f.clusterIdentity.Identity, c.endpoint.URL, func(
		setup vspherecloud.Setup, encoded, endpoint string,
	) (vspherecloud.Setup, error) {
		identity, err := pki.DecodeIdentity(encoded)
		if err != nil {
			return setup, err
		}
		api, err := url.Parse(endpoint)
		if err != nil {
			return setup, err
		}
		setup.ClusterID, setup.Key, setup.API = identity.ID, identity.DigestKey(), net.JoinHostPort(api.Hostname(), cmp.Or(api.Port(), "443"))
		return setup, nil
	})
}
