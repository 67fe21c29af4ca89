package components

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/addons/inventory"
	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// contents is the planner's input of that name, a wire.Contents. It resolves once the program has declared the whole cluster.
func (f *Foundation) contents(ctx *pulumi.Context, c *composition) pulumi.Output {
	contents, resolve, reject := ctx.NewOutput()
	go func() {
		if fields, err := f.findContents(ctx, c); err != nil {
			reject(err)
		} else {
			resolve(fields)
		}
	}()
	// A binding's role may be from an encrypted manifest.
	return pulumi.ToSecret(contents)
}

func (f *Foundation) findContents(ctx *pulumi.Context, c *composition) (map[string]any, error) {
	names, err := c.await(ctx)
	if err != nil {
		return nil, err
	}
	contents, err := f.wanted()
	if err != nil {
		return nil, err
	}
	resources, err := f.storedResources()
	if err != nil {
		return nil, err
	}
	contents.StoredObjects, contents.StoredReleases, err = stored(resources, f.Spec, names)
	if err != nil {
		return nil, err
	}
	for _, name := range storedMachines(resources, wire.MachineType, f.Spec.Name) {
		contents.Generation = max(contents.Generation, name.Generation)
	}
	contents.KeepUnwanted = f.keepHealthy
	contents.Initialized = slices.ContainsFunc(storedMachines(resources, wire.ClusterInitType, f.Spec.Name), machine.Name.IsControlPlane)
	return wire.Convert[map[string]any](contents)
}

func (f *Foundation) wanted() (contents wire.Contents, err error) {
	if network, ok := cni.For(f.Spec, nil); ok {
		contents.Releases = append(contents.Releases, wire.WantedRelease{
			Release: wire.Release{Namespace: network.Namespace, Name: network.Name}, Field: cni.Field(f.Spec), PodNetwork: true,
		})
	}
	for _, key := range f.Spec.AddonOrder() {
		addon := f.Spec.Addons[key]
		if addon.Chart != nil {
			contents.Releases = append(contents.Releases, wire.WantedRelease{
				Release: wire.Release{Namespace: addon.Chart.Namespace, Name: key}, Field: forecast.AddonChart(key),
			})
		}
		objects, err := addon.Objects()
		if err != nil {
			return contents, err
		}
		for _, object := range objects {
			contents.Objects = append(contents.Objects, wantedObject(&object))
		}
	}
	// The plugin would remove these itself, but not in a destroy, and they may have been an add-on's until now.
	objects, err := f.cloudObjects()
	if err != nil {
		return contents, err
	}
	for _, typed := range objects {
		object, err := untyped(typed)
		if err != nil {
			return contents, err
		}
		if inventory.HoldsData(inventory.Identify(&object)) == "" {
			contents.Objects = append(contents.Objects, wantedObject(&object))
		}
	}
	return contents, nil
}

func wantedObject(object *unstructured.Unstructured) wire.WantedObject {
	return wire.WantedObject{Object: inventory.Identify(object), Role: inventory.Role(object), Images: inventory.Images(object)}
}

// cloudObjects are those that declareCloud puts into the cluster itself.
func (f *Foundation) cloudObjects() (objects []vspherecloud.Object, err error) {
	switch f.Spec.CloudProvider.Mode {
	case CloudExternal:
		objects = append(vspherecloud.ControllerIdentity(), vspherecloud.Token())
	case CloudInCluster:
		objects, err = vspherecloud.Controller(f.cloud.setup)
		objects = append(objects, vspherecloud.ControllerIdentity()...)
	}
	if f.Spec.CSI != nil {
		objects = append(objects, vspherecloud.CSI(f.cloud.setup)...)
	}
	return objects, err
}

const helmRelease = "kubernetes:helm.sh/v3:Release"

// stored picks one cluster's objects and releases from a stack's resources.
func stored(
	resources map[string]storedResource, cluster Spec, names partNames,
) (objects []wire.Object, releases []wire.StoredRelease, err error) {
	// Addons that the program no longer declares may have had any name.
	var clusterIdentities []any
	for urn, r := range resources {
		if wire.CurrentType(resource.URN(urn).Type()) == wire.IdentityType {
			clusterIdentities = append(clusterIdentities, r.Outputs.Name)
		}
	}
	alone := len(clusterIdentities) == 1 && clusterIdentities[0] == cluster.Name

	for _, text := range slices.Sorted(maps.Keys(resources)) {
		urn, outputs := resource.URN(text), resources[text].Outputs
		kind, name := string(urn.Type()), urn.Name()
		isUnder := func(parent string) bool { return strings.HasSuffix(string(urn.QualifiedType()), parent+"$"+kind) }
		isOwn := func(owner string) bool { return isUnder(addonsType) && (alone || owner == names.addons) }
		if kind == helmRelease {
			release, err := wire.Convert[struct {
				wire.Release
				Status struct {
					Revision int
					Status   string
					Version  string
				}
			}](outputs)
			if err != nil {
				return nil, nil, fmt.Errorf("reading the state of %s: %w", urn, err)
			}
			if isOwn(strings.TrimSuffix(name, "."+release.Name)) || isUnder(controlPlaneType) && name == names.controlPlane+"-cni" {
				releases = append(releases, wire.StoredRelease{
					Release: release.Release, Revision: release.Status.Revision, Status: release.Status.Status, Version: release.Status.Version,
				})
			}
			continue
		}
		owner, object, ok := parseObject(kind, name)
		isCloud := isUnder(controlPlaneType) && owner == names.controlPlane+".cloud" && inventory.HoldsData(object) == ""
		if ok && (isOwn(owner) || isCloud) {
			objects = append(objects, object)
		}
	}
	return objects, releases, nil
}

// parseObject reverses typeOf, and the name that an object is declared under.
func parseObject(token, name string) (owner string, object wire.Object, ok bool) {
	parts := strings.Split(token, ":")
	if len(parts) != 3 || parts[0] != "kubernetes" {
		return "", object, false
	}
	object.Group, _, _ = strings.Cut(parts[1], "/")
	if object.Group == "core" {
		object.Group = ""
	}
	object.Kind = parts[2]
	owner, place, _ := strings.Cut(name, "."+schema.GroupKind{Group: object.Group, Kind: object.Kind}.String()+"/")
	object.Namespace, object.Name, ok = strings.Cut(place, "/")
	return owner, object, ok
}
