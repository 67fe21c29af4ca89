package components_test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/stacks"
)

// typedArgs are those of spectest.Cluster.
func typedArgs() *components.ClusterArgs {
	return &components.ClusterArgs{
		Name:              "prod",
		KubernetesVersion: pulumi.String("v1.34.3"),
		Placement: &components.PlacementArgs{
			Datacenter: pulumi.String("dc1"), Cluster: pulumi.String("rack1"), Datastore: pulumi.String("ds1"), Folder: pulumi.String("kubernetes"),
		},
		Image: &components.ImageArgs{Template: pulumi.String("ubuntu")},
		Network: &components.NetworkArgs{
			Name: pulumi.String("apps"), Subnet: "10.20.0.0/24", Gateway: pulumi.String("10.20.0.1"),
			DNS: pulumi.ToStringArray([]string{"10.20.0.2"}), Addresses: pulumi.StringArray{pulumi.String("10.20.0.20-10.20.0.49")},
		},
		Endpoint:     &components.EndpointArgs{Host: pulumi.String("10.20.0.10")},
		ControlPlane: &components.ControlPlaneArgs{Replicas: new(3)},
		WorkerPools:  map[string]components.WorkerPoolArgs{"general": {Replicas: new(2)}},
	}
}

const folderType = "vsphere:index/folder:Folder"

type folder struct {
	pulumi.CustomResourceState
	Path pulumi.StringOutput `pulumi:"path"`
}

func newFolder(t *testing.T, ctx *pulumi.Context, path string) *folder {
	t.Helper()
	var made folder
	if err := ctx.RegisterResource(folderType, "folder", pulumi.Map{"path": pulumi.String(path)}, &made); err != nil {
		t.Error(err)
	}
	return &made
}

func unknownText() pulumi.StringOutput {
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
}

func TestTypedArgumentsGiveTheSameClusterAsASpec(t *testing.T) {
	plain, typed := (&engine{}).up(t, spectest.Cluster(t)), &engine{}
	typed.upWith(t, *typedArgs())
	if got, want := jsonOf(t, typed.planned), jsonOf(t, plain.planned); got != want {
		t.Errorf("the planner got\n%s\nwant\n%s", got, want)
	}
	if !slices.Equal(typed.urns(), plain.urns()) {
		t.Errorf("got the resources %v, want %v", typed.urns(), plain.urns())
	}
}

func TestAClusterWaitsForWhatItsSettingsComeFromAndIsDeletedBeforeIt(t *testing.T) {
	e := &engine{}
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		args := typedArgs()
		args.Placement.Folder = newFolder(t, ctx, "made/here").Path
		_, err := components.NewCluster(ctx, "c", args)
		return err
	}))
	if got := e.planned.Placement.Folder; got != "made/here" {
		t.Errorf("the planner got the folder %q", got)
	}
	e.wantWaits(t, e.named(t, wire.FoundationType, "c"), folderType, "folder")
	if plan := e.named(t, wire.MachinePlanType, "c"); plan.Inputs.HasValue("pending") {
		t.Errorf("an update excuses checks: %v", plan.Inputs["pending"])
	}
}

func TestMistakesInOutputsAreRefusedBeforeAnyChange(t *testing.T) {
	failed := pulumi.String("").ToStringOutput().ApplyT(func(string) (string, error) { return "", errors.New("the lookup broke") }).(pulumi.StringOutput)
	secret := pulumi.ToSecret("hidden").(pulumi.StringOutput)
	for name, test := range map[string]struct {
		edit func(*components.ClusterArgs)
		want []string
	}{
		"a bad value": {func(a *components.ClusterArgs) {
			a.ControlPlane.Memory = pulumi.String("lots").ToStringOutput()
			a.ControlPlane.Replicas = new(2)
		}, []string{"controlPlane.memory", "controlPlane.replicas"}},
		"a secret that would show": {func(a *components.ClusterArgs) { a.Placement.Folder = secret }, []string{"placement.folder: is given a secret", "unsecret"}},
		"an output that failed":    {func(a *components.ClusterArgs) { a.Placement.Folder = failed }, []string{"the lookup broke"}},
		"an unknown in an update":  {func(a *components.ClusterArgs) { a.Placement.Folder = unknownText() }, []string{"placement.folder: has no value"}},
		"an added pool's argument": {func(a *components.ClusterArgs) {
			a.WorkerPools["general"] = components.WorkerPoolArgs{Name: "team"}
		}, []string{"workerPools.general: has Name"}},
		"a Spec as well": {func(a *components.ClusterArgs) { a.Spec.Name = "other" }, []string{"ClusterArgs.Spec"}},
	} {
		t.Run(name, func(t *testing.T) {
			e, args := &engine{}, typedArgs()
			test.edit(args)
			_, err := e.tryCluster(t, args)
			must.Fail(t, err, test.want...)
			if slices.ContainsFunc(e.declared, func(r pulumi.MockResourceArgs) bool { return r.Custom }) {
				t.Errorf("declared %v", e.urns())
			}
		})
	}
}

