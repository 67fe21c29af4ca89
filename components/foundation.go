package components

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/awsinfra"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// FoundationArgs describe a whole cluster.
type FoundationArgs = ClusterArgs

// Foundation holds a cluster's identity and plans its machines. It takes the whole Spec, so that every
// mistake, in any pool, is found before the first change.
type Foundation struct {
	pulumi.ResourceState

	// Spec has its defaults filled in. In a preview, a text that is not known yet holds Pulumi's mark for an unknown value.
	Spec Spec
	// Anchor is the cluster's identity. Declare what you put into the cluster pulumi.DeletedWith it, and
	// `pulumi destroy` works when the cluster is dead.
	Anchor pulumi.Resource
	// ServiceAccountIssuer is the URL in service account tokens. It is empty for an external control plane.
	ServiceAccountIssuer string
	// IAMRoles has the ARN of each role of Spec.IAM.
	IAMRoles pulumi.StringMapOutput

	// pending names the settings that come from other resources.
	pending wire.Pending
	// These are the settings and the way to vCenter as the program gave them, which an added pool inherits.
	document     inputs.Document
	givenVCenter VCenter
	givenVSphere pulumi.ProviderResource
	// added are the pools that this program has added on their own.
	addedMu sync.Mutex
	added   []Spec

	// These come from an override. afterSurplus waits for the machines that it keeps beyond the settings.
	takeover     *override.Takeover
	keepHealthy  bool
	scope        planner.Scope
	afterSurplus pulumi.ResourceOption

	// poolSlots has those of each worker pool. joinsUnfinished is set for an added pool whose cluster is not wholly declared yet,
	// so that waiting for any of its resources would never end.
	poolSlots       map[string][]int
	joinsUnfinished bool
	// scaled names the pools that an override resizes.
	scaled []string

	driver     EndpointDriver
	driverArgs DriverArgs
	hooks      Hooks
	firstBoot  map[string]FirstBoot
	// kubeconfig is an external control plane's.
	kubeconfig pulumi.StringOutput
	cloud      cloudAccess
	// ready is what must be there before anything is made in vCenter or AWS.
	ready []pulumi.Resource

	composition     *composition
	clones          cloneTurns
	clusterIdentity *identityResource
	applied         *appliedResource
	machinePlan     pulumix.Output[wire.MachinePlanState]
	// storedResources reads the stack's state, and runID asks the lifecycle provider. Each does so once.
	storedResources func() (map[string]storedResource, error)
	runID           func() (string, error)
	// lifecycle is the provider of the machines and nodes, and vsphere that of the VMs.
	lifecycle *providerResource
	vsphere   pulumi.ProviderResource

	// These are set only if the cluster uses AWS.
	aws         pulumi.ProviderResource
	awsRecorded awsinfra.Recorded
	iam         []pulumi.Resource
}

// NewFoundation checks a cluster's settings and declares its identity and the plan of its machines.
func NewFoundation(ctx *pulumi.Context, name string, args *FoundationArgs, opts ...pulumi.ResourceOption) (*Foundation, error) {
	if args == nil {
		return nil, errors.New("a Foundation needs FoundationArgs")
	}
	return newFoundation(ctx, name, args, nil, opts...)
}

