// Package awsinfra declares what a cluster has in AWS: its load balancers with their records, and IAM roles
// for its service accounts. It takes a valid spec with its defaults filled in.
package awsinfra

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// scope is what the resources of one call share.
type scope struct {
	ctx  *pulumi.Context
	name string
	opts []pulumi.ResourceOption
	tags pulumi.StringMap

	// These are for finding orphans.
	clusterID pulumi.StringOutput
	recorded  Recorded
	provider  pulumi.InvokeOption

	declared []pulumi.Resource
}

func newScope(
	ctx *pulumi.Context, name string, clusterID pulumi.StringOutput, recorded Recorded, opts []pulumi.ResourceOption,
) (scope, error) {
	options, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return scope{}, err
	}
	return scope{ctx: ctx, name: name, opts: opts, clusterID: clusterID, recorded: recorded, provider: pulumi.Provider(options.Provider)}, nil
}

// options adds to the caller's without writing into its slice.
func (s *scope) options(more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	return slices.Concat(s.opts, more)
}

func (s *scope) keep(resources ...pulumi.Resource) { s.declared = append(s.declared, resources...) }

func after(resources ...pulumi.Resource) pulumi.ResourceOption { return pulumi.DependsOn(resources) }

const clusterIDTag = "slipway:cluster-id"

// tagsOf adds the tags by which a resource that never reached the state can be found.
func tagsOf(user map[string]string, cluster string, clusterID pulumi.StringOutput) pulumi.StringMap {
	tags := pulumi.StringMap{}
	for key, value := range user {
		tags[key] = pulumi.String(value)
	}
	tags["slipway:cluster"] = pulumi.String(cluster)
	tags[clusterIDTag] = clusterID
	return tags
}

// derive is ApplyT with its types checked by the compiler.
func derive(from pulumi.StringOutput, f func(string) string) pulumi.StringOutput {
	return from.ApplyT(f).(pulumi.StringOutput)
}

func deriveErr(from pulumi.StringOutput, f func(string) (string, error)) pulumi.StringOutput {
	return from.ApplyT(f).(pulumi.StringOutput)
}

// optional leaves an empty input out, which the plugin tells from one that is stated as empty.
func optional(value string) pulumi.StringPtrInput {
	if value == "" {
		return nil
	}
	return pulumi.String(value)
}