func TestSecretOutputsStaySecret(t *testing.T) {
	secret := pulumi.ToSecret(spectest.Canary).(pulumi.StringOutput)
	args := typedArgs()
	args.Files = []components.FileArgs{{Path: pulumi.String("/etc/a"), Content: secret}}
	args.Registries = map[string]components.RegistryArgs{"docker.io": {Username: secret, Password: secret}}
	args.Addons = map[string]components.AddonArgs{"db": {Chart: &components.ChartArgs{
		Name: pulumi.String("charts/db"), Values: pulumi.Map{"auth": pulumi.Map{"password": secret}},
	}}}
	e, found := &engine{}, 0
	e.upWith(t, *args)
	for _, r := range e.declared {
		hidden, exposed := occurrences(resource.NewProperty(r.Inputs), spectest.Canary)
		found += hidden
		if exposed > 0 {
			t.Errorf("the %s %s has the secret in clear", r.TypeToken, r.Name)
		}
	}
	wantInputs(t, e.named(t, releaseType, "c.db"), map[string]string{"values.auth.password": spectest.Canary})
	if found == 0 {
		t.Error("the secret has reached no resource")
	}
}

// leaves calls visit with each value of a document, and a way to put another in its place.
func leaves(field string, value any, set func(any), visit func(field string, value any, set func(any))) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			leaves(spec.ChildField(field, key), value[key], func(v any) { value[key] = v }, visit)
		}
	case []any:
		for i := range value {
			leaves(spec.ItemField(field, i), value[i], func(v any) { value[i] = v }, visit)
		}
	}
	if field != "" {
		visit(field, value, set)
	}
}

func (e *engine) countByType() map[string]int {
	counts := map[string]int{}
	for _, r := range e.declared {
		counts[r.TypeToken]++
	}
	return counts
}

func TestAPreviewShowsEveryResourceWhicheverInputIsUnknown(t *testing.T) {
	if testing.Short() {
		t.Skip("makes some hundred previews")
	}
	clusters := spectest.Canaries(t)
	clusters["behind AWS"] = spectest.Cluster(t, spectest.Racks, behindAWS, withRoles, func(c *components.Spec) {
		c.Endpoint.AWS.DNS = &components.DNS{Domain: "example.test", APIZone: "Z1", InternalZone: "Z2"}
		c.Endpoint.AWS.Internal.SecurityGroups = []string{"sg-0000000a"}
		c.Endpoint.AWS.External.Ingress = []components.IngressRule{{SecurityGroups: []string{"sg-0000000b"}}}
	})
	clusters["behind HAProxy"] = spectest.Cluster(t, func(c *components.Spec) {
		c.Endpoint.Type = components.EndpointHAProxy
		c.ControlPlane.Labels = map[string]string{"a": "b"}
		c.ControlPlane.ExtraNetworks = []components.ExtraNetwork{spectest.Storage()}
	})
	for name, cluster := range clusters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var document map[string]any
			must.Succeed(t, json.Unmarshal([]byte(jsonOf(t, cluster)), &document))
			preview := func() (*engine, error) {
				e := inAWS()
				return e, e.preview(t, func(ctx *pulumi.Context) error {
					_, err := components.NewCluster(ctx, "c", &components.ClusterArgs{Document: document})
					return err
				})
			}
			known, err := preview()
			must.Succeed(t, err)
			tried := 0
			leaves("", document, nil, func(field string, value any, set func(any)) {
				if len(spec.CheckUnknown([]string{field})) > 0 {
					return
				}
				tried++
				set(pulumi.UnsafeUnknownOutput(nil))
				defer set(value)
				e, err := preview()
				got, want := e.countByType(), known.countByType()
				if !spec.CanPlanWithout(field) {
					// Only the plan says whether this wait is needed.
					delete(want, wire.RolloutType)
				}
				if err != nil {
					t.Errorf("without %s: %v", field, err)
				} else if !maps.Equal(got, want) {
					t.Errorf("without %s the preview has %v, want %v", field, got, want)
				}
			})
			if tried < 20 {
				t.Errorf("only %d settings can be inputs", tried)
			}
		})
	}
}

