package operations

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The parts of a Plan.
type (
	Forecast      = forecast.Forecast
	Change        = forecast.Change
	Action        = forecast.Action
	InPlaceChange = forecast.InPlaceChange
	Serving       = forecast.Serving
	Usage         = forecast.Usage
	Pool          = forecast.Pool
	Volume        = forecast.Volume
)

// The actions.
const (
	Add     = forecast.Add
	Replace = forecast.Replace
	Remove  = forecast.Remove
	Resume  = forecast.Resume
)

// Plan is what an update would do.
type Plan struct {
	Stack string `json:"stack"`
	// Forecast is that of the stack's cluster. With several, it has only the changes, what is held back and the lost volumes of them all.
	Forecast
	// Clusters is set only if the stack has several. A pool that is added on its own counts as one.
	Clusters []Forecast `json:"clusters,omitempty"`
	// Others are the changes that make or retire no machine.
	Others []Other `json:"others"`
}

// Other is a change to a resource, or to a setting that needs no new machine.
type Other struct {
	// Action is create, update, replace or delete.
	Action string `json:"action"`
	// Resource says what changes, in words for people.
	Resource string `json:"resource"`
	// Keys are its inputs that differ.
	Keys []string `json:"keys,omitempty"`
	// Old and New are a setting's values, unless it is a secret, a list or a long text.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// IsEmpty tells whether the update would change nothing.
func (p Plan) IsEmpty() bool {
	return len(p.Changes)+len(p.InPlace)+len(p.Others)+len(p.repairSteps()) == 0 && !p.Unplanned
}

func newPlan(stack string, preview automation.Preview) Plan {
	plan := Plan{Stack: stack, Forecast: Forecast{Changes: []Change{}}}
	if len(preview.Forecasts) == 1 {
		plan.Forecast = preview.Forecasts[0]
		plan.Changes = append([]Change{}, plan.Changes...)
	} else {
		plan.Clusters = preview.Forecasts
	}
	for _, f := range plan.Clusters {
		plan.Changes = append(plan.Changes, f.Changes...)
		plan.InPlace = append(plan.InPlace, f.InPlace...)
		plan.Held = append(plan.Held, f.Held...)
		plan.LostVolumes = append(plan.LostVolumes, f.LostVolumes...)
		plan.Unplanned = plan.Unplanned || f.Unplanned
	}
	plan.Others = plan.others(preview.Steps)
	return plan
}

// forecasts has one for each cluster.
func (p Plan) forecasts() []Forecast {
	if len(p.Clusters) > 0 {
		return p.Clusters
	}
	return []Forecast{p.Forecast}
}

// others leaves out what follows from the changes to machines. It names the resources that only serve the rest if there is nothing else.
func (p Plan) others(steps []automation.Step) []Other {
	changing, blamed := map[string]bool{}, map[[2]string]bool{}
	for _, f := range p.forecasts() {
		changing[f.Cluster] = len(f.Changes) > 0 || f.Unplanned
		for _, change := range f.Changes {
			for _, field := range change.Fields {
				blamed[[2]string{f.Cluster, field}] = true
			}
		}
		for _, held := range f.Held {
			for _, field := range held.Fields {
				blamed[[2]string{f.Cluster, field}] = true
			}
		}
		for _, change := range f.InPlace {
			for _, field := range change.Fields {
				blamed[[2]string{f.Cluster, field}] = true
			}
		}
	}
	// The machines of a cluster that is being removed go before its name is known.
	changing[""] = len(p.Changes) > 0 || p.Unplanned

	list, background := []Other{}, []Other{}
	for _, step := range steps {
		for _, setting := range step.Settings {
			if !blamed[[2]string{step.Cluster, setting.Field}] {
				list = append(list, p.otherOfSetting(step.Cluster, setting))
			}
		}
		other := Other{Action: string(step.Op), Resource: step.Subject, Keys: step.Keys}
		if step.Op == apitype.OpCreateReplacement {
			other.Action = "replace"
		}
		switch {
		case p.isUnseen(step):
		case step.Op == apitype.OpDeleteReplaced, changing[step.Cluster] && p.followsFromMachines(step):
		// These only prepare, wait for, or clear up after a change that has a line of its own.
		case !step.Background && !slices.Contains([]string{wire.RolloutType, wire.RemovalType}, step.Type):
			list = append(list, other)
		case !slices.ContainsFunc(background, func(o Other) bool { return o.Resource == other.Resource }):
			background = append(background, Other{Action: string(apitype.OpUpdate), Resource: other.Resource})
		}
	}
	if len(list)+len(p.Changes)+len(p.InPlace)+len(p.repairSteps()) == 0 {
		return background
	}
	return list
}

func (p Plan) followsFromMachines(step automation.Step) bool {
	if step.IsOfAMachine() {
		// An update in place, as of labels, is news of its own, unless it only comes of a name that is not known yet.
		return step.Op != apitype.OpUpdate || p.Unplanned
	}
	if step.Type == wire.APIEndpointType {
		return step.Op != apitype.OpUpdate
	}
	return slices.Contains([]string{wire.IdentityType, wire.ClusterInitType, wire.AntiAffinityRuleType}, step.Type)
}

func (p Plan) otherOfSetting(cluster string, setting automation.Setting) Other {
	other := Other{Action: string(apitype.OpUpdate), Resource: setting.Field, Old: setting.Old, New: setting.New}
	if len(p.Clusters) > 0 {
		other.Resource = fmt.Sprintf("%s of %s", setting.Field, cluster)
	}
	return other
}
