package operations

import (
	"context"
	"os"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/state"
)

// volumesLostByDestroy returns the volumes that a destroy may take from a cluster that lives on, and fails for any other. The
// destroy looks for itself too, but only as its last step. It also has the last word where this cannot tell.
func volumesLostByDestroy(ctx context.Context, exported []byte, record state.Record) ([]Volume, error) {
	if record.Config.External == nil || len(record.Nodes) == 0 {
		return nil, ctx.Err()
	}
	api, _, err := connect(exported, record)
	if err != nil {
		return nil, ctx.Err()
	}
	var nodes []string
	var names []machine.Name
	for node := range record.Nodes {
		name, _ := machine.ParseName(record.Identity.Name, node)
		nodes, names = append(nodes, node), append(names, name)
	}
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	volumes, err := api.VolumesOnlyOn(asking, nodes)
	if err != nil {
		return nil, ctx.Err()
	}
	losses := planner.SortLosses(volumes, names, spec.NewVolumeLoss(strings.Split(os.Getenv(spec.VolumeLossVariable), ",")))
	return losses.Allowed, losses.Problems(planner.InDestroy).Err()
}
