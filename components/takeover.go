package components

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/provider/wire"
)

// readOverride learns whether this update is a recovery, or keeps healthy machines. joined is set for an added pool.
func (f *Foundation) readOverride(ctx *pulumi.Context, joined *ControlPlane) error {
	given, err := override.Find(ctx.Context())
	if err != nil {
		return err
	}
	own := given.For(f.Spec.Name)
	f.keepHealthy, f.takeover = own.KeepHealthy || own.Takeover != nil || own.LastApplied != nil, own.Takeover
	f.scope = scopeOf(own, f.Spec.Name)
	if joined != nil {
		f.keepHealthy = f.keepHealthy || joined.Foundation.keepHealthy
	}
	// The keys are the cluster's. A pool that was added on its own has others, and goes by those in state.
	if joined != nil && joined.Foundation.takeover != nil || f.takeover != nil && f.Spec.IsHosted() && own.Cluster == "" {
		f.takeover = &override.Takeover{}
	}
	return nil
}

// keepsHealthy is true also for a plain update that finishes a recovery, of which only the planner knows.
func (f *Foundation) keepsHealthy(state wire.MachinePlanState) bool {
	return f.keepHealthy || state.Plan.Recovering
}

// addRecoveryInputs adds to the plan's inputs what the override asks of it.
func (f *Foundation) addRecoveryInputs(properties pulumi.Map) (err error) {
	if f.keepHealthy {
		properties["keepHealthy"] = pulumi.Bool(true)
	}
	if f.isPartial() {
		properties["scope"], err = propertiesOf(f.scope)
		if err != nil {
			return err
		}
	}
	if f.takeover != nil {
		properties["recovery"], err = propertiesOf(wire.Recovery{Generation: f.takeover.Generation, PodNetwork: f.takeover.PodNetwork})
	}
	return err
}

// storedOwner returns what state holds of the cluster's identity. It is zero if there is none.
func (f *Foundation) storedOwner() (stored wire.OwnerQuestion, err error) {
	resources, err := f.storedResources()
	for urn, r := range resources {
		if wire.CurrentType(resource.URN(urn).Type()) == wire.IdentityType && r.Outputs.Name == f.Spec.Name {
			stored.Name = f.Spec.Name
			stored.ClusterID, _ = r.Outputs.ClusterID.(string)
			stored.Owner, _ = r.Outputs.Owner.(string)
		}
	}
	return stored, err
}

// isRecovered tells whether the cluster may have resources that another state made.
func (f *Foundation) isRecovered() (bool, error) {
	stored, err := f.storedOwner()
	return f.takeover != nil || stored.Owner != "", err
}

// afterOwnerCheck holds the identity, and so all else, back until the provider has seen that this state is not fenced. The
// program asks, because the engine calls no provider for what a --target leaves out.
func (f *Foundation) afterOwnerCheck(ctx *pulumi.Context, planner pulumi.ProviderResource) pulumi.ResourceOption {
	return afterCheck(ctx, func() error {
		stored, err := f.storedOwner()
		if err != nil || stored.ClusterID == "" || f.takeover != nil {
			return err
		}
		return ctx.Invoke(wire.OwnerFunction, &stored, &struct{}{}, pulumi.Provider(planner))
	})
}

const vmType = "vsphere:index/virtualMachine:VirtualMachine"

// storedVMs is the planner's input of that name. It is a secret so that no preview prints it.
func (f *Foundation) storedVMs(ctx *pulumi.Context) pulumi.Output {
	output, resolve, reject := ctx.NewOutput()
	go func() {
		if text, err := f.findStoredVMs(); err != nil {
			reject(err)
		} else {
			resolve(text)
		}
	}()
	return pulumi.ToSecret(output)
}

func (f *Foundation) findStoredVMs() (string, error) {
	resources, err := f.storedResources()
	if err != nil {
		return "", err
	}
	known := []string{}
	for _, urn := range slices.Sorted(maps.Keys(resources)) {
		outputs := resources[urn].Outputs
		if resource.URN(urn).Type() == vmType {
			known = append(known, fmt.Sprint(outputs.Name), fmt.Sprint(outputs.UUID))
		}
	}
	text, err := json.Marshal(known)
	return string(text), err
}

// declareSurplus declares the machines that the plan keeps although the settings have no slot for them. So the first ordinary
// update removes them, as it does those of a pool that has shrunk.
func (f *Foundation) declareSurplus(ctx *pulumi.Context, name string) pulumi.ResourceOption {
	return after(pulumix.ApplyErr(f.machinePlan, func(state wire.MachinePlanState) (declared []pulumi.Resource, err error) {
		for _, machine := range state.Plan.Surplus {
			kept := &machineResource{}
			inputs := pulumi.Map{"name": pulumi.String(machine), "surplus": pulumi.Bool(true)}
			if err := ctx.RegisterResource(wire.MachineType, name+"."+machine, inputs, kept, pulumi.Parent(f), pulumi.Provider(f.lifecycle)); err != nil {
				return nil, err
			}
			declared = append(declared, kept)
		}
		return declared, nil
	}))
}
