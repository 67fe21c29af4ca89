package components

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// readState is a function of the engine's own.
const readState = "pulumi:pulumi:readStackResourceOutputs"

// statePatience outlasts a read that meets the engine's own write to a file backend.
const statePatience = 15 * time.Second

// storedResource has the outputs that the components read from state. Other resources give the same names other types.
type storedResource struct {
	Outputs struct {
		Name      any `pulumi:"name"`
		Namespace any `pulumi:"namespace"`
		Status    any `pulumi:"status"`
		UUID      any `pulumi:"uuid"`
		ClusterID any `pulumi:"clusterId"`
		Owner     any `pulumi:"owner"`
		Plan      any `pulumi:"plan"`
		Sites     any `pulumi:"sites"`
		Digest    any `pulumi:"digest"`
		ByRepair  any `pulumi:"byRepair"`
		Machines  any `pulumi:"machines"`
	} `pulumi:"outputs"`
}

// stackResources returns those in state, by URN. In no other way does a program learn what the engine is about to delete.
func stackResources(ctx *pulumi.Context) (map[string]storedResource, error) {
	question := struct {
		Stack string `pulumi:"stackName"`
	}{ctx.Organization() + "/" + ctx.Project() + "/" + ctx.Stack()}
	var answer struct {
		Resources map[string]storedResource `pulumi:"outputs"`
	}
	err := wait.For(ctx.Context(), statePatience, func(context.Context) error {
		_, err := ctx.InvokePackageRaw(readState, &question, &answer, "")
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the stack's state: %w", err)
	}
	return answer.Resources, nil
}

// storedMachines returns the cluster's machines that the resources of one type name.
func storedMachines(resources map[string]storedResource, kind, cluster string) (names []machine.Name) {
	for urn, stored := range resources {
		text, _ := stored.Outputs.Name.(string)
		if name, ours := machine.ParseName(cluster, text); ours && wire.CurrentType(resource.URN(urn).Type()) == kind {
			names = append(names, name)
		}
	}
	return names
}

// lastPlan is the planner's input of that name. It is a secret so that no preview prints it.
func (f *Foundation) lastPlan(ctx *pulumi.Context) pulumi.Output {
	output, resolve, reject := ctx.NewOutput()
	go func() {
		if text, err := f.findLastPlan(ctx); err != nil {
			reject(err)
		} else {
			resolve(text)
		}
	}()
	return pulumi.ToSecret(output)
}

// findLastPlan knows the plan by its URN, or else by its machines, since an alias may be about to move it.
func (f *Foundation) findLastPlan(ctx *pulumi.Context) (found string, err error) {
	resources, err := f.storedResources()
	if err != nil {
		return "", err
	}
	settled, err := inputs.Settle(ctx.Context(), f.URN())
	if err != nil || !settled.Known {
		return "", err
	}
	own := resource.URN(fmt.Sprint(settled.Value))
	for _, key := range slices.Sorted(maps.Keys(resources)) {
		urn, outputs := resource.URN(key), resources[key].Outputs
		if wire.CurrentType(urn.Type()) != wire.MachinePlanType {
			continue
		}
		text, err := json.Marshal(map[string]any{"plan": outputs.Plan, "sites": outputs.Sites})
		if err != nil {
			return "", fmt.Errorf("reading the state of %s: %w", urn, err)
		}
		if urn.Name() == own.Name() && strings.HasPrefix(string(urn.QualifiedType()), string(own.QualifiedType())+"$") {
			return string(text), nil
		}
		if plansMachinesOf(text, f.Spec.Name) {
			found = string(text)
		}
	}
	return found, nil
}

func plansMachinesOf(stored []byte, cluster string) bool {
	var state wire.MachinePlanState
	return json.Unmarshal(stored, &state) == nil && state.Plan.IsOf(cluster)
}
