// Package stacks is Slipway's own Pulumi program: it reads one stack's configuration and composes the
// components. The stack files lie beside it.
package stacks

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/stackfile"
)

// logicalName is in every URN. It is fixed, so that changing the cluster's name is refused, not obeyed.
const logicalName = "cluster"

// Run declares the stack's cluster and exports its outputs.
func Run(ctx *pulumi.Context) error { return Amended(func(*components.Spec) {})(ctx) }

// Amended is Run with a change to the stack's settings that lasts for one update.
func Amended(amend func(*components.Spec)) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		settings, err := load(ctx)
		if err != nil {
			return err
		}
		amend(&settings)
		_, err = declare(ctx, components.ClusterArgs{Spec: settings})
		return err
	}
}

// RunWith is Run for a program that reads the same stack files, and adds a driver, hooks or settings from other resources.
// The settings in args are laid over the stack's, and the stack may leave those out.
func RunWith(ctx *pulumi.Context, args components.ClusterArgs, opts ...pulumi.ResourceOption) (_ *components.Cluster, err error) {
	if len(inputs.Collect(args)) == 0 {
		args.Spec, err = load(ctx)
	} else {
		args.Document, err = loadUnder(ctx, args.Document)
	}
	if err != nil {
		return nil, err
	}
	return declare(ctx, args, opts...)
}

func declare(ctx *pulumi.Context, args components.ClusterArgs, opts ...pulumi.ResourceOption) (*components.Cluster, error) {
	cluster, err := components.NewCluster(ctx, logicalName, &args, opts...)
	if err != nil {
		return nil, err
	}
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	ctx.Export("endpoint", cluster.Endpoint.URL)
	ctx.Export("endpointBackends", cluster.Endpoint.Backends)
	ctx.Export("nodes", cluster.Nodes.Untyped())
	ctx.Export("certificateExpiry", cluster.ControlPlane.CertificateExpiry)
	if cluster.Foundation.Spec.IAM != nil {
		ctx.Export("iamRoles", cluster.Foundation.IAMRoles)
		ctx.Export("serviceAccountIssuer", pulumi.String(cluster.Foundation.ServiceAccountIssuer))
	}
	return cluster, nil
}

// load refuses all that `slipway validate` refuses.
func load(ctx *pulumi.Context) (components.Spec, error) {
	text, problems := read(ctx)
	settings, err := components.LoadSpec([]byte(text))
	mistakes, _ := errors.AsType[components.Problems](err)
	return settings, append(problems, mistakes...).Err()
}

// loadUnder leaves the checks of the settings to the cluster, since only the program completes them.
func loadUnder(ctx *pulumi.Context, own components.Values) (components.Values, error) {
	text, problems := read(ctx)
	var stated components.Values
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(text, "{}")))
	decoder.UseNumber()
	if decoder.Decode(&stated) != nil {
		problems.Add(stackfile.ClusterKey, "is not a mapping", "write the settings as a YAML mapping under the key, without quotes or |")
	}
	return components.Values(inputs.Collect(own).Over(inputs.Collect(stated))), problems.Err()
}

// read returns the stack's settings as JSON, and the mistakes in the stack around them.
func read(ctx *pulumi.Context) (text string, problems components.Problems) {
	// The SDK cannot list the keys. A program that runs inline has no such variable.
	var config map[string]string
	_ = json.Unmarshal([]byte(os.Getenv(pulumi.EnvConfig)), &config)
	problems = stackfile.CheckRun(ctx, slices.Collect(maps.Keys(config)))

	text, _ = ctx.GetConfig(stackfile.ClusterKey)
	if ctx.IsConfigSecret(stackfile.ClusterKey) {
		problems = append(problems, stackfile.CheckEncrypted(stackFile(ctx), text)...)
	}
	return text, problems
}

// stackFile is empty for a program that runs inline, whose caller has to check the file.
func stackFile(ctx *pulumi.Context) string {
	if ctx.RootDirectory() == "" {
		return ""
	}
	path, err := workspace.DetectProjectPathFrom(ctx.RootDirectory())
	if err != nil {
		return ""
	}
	project, err := workspace.LoadProject(path)
	if err != nil {
		return ""
	}
	return workspace.ProjectStackPath(path, project, tokens.QName(ctx.Stack()))
}
