package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Where the user allows the loss of a volume.
const (
	InUpdate  = spec.VolumeLossField + " (for one run of `slipway`: --allow-volume-loss)"
	InDestroy = "the variable " + spec.VolumeLossVariable + ", with commas between"
)

// Departing lists the machines that a plan destroys and that may have run pods.
func (in Input) Departing(plan Plan) (names []machine.Name) {
	for _, vm := range in.Nodes() {
		nameTaken := in.Health != nil && in.Health.Nodes[vm.Name.String()].IsForeignTo(vm)
		if !plan.keeps(vm.Name) && !nameTaken && vm.Status.Phase != machine.Cloned {
			names = append(names, vm.Name)
		}
	}
	return names
}

// Losses are the node-local volumes that would be destroyed with some machines.
type Losses struct {
	// Allowed are those that the user has given up, by name or with their pools.
	Allowed, Refused []forecast.Volume
}

// SortLosses divides volumes into those whose loss the user has allowed, and the rest.
func SortLosses(volumes []machine.Volume, departing []machine.Name, allowed spec.VolumeLoss) (losses Losses) {
	poolOf := map[string]string{}
	for _, name := range departing {
		poolOf[name.String()] = name.Pool
	}
	for _, volume := range volumes {
		lost := forecast.Volume{Name: volume.Name, User: volume.User}
		for _, node := range volume.Nodes {
			if !slices.Contains(lost.Pools, poolOf[node]) {
				lost.Pools = append(lost.Pools, poolOf[node])
			}
		}
		if !volume.Unsure {
			lost.Nodes = volume.Nodes
		}
		if slices.ContainsFunc(lost.Pools, func(pool string) bool { return !allowed.Allows(volume.Name, pool) }) {
			losses.Refused = append(losses.Refused, lost)
		} else {
			losses.Allowed = append(losses.Allowed, lost)
		}
	}
	return losses
}

// Problems has one for each volume that is refused. setting is where the user can allow its loss.
func (l Losses) Problems(setting string) (problems spec.Problems) {
	for _, volume := range l.Refused {
		var pools []string
		for _, pool := range volume.Pools {
			pools = append(pools, spec.VolumesOf(pool))
		}
		message := fmt.Sprintf("the volume %s, of %s, exists only on %s, and would be destroyed too",
			volume.Name, volume.User, strings.Join(volume.Nodes, ", "))
		if len(volume.Nodes) == 0 {
			message = fmt.Sprintf("the volume %s, of %s, may have its data on a machine of %s that would be destroyed",
				volume.Name, volume.User, strings.Join(volume.Pools, ", "))
		}
		remedy := fmt.Sprintf("copy what you need of it first; then allow its loss by adding %s, or %s for all such, to %s",
			volume.Name, strings.Join(pools, " and "), setting)
		// problems.Add would take quadratic time, since it looks for duplicates.
		problems = append(problems, spec.Problem{Field: spec.VolumeLossField, Message: message, Remedy: remedy})
	}
	return problems
}