// newFoundation takes the control plane of the same program that an added pool joins, if there is one.
func newFoundation(
	ctx *pulumi.Context, name string, args *ClusterArgs, joined *ControlPlane, opts ...pulumi.ResourceOption,
) (*Foundation, error) {
	document := inputs.Collect(args)
	settings, problems := args.resolve(ctx, document)
	cluster := settings.Cluster
	vsphereAccount, awsAccount, err := accountsIn(ctx, opts)
	if err != nil {
		return nil, err
	}
	vcenter, vcenterProblems := args.VCenter.complete(vsphereAccount, cluster)
	access, awsProblems := args.AWS.complete(awsAccount, cluster)
	cluster, driverProblems := withDriver(args.Driver, settings, problems)
	pending := wire.Pending{FromOutputs: settings.FromOutputs, Unknown: settings.Unknown}
	opts = append(slices.Clip(opts), document.After())
	if joined != nil && len(problems) == 0 {
		problems = joined.Foundation.admit(cluster)
		// A preview sees the control plane as it is before its upgrade.
		pending.FromOutputs = append(pending.FromOutputs, "kubernetesVersion")
		opts = append(opts, pulumi.DependsOn(joined.ready()))
	}
	problems = slices.Concat(problems, vcenterProblems, awsProblems, driverProblems,
		checkKubeconfigSource(cluster.ControlPlane.External, args.Kubeconfig))
	if err := problems.Err(); err != nil {
		return nil, err
	}

	f := &Foundation{Spec: cluster, pending: pending, driver: args.Driver, hooks: args.Hooks}
	f.document, f.givenVCenter, f.givenVSphere = document, args.VCenter, vsphereAccount.provider
	if err := f.readOverride(ctx, joined); err != nil {
		return nil, err
	}
	f.joinsUnfinished = joined != nil && !joined.Foundation.composition.isComplete()
	f.clones = make(cloneTurns, cluster.Bootstrap.ConcurrentClones)
	f.storedResources = sync.OnceValues(func() (map[string]storedResource, error) { return stackResources(ctx) })
	if err := f.checkLastApplied(ctx); err != nil {
		return nil, err
	}
	f.runID = sync.OnceValues(func() (string, error) { return askRunID(ctx, f.lifecycle) })
	f.IAMRoles = pulumi.StringMap{}.ToStringMapOutput()
	if cluster.IAM != nil {
		f.ServiceAccountIssuer = awsinfra.Issuer(cluster.IAM.Bucket, access.Region)
	} else if !cluster.IsHosted() {
		f.ServiceAccountIssuer = cluster.ServiceAccounts.Issuers()[0]
	}
	f.firstBoot, err = f.hooks.firstBoot(cluster)
	if err != nil {
		return nil, err
	}
	disclosed, err := f.disclose()
	if err != nil {
		return nil, err
	}
	if err := ctx.RegisterComponentResourceV2(wire.FoundationType, name, disclosed, f, opts...); err != nil {
		return nil, err
	}
	for _, warning := range cluster.Warnings() {
		if err := ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: f}); err != nil {
			return nil, err
		}
	}
	if err := f.warnOfUnknown(ctx); err != nil {
		return nil, err
	}
	if cluster.IsHosted() {
		f.kubeconfig, err = f.externalKubeconfig(ctx, name, args.Kubeconfig)
		if err != nil {
			return nil, err
		}
	}
	if err := f.prepareCloud(ctx, name, vcenter); err != nil {
		return nil, err
	}
	if err := f.declare(ctx, name, vcenter, access); err != nil {
		return nil, err
	}
	if err := f.connectManagement(ctx, name); err != nil {
		return nil, err
	}
	return f, ctx.RegisterResourceOutputs(f, f.inPlaceOutcome(ctx))
}

func (f *Foundation) declare(ctx *pulumi.Context, name string, vcenter VCenter, access AWS) error {
	cluster, err := f.forProvider()
	if err != nil {
		return err
	}
	// config is a wire.Config.
	config := pulumi.Map{"vcenter": vcenter.forSlipway()}
	if f.Spec.IsHosted() {
		drain, err := propertiesOf(f.Spec.Drain)
		if err != nil {
			return err
		}
		config["external"] = pulumi.Map{"kubeconfig": orUnknownText(ctx, f.kubeconfig), "drain": drain}
	}
	machinePlan, err := f.declarePlan(ctx, name, maps.Clone(config), cluster, access.Region)
	if err != nil {
		return err
	}

	// These reach the provider with the APIEndpoint. So setting them for one update leaves no diff for the next.
	cluster = maps.Clone(cluster)
	delete(cluster, spec.ReplaceField)
	delete(cluster, spec.VolumeLossField)
	config["cluster"], config["identity"] = cluster, f.clusterIdentity.Identity
	f.addSlots(config)
	if ctx.DryRun() && (len(f.pending.Unknown) > 0 || f.Spec.IsHosted()) {
		// Without a plan the provider must stay unconfigured, or it would try an address or a kubeconfig that is none.
		config["identity"] = pulumix.Apply2(f.clusterIdentity.Identity, f.machinePlan, func(identity string, _ wire.MachinePlanState) string {
			return identity
		})
	}
	if access.Credentials != (AWSCredentials{}) {
		credentials, err := propertiesOf(access.Credentials)
		if err != nil {
			return err
		}
		config["aws"] = pulumi.ToSecret(credentials)
	}
	// Settings that the planner refuses must not reach the state from which a later destroy works.
	parent, accepted := pulumi.Parent(f), pulumi.DependsOn([]pulumi.Resource{machinePlan})
	f.vsphere, err = vcenter.provider(ctx, name, parent, accepted)
	if err != nil {
		return err
	}
	if vcenter.needsOwnTrust() {
		config[wire.PluginVerifiesKey] = pulumi.Bool(true)
	}
	f.lifecycle = &providerResource{}
	err = ctx.RegisterResource(wire.ProviderType, name+"-lifecycle", config, f.lifecycle, parent, accepted, hiddenOutputs("cluster", "vcenter"),
		// What this provider records of the plugin's settings must be in state by then.
		pulumi.DependsOn([]pulumi.Resource{f.vsphere}),
		// The planner's diff shows the same.
		pulumi.HideDiffs([]string{"cluster", wire.SlotsKey}))
	if err != nil {
		return err
	}
	f.afterSurplus = f.declareSurplus(ctx, name)
	if f.Spec.UsesAWS() {
		if err := f.connectAWS(ctx, name, access); err != nil {
			return err
		}
	}
	if err := f.startDriver(ctx, name, access); err != nil {
		return err
	}
	f.ready, err = f.hooks.BeforeProvision.run(ctx, Stage{Foundation: f}, machinePlan)
	if err != nil {
		return err
	}
	if err := f.declareApplied(ctx, name); err != nil || f.Spec.IAM == nil {
		return err
	}
	return f.declareIAM(ctx, name, access.Region)
}

