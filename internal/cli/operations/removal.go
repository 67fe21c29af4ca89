package operations

import (
	"context"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/plan/machine"
)

// completeRemovals adds what only vCenter and the cluster know to the plan of each cluster or added pool that the program no
// longer declares.
func (s *Stack) completeRemovals(ctx context.Context, forecasts []Forecast) error {
	if !slices.ContainsFunc(forecasts, func(f Forecast) bool { return f.Removed }) {
		return nil
	}
	exported, records, err := s.records(ctx)
	if err != nil {
		return err
	}
	for _, record := range records {
		i := slices.IndexFunc(forecasts, func(f Forecast) bool { return f.Removed && f.Cluster == record.Name() })
		if i < 0 {
			continue
		}
		vms, err := s.listVMs(ctx, record)
		if err != nil {
			return err
		}
		forecasts[i] = withUnrecordedVMs(forecasts[i], vms)
		forecasts[i].LostVolumes, err = volumesLostByDestroy(ctx, exported, record)
		if err != nil {
			return err
		}
	}
	return nil
}

// withUnrecordedVMs adds those that the state lacks. A removal that has failed leaves VMs that serve, and no record of them.
func withUnrecordedVMs(f Forecast, vms map[string]machine.VM) Forecast {
	recorded := f.Retired()
	for _, name := range slices.Sorted(maps.Keys(vms)) {
		if _, isRecorded := slices.BinarySearch(recorded, name); !isRecorded {
			f.Changes = append(f.Changes, Change{
				Step: 1, Action: Remove, Pool: vms[name].Name.Pool, Old: []string{name}, Reason: "the program no longer declares " + f.Cluster,
			})
		}
	}
	return f
}
