package components_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// assemble declares an Endpoint and a ControlPlane that each have their own settings.
func assemble(ctx *pulumi.Context) (*components.ControlPlane, pulumi.StringOutput, error) {
	shared := typedArgs()
	endpoint, err := components.NewEndpoint(ctx, "api", shared.Endpoint)
	if err != nil {
		return nil, pulumi.StringOutput{}, err
	}
	url := endpoint.URL
	shared.Endpoint, shared.ControlPlane, shared.WorkerPools = nil, nil, nil
	controlPlane, err := components.NewControlPlane(ctx, "main", &components.ControlPlaneArgs{Endpoint: endpoint, Cluster: shared, Replicas: new(1)})
	return controlPlane, url, err
}

func gpuPool(controlPlane *components.ControlPlane) *components.WorkerPoolArgs {
	return &components.WorkerPoolArgs{
		ControlPlane: controlPlane, Name: "vision", Replicas: new(2), CPUs: pulumi.Int(8),
		Network: &components.NetworkArgs{Addresses: pulumi.StringArray{pulumi.String("10.20.0.60-10.20.0.69")}},
	}
}

func TestTheThreeComponentsComposeWithSettingsOfTheirOwn(t *testing.T) {
	e := &engine{}
	var url pulumi.StringOutput
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) (err error) {
		var controlPlane *components.ControlPlane
		controlPlane, url, err = assemble(ctx)
		if err != nil {
			return err
		}
		_, err = components.NewWorkerPool(ctx, "gpu", gpuPool(controlPlane))
		return err
	}))
	if got, _ := await[string](t, url); got != "https://10.20.0.10:6443" {
		t.Errorf("the URL that the program held before the control plane is %s", got)
	}
	e.wantNames(t, vmType, "gpu-0", "gpu-1", "main-0")
	wantInputs(t, e.named(t, vmType, "gpu-1"), map[string]string{"name": "vision-gpu-1-g1", "numCpus": "8"})
	wantInputs(t, e.named(t, wire.MachineType, "gpu-0"), map[string]string{"address": "10.20.0.60"})
	wantInputs(t, e.named(t, wire.MachinePlanType, "gpu"), map[string]string{
		"cluster.kubernetesVersion": "v1.34.3", "cluster.image.template": "ubuntu", "cluster.cni.type": "none", "cluster.endpoint.type": "disabled",
	})
	wantInputs(t, e.named(t, wire.ProviderType, "gpu-planner"), map[string]string{"external.kubeconfig": kubeconfig})
	// So an upgrade reaches the pool last, and a destroy first.
	e.wantWaits(t, e.named(t, wire.FoundationType, "gpu"), wire.KubeadmAddonsType, "main")
}

func TestAPoolJoinsAnotherStacksCluster(t *testing.T) {
	e, shared := &engine{}, typedArgs()
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		_, err := components.NewWorkerPool(ctx, "workers", &components.WorkerPoolArgs{
			Kubeconfig: pulumi.String(kubeconfig), Name: "team", Pool: "batch", KubernetesVersion: pulumi.String("v1.33.4"),
			Placement: shared.Placement, Image: shared.Image, Network: shared.Network,
			Cluster: &components.ClusterArgs{ImageRepository: pulumi.String("mirror.example.test/k8s"), DeletionProtection: true},
		})
		return err
	}))
	wantInputs(t, e.named(t, vmType, "workers-0"), map[string]string{"name": "team-batch-0-g1"})
	if got := e.planned; got.ImageRepository != "mirror.example.test/k8s" || got.KubernetesVersion.Minor != 33 || !got.IsHosted() {
		t.Errorf("the planner got %+v", got)
	}
	if !e.named(t, guardType, "workers").RegisterRPC.GetProtect() {
		t.Error("deletionProtection does not stop a destroy at its start")
	}
	for _, r := range e.declared {
		if _, exposed := occurrences(resource.NewProperty(r.Inputs), adminToken); exposed > 0 {
			t.Errorf("the %s %s has the kubeconfig in clear", r.TypeToken, r.Name)
		}
	}
}

func TestAnAddedPoolsMistakesAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*components.WorkerPoolArgs){
		"network.addresses: overlap those of prod": func(a *components.WorkerPoolArgs) { a.Network = nil },
		"name: is already that of the cluster":     func(a *components.WorkerPoolArgs) { a.Name = "prod" },
		"name: is required":                        func(a *components.WorkerPoolArgs) { a.Name = "" },
		"give one of the two":                      func(a *components.WorkerPoolArgs) { a.Kubeconfig = pulumi.String(kubeconfig) },
		"Cluster.Spec: is not read": func(a *components.WorkerPoolArgs) {
			a.Cluster = &components.ClusterArgs{Spec: components.Spec{DeletionProtection: true}}
		},
		"workerPools.gpu.image": func(a *components.WorkerPoolArgs) { a.KubernetesVersion = pulumi.String("v1.33.4") },
		"cluster.cni: is not for a WorkerPool": func(a *components.WorkerPoolArgs) {
			a.Cluster = &components.ClusterArgs{CNI: &components.CNIArgs{Type: components.CNIFlannel}}
		},
	} {
		e := &engine{}
		must.Fail(t, e.run(t, func(ctx *pulumi.Context) error {
			cluster, err := components.NewCluster(ctx, "c", typedArgs())
			if err != nil {
				return err
			}
			args := gpuPool(cluster.ControlPlane)
			edit(args)
			_, err = components.NewWorkerPool(ctx, "gpu", args)
			return err
		}), want)
		e.wantNames(t, wire.IdentityType, "c")
	}
}

func TestTheFirstPreviewPlansAnAddedPoolWithoutItsKubeconfig(t *testing.T) {
	e, shared := inAWS(), typedArgs()
	must.Succeed(t, e.preview(t, func(ctx *pulumi.Context) error {
		_, err := components.NewWorkerPool(ctx, "gpu", &components.WorkerPoolArgs{
			Kubeconfig: unknownText(), Name: "team", KubernetesVersion: shared.KubernetesVersion, Placement: shared.Placement, Image: shared.Image, Network: shared.Network,
		})
		return err
	}))
	if planner := e.named(t, wire.ProviderType, "gpu-planner"); planner.Inputs.ContainsUnknowns() {
		t.Errorf("the engine would not configure a provider with %v", planner.Inputs)
	}
	wantInputs(t, e.named(t, wire.MachinePlanType, "gpu"), map[string]string{"pending.unknown[0]": "controlPlane.external.kubeconfig"})
}

func TestAnEndpointServesOneControlPlane(t *testing.T) {
	must.Fail(t, (&engine{}).run(t, func(ctx *pulumi.Context) error {
		shared := typedArgs()
		endpoint, err := components.NewEndpoint(ctx, "api", shared.Endpoint)
		if err != nil {
			return err
		}
		shared.Endpoint, shared.ControlPlane, shared.WorkerPools = nil, nil, nil
		for _, name := range []string{"first", "second"} {
			if _, err := components.NewControlPlane(ctx, name, &components.ControlPlaneArgs{Endpoint: endpoint, Cluster: shared}); err != nil {
				return err
			}
		}
		return nil
	}), "given to no other")
}