// declarePlan declares the cluster's identity and its plan, and their provider.
func (f *Foundation) declarePlan(ctx *pulumi.Context, name string, config, cluster pulumi.Map, region string) (*machinePlanResource, error) {
	parent, planner := pulumi.Parent(f), &providerResource{}
	if err := ctx.RegisterResource(wire.ProviderType, name+"-planner", config, planner, parent, hiddenOutputs("vcenter")); err != nil {
		return nil, err
	}
	fixed, err := fieldsToPlanner(f.identityInputs(region))
	if err != nil {
		return nil, err
	}
	request := pulumi.ToMap(fixed)
	if f.takeover != nil {
		request["takeover"] = pulumi.ToSecret(pulumi.Map{"identity": pulumi.String(f.takeover.Identity)})
	}
	f.clusterIdentity = &identityResource{}
	f.Anchor = f.clusterIdentity
	err = register(ctx, wire.IdentityType, name, request, f.clusterIdentity, parent, pulumi.Provider(planner), protection(f.Spec),
		afterRevisionCheck(ctx, planner), f.afterOwnerCheck(ctx, planner))
	if err != nil {
		return nil, err
	}

	if err := f.settleSlots(ctx, planner); err != nil {
		return nil, err
	}

	amended := pulumi.StringMap{}
	for pool, data := range f.firstBoot {
		amended[pool] = pulumi.String(data.Digest())
	}
	charts, err := f.chartsForPlanner()
	if err != nil {
		return nil, err
	}
	f.composition = f.compose(ctx, name)
	machinePlan := &machinePlanResource{}
	properties := pulumi.Map{
		"cluster": cluster, "identity": f.clusterIdentity.Identity, "firstBoot": amended, "charts": charts,
		"contents": f.composition.contents, wire.LastPlanKey: f.lastPlan(ctx), wire.StoredVMsKey: f.storedVMs(ctx),
	}
	f.addSlots(properties)
	if len(f.scaled) > 0 {
		properties["scaled"] = pulumi.ToStringArray(f.scaled)
	}
	if err := f.addRecoveryInputs(properties); err != nil {
		return nil, err
	}
	if ctx.DryRun() && (len(f.pending.FromOutputs) > 0 || f.Spec.IsHosted()) {
		properties["pending"] = f.pendingInput(ctx)
	}
	err = register(ctx, wire.MachinePlanType, name, properties, machinePlan, parent, pulumi.Provider(planner))
	if err != nil {
		return nil, err
	}
	f.machinePlan = pulumix.Apply2Err(machinePlan.Plan, machinePlan.Sites, fromPlanner)
	return machinePlan, nil
}

// protection leaves a protect option from further up alone.
func protection(cluster Spec) pulumi.ResourceOption {
	if cluster.DeletionProtection {
		return pulumi.Protect(true)
	}
	return pulumi.Composite()
}
