package components

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// resolve returns a cluster's settings, from whichever form the arguments have them in.
func (args *ClusterArgs) resolve(ctx *pulumi.Context, document inputs.Document) (inputs.Settings, Problems) {
	extra, err := override.Find(ctx.Context())
	if err != nil {
		return inputs.Settings{}, Problems{{Message: err.Error()}}
	}
	if problems := checkOwnPools(args.WorkerPools); len(problems) > 0 {
		return inputs.Settings{}, problems
	}
	switch {
	case len(document) == 0:
		return prepare(extra.Apply(args.Spec))
	case !reflect.ValueOf(args.Spec).IsZero():
		return inputs.Settings{Cluster: args.Spec}, Problems{{Field: "ClusterArgs.Spec", Message: "is set, and so are other settings", Remedy: "give them all in Spec, or none"}}
	}
	if args.Kubeconfig != nil {
		// The settings must name a kubeconfig, and this one may come later than they do.
		document = document.Over(inputs.Document{"controlPlane": inputs.Document{"external": inputs.Document{"stack": inArgs}}})
	}
	settings, problems := document.Resolve(ctx)
	if external := settings.Cluster.ControlPlane.External; external != nil && external.Stack == inArgs {
		external.Stack, external.Output = "", ""
	}
	settings.Cluster = extra.Apply(settings.Cluster)
	if extra != nil && len(problems)+len(settings.Unknown) == 0 {
		_, problems = prepare(settings.Cluster)
	}
	return settings, problems
}

// checkOwnPools refuses the arguments that only a pool which is added on its own would read.
func checkOwnPools(pools map[string]WorkerPoolArgs) (problems Problems) {
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		pool := pools[name]
		if pool.Name != "" || pool.Pool != "" || pool.ControlPlane != nil || pool.Kubeconfig != nil || pool.Cluster != nil {
			problems.Add(spec.ChildField("workerPools", name), "has Name, Pool, ControlPlane, Kubeconfig or Cluster, which a cluster's own pool does not take",
				"remove that, or declare the pool with NewWorkerPool")
		}
	}
	return problems
}

// inArgs stands in for the stack of an external control plane whose kubeconfig is ClusterArgs.Kubeconfig.
const inArgs = "ClusterArgs.Kubeconfig"

// prepare keeps the settings as they were given if they have mistakes, so that the other checks can still read them.
func prepare(given Spec) (inputs.Settings, Problems) {
	cluster, err := given.Prepare()
	if problems, refused := errors.AsType[Problems](err); refused {
		return inputs.Settings{Cluster: given}, problems
	}
	return inputs.Settings{Cluster: cluster}, nil
}

// warnOfUnknown says which checks a preview leaves to the update.
func (f *Foundation) warnOfUnknown(ctx *pulumi.Context) error {
	if len(f.pending.Unknown) == 0 {
		return nil
	}
	message := fmt.Sprintf("Not known yet: %s. Their checks wait for the update, and run before the first VM.", strings.Join(f.pending.Unknown, ", "))
	return ctx.Log.Warn(message, &pulumi.LogArgs{Resource: f})
}

// pendingInput is the planner's wire.Pending. It also waits to learn whether an external control plane's kubeconfig is known.
func (f *Foundation) pendingInput(ctx *pulumi.Context) pulumi.Output {
	output, resolve, reject := ctx.NewOutput()
	go func() {
		pending := f.pending
		if f.Spec.IsHosted() {
			kubeconfig, err := inputs.Settle(ctx.Context(), f.kubeconfig)
			if err != nil {
				reject(err)
				return
			}
			if !kubeconfig.Known {
				pending.Unknown = append(slices.Clip(pending.Unknown), spec.KubeconfigField)
			}
		}
		// The update sends none, and one that is held to a saved plan must send what its preview did.
		if len(pending.FromOutputs)+len(pending.Unknown) == 0 {
			resolve(nil)
			return
		}
		fields, err := wire.Convert[map[string]any](pending)
		if err != nil {
			reject(err)
			return
		}
		resolve(fields)
	}()
	return output
}

// orUnknownText keeps a preview from leaving the planner's provider unconfigured for want of one value.
func orUnknownText(ctx *pulumi.Context, text pulumi.StringOutput) pulumi.Output {
	if !ctx.DryRun() {
		return text
	}
	output, resolve, reject := ctx.NewOutput()
	go func() {
		switch settled, err := inputs.Settle(ctx.Context(), text); {
		case err != nil:
			reject(err)
		case settled.Known && settled.Value != spec.Unknown:
			resolve(text)
		default:
			resolve(pulumi.ToSecret(spec.UnknownText))
		}
	}()
	return output
}

// unknown is an output that a preview does not know.
func unknown[T any]() pulumix.Output[T] {
	never := pulumix.MustConvertTyped[any](pulumi.UnsafeUnknownOutput(nil))
	return pulumix.Apply(never, func(any) (zero T) { return zero })
}

// toPlanner encodes a value for the provider, with what is unknown in words.
func toPlanner[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	return bytes.ReplaceAll(text, []byte(spec.Unknown), []byte(spec.UnknownText)), err
}

// fieldsToPlanner is toPlanner for a resource's inputs.
func fieldsToPlanner[T any](value T) (fields map[string]any, err error) {
	text, err := toPlanner(value)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	return fields, err
}

// fromPlanner decodes the plan. Each value that it calls unknown is one again for the resource that gets it.
func fromPlanner(plan, sites map[string]any) (state wire.MachinePlanState, err error) {
	text, err := json.Marshal(map[string]any{"plan": plan, "sites": sites})
	if err == nil {
		err = json.Unmarshal(bytes.ReplaceAll(text, []byte(`"`+spec.UnknownText+`"`), []byte(`"`+spec.Unknown+`"`)), &state)
	}
	return state, err
}
