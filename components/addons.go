package components

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

const addonsType = "slipway:index:BootstrapAddons"

// AddonsArgs name the cluster whose Spec.Addons to install, and the workers that they may need.
type AddonsArgs struct {
	ControlPlane *ControlPlane
	WorkerPools  []*WorkerPool
}

// Addons are a cluster's own Helm releases and manifests.
type Addons struct {
	pulumi.ResourceState

	members []pulumi.Resource
}

// NewAddons declares them, to be installed once every node serves.
func NewAddons(ctx *pulumi.Context, name string, args *AddonsArgs, opts ...pulumi.ResourceOption) (*Addons, error) {
	if args == nil || args.ControlPlane == nil || args.ControlPlane.Foundation == nil {
		return nil, errors.New("NewAddons needs AddonsArgs.ControlPlane, from NewControlPlane")
	}
	a, c := &Addons{}, args.ControlPlane
	if err := c.Foundation.composition.begin(addonsPart); err != nil {
		return nil, err
	}
	if err := ctx.RegisterComponentResource(addonsType, name, a, opts...); err != nil {
		return nil, err
	}
	nodes := c.ready()
	for _, pool := range args.WorkerPools {
		nodes = append(nodes, pool.members...)
	}
	declared := map[string][]pulumi.Resource{}
	for _, key := range c.Foundation.Spec.AddonOrder() {
		addon, waits := c.Foundation.Spec.Addons[key], slices.Clone(nodes)
		for _, other := range addon.After {
			waits = append(waits, declared[other]...)
		}
		own := []pulumi.ResourceOption{pulumi.Parent(a), pulumi.DependsOn(waits)}
		var err error
		if addon.Chart != nil {
			var release pulumi.Resource
			named := wire.Release{Namespace: addon.Chart.Namespace, Name: key}
			own = append(own, c.Foundation.keepChosenVersion(*addon.Chart))
			release, err = c.installOrRetry(ctx, name+"."+key, named, c.releaseArgs(forecast.AddonChart(key), key, *addon.Chart), own...)
			declared[key] = []pulumi.Resource{release}
		} else {
			declared[key], err = c.apply(ctx, name, addon, own...)
		}
		if err != nil {
			return nil, fmt.Errorf("addons.%s: %w", key, err)
		}
		a.members = append(a.members, declared[key]...)
	}
	c.Foundation.composition.end(ctx, c, addonsPart, name, a.members...)
	return a, ctx.RegisterResourceOutputs(a, pulumi.Map{})
}

func holdsOthers(object unstructured.Unstructured) bool {
	return object.GetKind() == "Namespace" || object.GetKind() == "CustomResourceDefinition"
}

// typeOf is the Kubernetes plugin's token for an object.
func typeOf(object unstructured.Unstructured) string {
	kind := object.GroupVersionKind()
	return fmt.Sprintf("kubernetes:%s/%s:%s", cmp.Or(kind.Group, "core"), kind.Version, kind.Kind)
}

// apply declares a manifest's objects under names of their own, so that one may move to another add-on.
func (c *ControlPlane) apply(
	ctx *pulumi.Context, name string, addon Addon, opts ...pulumi.ResourceOption,
) (declared []pulumi.Resource, err error) {
	objects, err := addon.Objects()
	if err != nil {
		return nil, err
	}
	for _, first := range []bool{true, false} {
		earlier := pulumi.DependsOn(slices.Clone(declared))
		for _, object := range objects {
			if holdsOthers(object) != first {
				continue
			}
			added := &bareResource{}
			// The removal deletes it instead. The plugin would also take one that holds data, that was there before, or that only
			// has a new apiVersion.
			err := ctx.RegisterResource(typeOf(object), name+"."+spec.Identify(object), c.objectInputs(object), added,
				append(slices.Clip(opts), earlier, c.afterInventory, pulumi.Provider(c.objects), pulumi.RetainOnDelete(true))...)
			if err != nil {
				return nil, err
			}
			declared = append(declared, added)
		}
	}
	return declared, nil
}

func (c *ControlPlane) objectInputs(object unstructured.Unstructured) pulumi.Map {
	// A definition is only a schema, and the plugin cannot rename keys inside a secret.
	if object.GetKind() == "CustomResourceDefinition" {
		return pulumi.ToMap(resource.NewPropertyMapFromMapRepl(object.Object, asPluginKey, nil).Mappable())
	}
	return hideObject(object)
}

// renamedExtensions are the keys of a definition's schema that the Kubernetes plugin reads back with underscores.
var renamedExtensions = []string{
	"embedded-resource", "int-or-string", "list-map-keys", "list-type", "map-type", "preserve-unknown-fields", "validations",
}

// asPluginKey spells them so too, or each refresh would find a change.
func asPluginKey(key string) (resource.PropertyKey, bool) {
	extension, isOne := strings.CutPrefix(key, "x-kubernetes-")
	return resource.PropertyKey(strings.ReplaceAll(key, "-", "_")), isOne && slices.Contains(renamedExtensions, extension)
}
