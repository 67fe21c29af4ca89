package components

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"

	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	releases "github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

// chartsForPlanner lets it judge the releases before anything changes.
func (f *Foundation) chartsForPlanner() (pulumi.Input, error) {
	charts := wire.Charts{CNI: f.Spec.CNI, Addons: map[string]Chart{}}
	for name, addon := range f.Spec.Addons {
		if addon.Chart != nil {
			charts.Addons[name] = *addon.Chart
		}
	}
	text, err := toPlanner(charts)
	if err != nil {
		return nil, fmt.Errorf("the values of a chart in cni or addons have no JSON: %w", err)
	}
	return pulumi.ToSecret(string(text)), nil
}

// taggedReference names its version itself, and Helm refuses another beside it.
var taggedReference = regexp.MustCompile(`^oci://.*/[^/]*[:@][^/]*$`)

// releaseArgs takes the field by which the planner knows the chart.
func (c *ControlPlane) releaseArgs(field, release string, chart Chart) *helm.ReleaseArgs {
	args := &helm.ReleaseArgs{
		Name:            pulumi.String(release),
		Namespace:       pulumi.String(chart.Namespace),
		CreateNamespace: pulumi.Bool(true),
		Values:          c.Foundation.helmValues(pulumi.ToMap(chart.Values)),
		// For every release this would be right too, but a change to each that exists.
		ResetValues: derive[pulumi.BoolOutput](c.Foundation.machinePlan, func(state wire.MachinePlanState) bool {
			return slices.Contains(state.Plan.Reset, field)
		}),
	}
	args.Version = c.Foundation.chartVersion(field, chart)
	args.Chart, args.RepositoryOpts = chartSource(chart)
	return args
}

// chartVersion is the stated one, unless that is a range or none and a recovery holds the release at the one that it has.
func (f *Foundation) chartVersion(field string, chart Chart) pulumi.StringPtrInput {
	if releases.IsExact(chart.Version) || taggedReference.MatchString(chart.Name) {
		return pulumi.String(chart.Version)
	}
	return derive[pulumi.StringPtrOutput](f.machinePlan, func(state wire.MachinePlanState) *string {
		if f.keepsHealthy(state) {
			return unlessEmpty(cmp.Or(state.Plan.Versions[wire.VersionKey(field, chart.Version)], chart.Version))
		}
		return unlessEmpty(chart.Version)
	})
}

// keepChosenVersion is for a chart that states none. The plugin records the version that it has chosen, and would choose again in
// each update, so that a repair could upgrade the chart. A takeover goes by the cluster, since its state may be stale.
func (f *Foundation) keepChosenVersion(chart Chart) pulumi.ResourceOption {
	if chart.Version != "" || taggedReference.MatchString(chart.Name) || f.takeover != nil {
		return pulumi.Composite()
	}
	return pulumi.IgnoreChanges([]string{"version"})
}

// chartSource gives the plugin an account apart from its URL, which Helm quotes in its errors.
func chartSource(chart Chart) (name pulumi.StringInput, repository helm.RepositoryOptsPtrInput) {
	address := &chart.Repository
	if chart.Repository == "" {
		address = &chart.Name
	}
	var options helm.RepositoryOpts
	if parsed, err := url.Parse(*address); err == nil && parsed.User != nil {
		// Helm sends no account that lacks a password, unless it is in the URL.
		if password, _ := parsed.User.Password(); password != "" && parsed.User.Username() != "" {
			options.Username, options.Password = new(parsed.User.Username()), &password
			parsed.User = nil
			*address = parsed.String()
		}
	}
	options.Repo = unlessEmpty(chart.Repository)
	if options != (helm.RepositoryOpts{}) {
		repository = pulumi.ToSecret(&options).(helm.RepositoryOptsPtrOutput)
	}
	return pulumi.ToSecret(chart.Name).(pulumi.StringOutput), repository
}

// helmValues are secret wherever they come from, since only the chart knows which of them is a password.
func (*Foundation) helmValues(values pulumi.MapInput) pulumi.MapInput {
	return pulumi.ToSecret(values).(pulumi.MapOutput)
}

func (c *ControlPlane) install(
	ctx *pulumi.Context, name string, args *helm.ReleaseArgs, opts ...pulumi.ResourceOption,
) (*helm.Release, error) {
	return helm.NewRelease(ctx, name, args, append(opts, pulumi.Provider(c.Provider), pulumi.DeletedWith(c.Foundation.clusterIdentity))...)
}
