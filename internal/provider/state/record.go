package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Record is what the updates so far have left in a stack's state, whether or not the last one finished, and whatever its program exports.
type Record struct {
	Identity wire.IdentityState
	// Config has no Cluster until a plan has been accepted.
	Config wire.Config
	// URL is the API's, for people.
	URL string
	// Planned has, by pool, the machines that the last update set out to have.
	Planned map[string][]planner.Entry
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

// Read takes an export that shows its secrets, of a stack with one cluster.
func Read(exported []byte) (Record, error) {
	var state apitype.DeploymentV3
	if err := json.Unmarshal(exported, &state); err != nil {
		return Record{}, fmt.Errorf("reading the stack's state: %w", err)
	}
	r := Record{Nodes: map[string]wire.NodeState{}, Written: state.Manifest.Time, Pending: len(state.PendingOperations) > 0}
	for _, resource := range state.Resources {
		if wire.CurrentType(resource.Type) == wire.IdentityType && r.Identity.Name != "" {
			return Record{}, errors.New("the stack holds several clusters, and this is for a stack with one")
		}
		if err := r.add(resource); err != nil {
			return Record{}, fmt.Errorf("reading %s in the stack's state: %w", resource.URN.Name(), err)
		}
	}
	if r.Identity.Name == "" {
		return Record{}, errors.New("the stack holds no cluster; run an update first")
	}
	return r, nil
}

func (r *Record) add(resource apitype.ResourceV3) (err error) {
	switch wire.CurrentType(resource.Type) {
	case wire.IdentityType:
		r.Identity, err = revealed[wire.IdentityState](resource.Outputs)
	case wire.ProviderType:
		if r.Config.Cluster == nil && resource.Inputs["vcenter"] != nil {
			r.Config, err = revealed[wire.Config](resource.Inputs)
		}
	case wire.MachinePlanType:
		var planned wire.MachinePlanState
		planned, err = revealed[wire.MachinePlanState](resource.Outputs)
		r.Planned = planned.Plan.Pools
	case wire.APIEndpointType:
		var apiEndpoint wire.APIEndpointState
		apiEndpoint, err = revealed[wire.APIEndpointState](resource.Outputs)
		r.URL = apiEndpoint.URL
	case wire.NodeType:
		var node wire.NodeState
		node, err = revealed[wire.NodeState](resource.Outputs)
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