func TestAnUnknownValueReachesItsResourceAsOneAndThePlannerInWords(t *testing.T) {
	e := inAWS()
	must.Succeed(t, e.preview(t, func(ctx *pulumi.Context) error {
		args := typedArgs()
		args.Placement.Folder = newFolder(t, ctx, "not/made/yet").Path
		args.Endpoint = &components.EndpointArgs{Type: components.EndpointAWS, AWS: &components.AWSArgs{
			VPC: unknownText(), Private: true,
			Internal: &components.LoadBalancerArgs{
				Subnets: pulumi.StringArray{unknownText(), unknownText()}, Ingress: []components.IngressRuleArgs{{CIDRs: []string{"192.0.2.0/24"}}},
			},
		}}
		_, err := components.NewCluster(ctx, "c", args)
		return err
	}))
	if subnets := e.some(t, balancerType)[0].Inputs["subnets"]; !subnets.ContainsUnknowns() || len(e.calls) > 0 {
		t.Errorf("the balancer has the subnets %v, and AWS was asked %v", subnets, e.calls)
	}
	wantInputs(t, e.named(t, wire.MachinePlanType, "c"), map[string]string{
		"cluster.endpoint.aws.vpc": spec.UnknownText, "pending.unknown[2]": "endpoint.aws.vpc", "pending.fromOutputs[3]": "placement.folder",
	})
	wantInputs(t, e.named(t, wire.MachineType, "c.general-1"), map[string]string{"name": "prod-general-1-g1"})
}

func TestWhatDecidesTheResourcesMustBeKnownInAPreview(t *testing.T) {
	err := inAWS().preview(t, func(ctx *pulumi.Context) error {
		args := typedArgs()
		args.WorkerPools = nil
		args.Document = components.Values{"workerPools": components.Values{"general": components.Values{"replicas": unknownText()}}}
		_, err := components.NewCluster(ctx, "c", args)
		return err
	})
	must.Fail(t, err, "workerPools.general.replicas: is not known in this preview")
}

func TestAProgramCompletesTheStacksSettings(t *testing.T) {
	e := &engine{config: vCenterConfig()}
	e.config[stackfile.ClusterKey] = jsonOf(t, spectest.Cluster(t))
	var stated map[string]any
	must.Succeed(t, json.Unmarshal([]byte(e.config[stackfile.ClusterKey]), &stated))
	delete(stated, "image")
	e.config[stackfile.ClusterKey] = jsonOf(t, stated)
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		_, err := stacks.RunWith(ctx, components.ClusterArgs{
			Image:     &components.ImageArgs{Template: pulumi.String("built").ToStringOutput()},
			Placement: &components.PlacementArgs{Folder: newFolder(t, ctx, "made").Path},
		})
		return err
	}))
	if got := e.planned; got.Image.Template != "built" || got.Placement.Folder != "made" || got.Placement.Datastore != "ds1" {
		t.Errorf("the planner got %+v and %+v", got.Image, got.Placement)
	}
}

func TestACommandLinesOverrideReachesOnlyItsCluster(t *testing.T) {
	for cluster, want := range map[string][]string{"prod": {"prod-general-0-g1"}, "": {"prod-general-0-g1"}, "other": nil} {
		t.Setenv(override.Variable, jsonOf(t, override.Override{Cluster: cluster, Replace: []string{"prod-general-0-g1"}}))
		for _, args := range []components.ClusterArgs{*typedArgs(), {Spec: spectest.Cluster(t)}} {
			e := &engine{}
			e.upWith(t, args)
			if !slices.Equal(e.planned.Replace, want) {
				t.Errorf("an override for %q replaces %v, want %v", cluster, e.planned.Replace, want)
			}
		}
	}
}
