package operations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/plan/forecast"
)

// Held is work that an update leaves to a later one.
type Held = forecast.Held

const heldTitle = "Still to do"

func (r Request) checkScope() error {
	if r.Nodes < 0 {
		return fmt.Errorf("--nodes is %d; give 1 or more, or leave it out to replace all that are due", r.Nodes)
	}
	return nil
}

// checkPools refuses a name that is no pool's. A pool that the settings have dropped is one while it has machines.
func (p Plan) checkPools(asked []string) error {
	known := map[string]bool{}
	for _, f := range p.forecasts() {
		for _, pool := range f.Pools {
			known[pool.Name] = true
		}
		for _, change := range f.Changes {
			known[change.Pool] = true
		}
		for _, held := range f.Held {
			known[held.Pool] = true
		}
	}
	for _, name := range asked {
		switch {
		case known[name]:
		case p.Unplanned:
			return fmt.Errorf("--pool %q cannot be followed before the machines can be planned; run `slipway up` first", name)
		default:
			return fmt.Errorf("the stack %s has no pool %q; its pools are %s", p.Stack, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

// shareNodes divides --nodes among the clusters of a stack, each of which plans on its own. Those with a control plane come
// before the added pools. exceeded says that the forecasts replace more than their shares.
func shareNodes(nodes int, forecasts []Forecast) (shares map[string]int, exceeded bool) {
	if nodes == 0 || len(forecasts) < 2 {
		return nil, false
	}
	for _, f := range forecasts {
		nodes -= f.Replacements.Unavoidable
	}
	shares = map[string]int{}
	for _, f := range slices.SortedStableFunc(slices.Values(forecasts), controlPlanesFirst) {
		more := min(max(nodes, 0), f.Replacements.Total-f.Replacements.Unavoidable)
		nodes -= more
		shares[f.Cluster] = f.Replacements.Unavoidable + more
		exceeded = exceeded || shares[f.Cluster] < f.Replacements.Total
	}
	return shares, exceeded
}

func controlPlanesFirst(a, b Forecast) int {
	return cmp.Compare(min(b.ControlPlanes.After, 1), min(a.ControlPlanes.After, 1))
}

// heldMachines counts those that wait to be replaced or removed.
func heldMachines(held []Held) (n int) {
	for _, item := range held {
		n += len(item.Nodes)
	}
	return n
}

// stillToDo is what the last plan held back, without the machines that have gone since.
func (seen survey) stillToDo() (held []Held) {
	for _, item := range seen.record.Held {
		named := len(item.Nodes) > 0
		item.Nodes = slices.DeleteFunc(slices.Clone(item.Nodes), func(name string) bool {
			_, exists := seen.vms[name]
			return seen.vms != nil && !exists
		})
		if named && seen.record.Settings().WorkerPools[item.Pool].Paused {
			item.Cause = forecast.Paused
		}
		if !named || len(item.Nodes) > 0 {
			held = append(held, item)
		}
	}
	return held
}
