package components

import (
	"encoding/base64"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/config/spec"
)

// management is the cluster that runs the cloud controller in the mode external.
type management struct {
	kubeconfig        string
	provider          *kubernetes.Provider
	controllerAccount pulumi.Resource
}

type tokenResource struct {
	pulumi.CustomResourceState
	Data pulumi.StringMapOutput `pulumi:"data"`
}

func (f *Foundation) readManagement(ctx *pulumi.Context, name string) (err error) {
	source, m := f.Spec.CloudProvider.Management, &f.cloud.management
	if source == nil {
		return nil
	}
	m.kubeconfig = string(source.Kubeconfig)
	if source.Stack != "" {
		m.kubeconfig, err = f.readStack(ctx, name+"-management", spec.ManagementField, source.Stack, source.Output)
		if err != nil {
			return err
		}
	}
	if m.kubeconfig == spec.Unknown {
		return nil
	}
	return vspherecloud.CheckManagement(m.kubeconfig)
}

// connectManagement makes one object there before any VM, so that a management cluster that is away, lacks the
// namespace or refuses the kubeconfig stops the update early.
func (f *Foundation) connectManagement(ctx *pulumi.Context, name string) (err error) {
	m := &f.cloud.management
	if f.Spec.CloudProvider.Management == nil {
		return nil
	}
	name += "-management"
	own := pulumi.Composite(pulumi.Parent(f), pulumi.DependsOn(f.ready))
	access, err := f.managementAccess(ctx, name, m.kubeconfig, own)
	if err != nil {
		return err
	}
	// Only then, since otherwise an object that exists is that of another cluster with the same name.
	if recovered, err := f.isRecovered(); err != nil {
		return err
	} else if recovered {
		access.UpsertExistingObjects = pulumi.Bool(true)
	}
	// In a stack from the first release the plugin takes the relay for another cluster. The alias keeps its objects.
	formerName := pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(name)}})
	m.provider, err = kubernetes.NewProvider(ctx, name+"-cluster", &access, own, formerName)
	if err != nil {
		return err
	}
	controllerAccount := &bareResource{}
	there := target{name: name, opts: []pulumi.ResourceOption{pulumi.Parent(f), pulumi.Provider(m.provider)}}
	if err := there.declareFixed(ctx, vspherecloud.ControllerAccount(f.Spec), controllerAccount); err != nil {
		return err
	}
	m.controllerAccount, f.ready = controllerAccount, append(f.ready, controllerAccount)
	return nil
}

// declareManaged gets a token from the cluster, and runs the controller with it in the management cluster. What
// it makes there outlives this cluster unless it is deleted, so it is not DeletedWith the ClusterIdentity.
func (c *ControlPlane) declareManaged(ctx *pulumi.Context, inside target) ([]pulumi.Resource, error) {
	token := &tokenResource{}
	if err := inside.declareFixed(ctx, vspherecloud.Token(), token, pulumi.AdditionalSecretOutputs([]string{"data"})); err != nil {
		return nil, err
	}
	m, there := c.Foundation.cloud.management, inside
	there.name += "-management"
	there.opts = []pulumi.ResourceOption{pulumi.Parent(c), pulumi.Provider(m.provider)}
	there.late = pulumix.Apply3Err(inside.late, c.Kubeconfig, token.Data, func(setup vspherecloud.Setup, kubeconfig string, data map[string]string) (vspherecloud.Setup, error) {
		bearer, err := base64.StdEncoding.DecodeString(data[corev1.ServiceAccountTokenKey])
		if err == nil {
			setup.Kubeconfig, err = vspherecloud.Kubeconfig(kubeconfig, string(bearer))
		}
		return setup, err
	})
	return there.after(m.controllerAccount).declare(ctx, vspherecloud.Controller)
}
