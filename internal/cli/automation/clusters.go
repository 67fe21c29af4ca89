package automation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
)

// clusters learns from an operation's steps which clusters the stack has, and which resource is whose. A cluster's
// providers have the same parent as its identity.
type clusters struct {
	// names is by the URN of that parent, and parents by the URN of a provider.
	names, parents    map[string]string
	declared, deleted []string
}

func (c *clusters) note(step apitype.StepEventMetadata) {
	latest := cmp.Or(step.New, step.Old)
	if latest == nil {
		return
	}
	switch wire.CurrentType(step.Type) {
	case wire.ProviderType:
		c.parents[step.URN] = latest.Parent
	case wire.IdentityType:
		name, _ := latest.Inputs["name"].(string)
		name = cmp.Or(name, resource.URN(step.URN).Name())
		c.names[latest.Parent] = name
		if step.Op == apitype.OpDelete {
			c.deleted = append(c.deleted, name)
		} else if step.Op != apitype.OpRefresh {
			c.declared = append(c.declared, name)
		}
	}
}

// of names a step's cluster. It is empty if the identity has had no step yet, as in a destroy.
func (c *clusters) of(step apitype.StepEventMetadata) string {
	if wire.CurrentType(step.Type) == wire.IdentityType {
		return c.names[cmp.Or(step.New, step.Old).Parent]
	}
	if provider, err := providers.ParseReference(step.Provider); err == nil {
		return c.names[c.parents[string(provider.URN())]]
	}
	return c.names[c.parents[step.URN]]
}

// checkNames refuses two clusters of one name, which would share a plan and its approval.
func (c *clusters) checkNames() error {
	names := slices.Sorted(maps.Values(c.names))
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return fmt.Errorf("the stack has two clusters or added pools named %s; give each a name of its own", names[i])
		}
	}
	return nil
}

// complete adds the forecasts that no planner publishes: for a cluster that the program no longer declares, and for one
// whose planner the preview cannot start, because vCenter's settings are not known yet.
func (c *clusters) complete(published []forecast.Forecast, records state.Records) []forecast.Forecast {
	all := slices.DeleteFunc(published, func(f forecast.Forecast) bool { return slices.Contains(c.deleted, f.Cluster) })
	for _, name := range c.declared {
		if !slices.ContainsFunc(all, func(f forecast.Forecast) bool { return f.Cluster == name }) {
			all = append(all, forecast.Forecast{Cluster: name, Unplanned: true})
		}
	}
	for _, record := range records {
		if slices.Contains(c.deleted, record.Name()) {
			all = append(all, removalOf(record))
		}
	}
	slices.SortFunc(all, func(a, b forecast.Forecast) int { return strings.Compare(a.Cluster, b.Cluster) })
	return all
}

func removalOf(record state.Record) forecast.Forecast {
	f := forecast.Forecast{Cluster: record.Name(), Endpoint: string(record.Settings().Endpoint.Type), Removed: true}
	for _, node := range record.Machines() {
		name, _ := machine.ParseName(record.Name(), node)
		f.Changes = append(f.Changes, forecast.Change{
			Step: 1, Action: forecast.Remove, Pool: name.Pool, Old: []string{node}, Reason: "the program no longer declares " + record.Name(),
		})
	}
	return f
}
