package components

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// builtInDrivers has the types that declare resources.
var builtInDrivers = map[EndpointType]func(*Foundation) EndpointDriver{
	EndpointHAProxy: func(f *Foundation) EndpointDriver { return haproxyDriver{f} },
	EndpointAWS:     func(f *Foundation) EndpointDriver { return &awsDriver{recorded: &f.awsRecorded} },
	EndpointF5:      func(f *Foundation) EndpointDriver { return f5Driver{f.lifecycle} },
}

// bareDriver has nothing to declare: the address is held by the control plane's own nodes, or by somebody else.
type bareDriver struct{}

func (bareDriver) Provision(*pulumi.Context, string, *DriverArgs, ...pulumi.ResourceOption) (*Frontend, error) {
	return &Frontend{}, nil
}

// withDriver lets the program's own driver check the settings and add to them. It is given the mistakes that were found in
// them so far, and returns only its own.
func withDriver(own EndpointDriver, settings inputs.Settings, found Problems) (_ Spec, problems Problems) {
	cluster := settings.Cluster
	switch needed := cluster.Endpoint.Traits().NeedsDriver; {
	case needed && own == nil:
		problems.Add("endpoint.type", "is custom, but the program has no driver for it",
			"set ClusterArgs.Driver in a program of your own, or choose another type")
		return cluster, problems
	case !needed && own != nil:
		problems.Add("endpoint.type", "is not custom, so ClusterArgs.Driver would not be used", "set it to custom")
		return cluster, problems
	}
	if validator, ok := own.(Validator); ok {
		problems = newProblems(validator.Validate(spec.WithDefaults(cluster)), found, settings.Unknown)
	}
	configurer, ok := own.(NodeConfigurer)
	if !ok || len(found)+len(problems) > 0 {
		return cluster, problems
	}
	const field = "NodeConfig"
	config, err := configurer.ConfigureNodes(cluster)
	if several, ok := errors.AsType[Problems](err); ok {
		return cluster, several
	}
	if err != nil {
		problems.AddError(field, err)
		return cluster, problems
	}
	return spec.AddToControlPlane(cluster, field, spec.Extras{
		Files: config.Files, PreKubeadmCommands: config.PreKubeadmCommands, PostKubeadmCommands: config.PostKubeadmCommands,
	})
}

// newProblems leaves out those about a field that has no usable value.
func newProblems(problems, found Problems, unknown []string) Problems {
	unusable := slices.Clone(unknown)
	for _, problem := range found {
		unusable = append(unusable, problem.Field)
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool {
		return p.Field != "" && slices.ContainsFunc(unusable, func(field string) bool { return field != "" && spec.Overlaps(field, p.Field) })
	})
}

// startDriver chooses the built-in driver unless the program has its own, and lets it inspect what it will use.
func (f *Foundation) startDriver(ctx *pulumi.Context, name string, access AWS) error {
	if builtIn, ok := builtInDrivers[f.Spec.Endpoint.Type]; ok {
		f.driver = builtIn(f)
	}
	if f.driver == nil {
		f.driver = bareDriver{}
	}
	f.driverArgs = DriverArgs{
		Spec: f.Spec, ClusterID: f.clusterIdentity.ClusterID, Protect: protection(f.Spec), VSphereProvider: f.vsphere,
		Backends:    derive[pulumi.StringArrayOutput](f.machinePlan, backendsOf),
		awsProvider: sync.OnceValues(func() (pulumi.ProviderResource, error) { return f.awsForDriver(ctx, name, access) }),
	}
	if inspector, ok := f.driver.(Inspector); ok {
		return inspector.Inspect(ctx, new(f.driverArgs))
	}
	return nil
}

func backendsOf(machinePlan wire.MachinePlanState) []string {
	backends := []string{}
	for _, address := range machinePlan.Plan.ControlPlaneBlock {
		backends = append(backends, address.String())
	}
	return backends
}

func (f *Foundation) awsForDriver(ctx *pulumi.Context, name string, access AWS) (pulumi.ProviderResource, error) {
	if f.aws != nil {
		return f.aws, nil
	}
	if access.Region == "" {
		return nil, Problem{Field: "aws:region", Message: "is not set", Remedy: "run `pulumi config set aws:region`, or set AWS_REGION"}
	}
	if err := f.connectAWS(ctx, name, access); err != nil {
		return nil, fmt.Errorf("declaring the AWS provider: %w", err)
	}
	return f.aws, nil
}
