package state

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Record is what the updates so far have left of one cluster in a stack's state, whether or not the last one finished.
type Record struct {
	Identity wire.IdentityState
	// Config has no Cluster until a plan has been accepted.
	Config wire.Config
	// URL is the API's, for people.
	URL string
	// Planned has, by pool, the machines that the last update set out to have.
	Planned map[string][]planner.Entry
	// Surplus names those that it kept although the settings have no slot for them.
	Surplus []string
	// Held is what it left to a later update.
	Held []forecast.Held
	// Generation is that plan's.
	Generation int
	// Plan is the whole of it.
	Plan planner.Plan
	// Applied is nil until an update has recorded its settings, and Update says how far that has come.
	Applied *wire.AppliedState
	Update  wire.UpdateProgress
	// plannedByRepair is for Update.
	plannedByRepair bool
	// Nodes are those that an update has seen to serve.
	Nodes map[string]wire.NodeState
	// Written is when the state was, and Pending says that a step had begun and not ended then.
	Written time.Time
	Pending bool
}

// Settings are those of the last update, and empty before that.
func (r Record) Settings() spec.Cluster {
	if r.Config.Cluster == nil {
		return spec.Cluster{}
	}
	return *r.Config.Cluster
}

// Name is the name of the cluster, or of the pool that was added on its own.
func (r Record) Name() string { return r.Identity.Name }

// Machines lists, sorted, those that the last update planned or that an update has seen to serve.
func (r Record) Machines() []string {
	names := slices.Collect(maps.Keys(r.Nodes))
	for _, entries := range r.Planned {
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Read returns a record for each cluster and added pool of an export, sorted by name. Secrets that the export does not
// show are empty.
func Read(exported []byte) (Records, error) {
	var state apitype.DeploymentV3
	if len(exported) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(exported, &state); err != nil {
		return nil, fmt.Errorf("reading the stack's state: %w", err)
	}
	// A cluster's providers have the same parent as its identity, and its other resources use those providers.
	byParent, parents := map[resource.URN]*Record{}, map[resource.URN]resource.URN{}
	for _, stored := range state.Resources {
		parents[stored.URN] = stored.Parent
		if wire.CurrentType(stored.Type) == wire.IdentityType {
			byParent[stored.Parent] = &Record{Nodes: map[string]wire.NodeState{}, Written: state.Manifest.Time, Pending: len(state.PendingOperations) > 0}
		}
	}
	for _, stored := range state.Resources {
		parent := stored.Parent
		if provider, err := providers.ParseReference(stored.Provider); err == nil {
			parent = parents[provider.URN()]
		}
		if record := byParent[parent]; record != nil {
			if err := record.add(stored); err != nil {
				return nil, fmt.Errorf("reading %s in the stack's state: %w", stored.URN, err)
			}
		}
	}
	var records Records
	for _, record := range byParent {
		record.Update = record.Update.WithPlan(wire.Plan{Plan: record.Plan, ByRepair: record.plannedByRepair})
		records = append(records, *record)
	}
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Name(), b.Name()) })
	return records, nil
}

// Records are those of one stack.
type Records []Record

// Choose returns the record with a name, or all of them for an empty name. It fails if that leaves none.
func (all Records) Choose(name string) (Records, error) {
	if len(all) == 0 {
		return nil, ErrNoCluster
	}
	if name == "" {
		return all, nil
	}
	var names []string
	for _, record := range all {
		if record.Name() == name {
			return Records{record}, nil
		}
		names = append(names, record.Name())
	}
	return nil, chooseFrom(names)
}

func (r *Record) add(stored apitype.ResourceV3) (err error) {
	switch wire.CurrentType(stored.Type) {
	case wire.IdentityType:
		r.Identity, err = revealed[wire.IdentityState](stored.Outputs)
	case wire.ProviderType:
		if r.Config.Cluster == nil && stored.Inputs["vcenter"] != nil {
			r.Config, err = revealed[wire.Config](stored.Inputs)
			if r.Config.Cluster != nil {
				r.Config.Cluster = new(r.Config.Cluster.WithSlots(r.Config.Slots))
			}
		}
	case wire.MachinePlanType:
		var planned wire.MachinePlanState
		planned, err = revealed[wire.MachinePlanState](stored.Outputs)
		r.Planned, r.Surplus, r.Generation = planned.Plan.Pools, planned.Plan.Surplus, planned.Plan.Generation
		r.Plan, r.plannedByRepair = planned.Plan.Plan, planned.Plan.ByRepair
		r.Held = planned.Plan.Held
	case wire.AppliedType:
		var applied wire.AppliedState
		applied, err = revealed[wire.AppliedState](stored.Outputs)
		r.Applied = &applied
		r.Update.Digest, r.Update.ByRepair, r.Update.Planned = applied.Digest, applied.ByRepair, applied.Machines
	case wire.UpdateEndType:
		r.Update.Ended, _ = reveal(stored.Outputs["digest"]).(string)
	case wire.MachineType:
		name, _ := reveal(stored.Outputs["name"]).(string)
		if stored.Delete {
			r.Update.HasReplaced = true
		} else if name != "" {
			r.Update.Stored = append(r.Update.Stored, name)
		}
	case wire.APIEndpointType:
		var apiEndpoint wire.APIEndpointState
		apiEndpoint, err = revealed[wire.APIEndpointState](stored.Outputs)
		r.URL = apiEndpoint.URL
	case wire.NodeType:
		var node wire.NodeState
		node, err = revealed[wire.NodeState](stored.Outputs)
		r.Nodes[node.Name] = node
	}
	return err
}

func revealed[T any](properties map[string]any) (T, error) {
	return wire.Convert[T](reveal(properties))
}

// reveal puts each secret's value in its place. One that the export does not show is null.
func reveal(value any) any {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			value[i] = reveal(element)
		}
	case map[string]any:
		if value[sig.Key] == sig.Secret {
			var plain any
			text, _ := value["plaintext"].(string)
			_ = json.Unmarshal([]byte(text), &plain)
			return reveal(plain)
		}
		for key, field := range value {
			value[key] = reveal(field)
		}
	}
	return value
}