func TestACallersProvidersAreUsedAndSignSlipwayInToo(t *testing.T) {
	e := &engine{config: map[string]string{}, account: &account{vpc: vpc}}
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		site, err := vsphere.NewProvider(ctx, "site", &vsphere.ProviderArgs{
			VsphereServer: pulumi.String("own.example.test"), User: pulumi.String("builder"), Password: pulumi.String(password),
		})
		if err != nil {
			return err
		}
		cloud, err := aws.NewProvider(ctx, "cloud", &aws.ProviderArgs{
			Region: pulumi.String(region), AssumeRole: aws.ProviderAssumeRoleArgs{RoleArn: pulumi.String("arn:aws:iam::111111111111:role/deploy")},
		})
		if err != nil {
			return err
		}
		cluster, err := components.NewCluster(ctx, "c", &components.ClusterArgs{Spec: spectest.Cluster(t, behindAWS)}, pulumi.Providers(site, cloud))
		if err != nil {
			return err
		}
		// It is given no provider, and so takes the cluster's.
		_, err = components.NewWorkerPool(ctx, "gpu", gpuPool(cluster.ControlPlane))
		return err
	}))
	e.wantNames(t, vsphereType, "site")
	e.wantNames(t, awsType, "cloud")
	for token, want := range map[string]string{vmType: "::site::", balancerType: "::cloud::"} {
		if got := e.some(t, token)[0].Provider; !strings.Contains(got, want) {
			t.Errorf("the %s has the provider %s", token, got)
		}
	}
	wantInputs(t, e.named(t, wire.ProviderType, "gpu-planner"), map[string]string{"vcenter.server": "own.example.test"})
	lifecycle := e.named(t, wire.ProviderType, "c-lifecycle")
	wantInputs(t, lifecycle, map[string]string{
		"vcenter.server": "own.example.test", "vcenter.user": "builder", "vcenter.password": password, "aws.roleArn": "arn:aws:iam::111111111111:role/deploy",
	})
	if _, exposed := occurrences(resource.NewProperty(lifecycle.Inputs), password); exposed > 0 {
		t.Error("the password is in clear")
	}
	wantInputs(t, e.named(t, wire.IdentityType, "c"), map[string]string{`fixed["aws:region"]`: region})
}

// withPools declares the cluster "c", and pools beside it by their logical names.
func withPools(args *components.ClusterArgs, edit func(*components.WorkerPoolArgs), names ...string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		cluster, err := components.NewCluster(ctx, "c", args)
		if err != nil {
			return err
		}
		for _, name := range names {
			pool := gpuPool(cluster.ControlPlane)
			edit(pool)
			if _, err := components.NewWorkerPool(ctx, name, pool); err != nil {
				return err
			}
		}
		return nil
	}
}

func asItIs(*components.WorkerPoolArgs) {}

func TestAnAddedPoolClaimsNoAddonOfAClusterWithItsLogicalName(t *testing.T) {
	args := &components.ClusterArgs{Spec: spectest.Cluster(t, withAddons)}
	first := new(engine)
	must.Succeed(t, first.run(t, withPools(args, asItIs, "c")))
	second := &engine{state: first.asState()}
	must.Succeed(t, second.run(t, withPools(args, asItIs, "c")))
	for _, plan := range second.some(t, wire.MachinePlanType) {
		contents, err := wire.Convert[wire.Contents](inputAt(t, plan, "contents").Mappable())
		must.Succeed(t, err)
		isPools := inputAt(t, plan, "cluster.name").StringValue() == "vision"
		if claims := len(contents.StoredObjects)+len(contents.StoredReleases) > 0; claims == isPools {
			t.Errorf("the plan of %v finds %+v in state", inputAt(t, plan, "cluster.name"), contents)
		}
	}
}

func TestTwoAddedPoolsShareNeitherANameNorAddresses(t *testing.T) {
	must.Fail(t, new(engine).run(t, withPools(typedArgs(), asItIs, "a", "b")), "another added pool", "overlap those of vision")
}

func TestAnAddedPoolInheritsWhatAPreviewDoesNotKnow(t *testing.T) {
	e, args := inAWS(), typedArgs()
	args.KubernetesVersion = unknownText()
	must.Succeed(t, e.preview(t, withPools(args, asItIs, "gpu")))
	wantInputs(t, e.named(t, wire.MachinePlanType, "gpu"), map[string]string{"pending.unknown[0]": "kubernetesVersion"})
}

func TestAnAddedPoolInAnotherVCenterGetsNothingOfTheClustersAccount(t *testing.T) {
	const clusters = "the-clusters-password"
	e, args := new(engine), typedArgs()
	args.VCenter.Password = pulumi.String(clusters)
	must.Succeed(t, e.run(t, withPools(args, func(pool *components.WorkerPoolArgs) {
		pool.Cluster = &components.ClusterArgs{VCenter: components.VCenter{Server: "other.example.test"}}
	}, "gpu")))
	wantInputs(t, e.named(t, wire.ProviderType, "c-planner"), map[string]string{"vcenter.password": clusters})
	wantInputs(t, e.named(t, wire.ProviderType, "gpu-planner"), map[string]string{"vcenter.server": "other.example.test", "vcenter.password": password})
}
