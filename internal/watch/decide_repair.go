package watch

import (
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// longestGrace bounds the time that nodes get to come back after an upset, which is otherwise notReadyFor.
const longestGrace = 10 * time.Minute

// tooManyUnhealthy counts as the planner does.
func (d *decider) tooManyUnhealthy() bool {
	unhealthy := 0
	for _, m := range d.decision.Machines {
		if m.State == Gone || m.State == NotReady && !d.Applied.Cluster.IsBalancer(m.Name.Pool) {
			unhealthy++
		}
	}
	return unhealthy > d.Applied.Cluster.RepairRules().MaxUnhealthy
}

func (d *decider) repair(action *Action) (reasons []string) {
	rules := d.Applied.Cluster.RepairRules()
	if d.tooManyUnhealthy() {
		d.hold(TooManyUnhealthy, "", "more than remediation.maxUnhealthy (%d) nodes are broken at once, so the cause may lie outside them; "+
			"none is replaced until the others are back", rules.MaxUnhealthy)
		return nil
	}
	allowance := rules.MaxPerHour - d.History.repairsInLastHour(d.Now)
	var untried, tried []Machine
	for _, m := range d.dueMachines() {
		switch name := m.Name.String(); {
		case !d.mayReplace(m):
		case d.History.hasTried(name):
			tried = append(tried, m)
		case len(untried) < allowance:
			untried = append(untried, m)
		default:
			d.hold(RateLimited, name, "%s waits, since remediation.maxPerHour (%d) machines were replaced in the last hour", name, rules.MaxPerHour)
		}
	}
	// One whose repair is refused, as for a node-local volume, must not take a later one down with it.
	chosen := untried
	if len(chosen) == 0 {
		chosen = d.inTurn(tried)
	}
	for _, m := range chosen {
		name := m.Name.String()
		action.Repairs, action.Retires = append(action.Repairs, name), append(action.Retires, name)
		if m.State != Gone && d.Applied.Cluster.IsBalancer(m.Name.Pool) {
			action.Replace = append(action.Replace, name)
		}
		reasons = append(reasons, fmt.Sprintf("replace %s, since %s", name, m.Problem))
	}
	return reasons
}

// inTurn picks, while repairs fail, each machine alone and then all together, since either may be what is refused.
func (d *decider) inTurn(tried []Machine) []Machine {
	last := d.History.Attempts[Repair]
	if turn := last.Tries % (len(tried) + 1); last.Result == Failed && turn > 0 {
		return tried[turn-1 : turn]
	}
	return tried
}

// dueMachines have been broken for notReadyFor. Control planes come first, and then those that broke first.
func (d *decider) dueMachines() []Machine {
	due := slices.DeleteFunc(slices.Clone(d.decision.Machines), func(m Machine) bool {
		return !m.isBroken() || d.Now.Sub(m.Since) < d.Applied.Cluster.RepairRules().NotReadyFor.Std()
	})
	slices.SortStableFunc(due, func(a, b Machine) int {
		switch {
		case a.Name.IsControlPlane() == b.Name.IsControlPlane():
			return a.Since.Compare(b.Since)
		case a.Name.IsControlPlane():
			return -1
		}
		return 1
	})
	return due
}

func (d *decider) mayReplace(m Machine) bool {
	name, cluster := m.Name.String(), d.Applied.Cluster
	grace := min(cluster.RepairRules().NotReadyFor.Std(), longestGrace)
	switch {
	// A silent API says nothing of nodes, but dead balancers in front of running control planes explain it.
	case d.Nodes == nil && (!cluster.IsBalancer(m.Name.Pool) || !d.lacksBalancer() || !d.mostControlPlanesRun()):
	case d.Nodes[name].Held:
		d.hold(NodeHeld, name, "%s is not replaced while its Node has the hold annotation", name)
	case m.vm.Disconnected:
		d.hold(VMOutOfReach, name, "vCenter has lost touch with %s, so it cannot be powered off; "+
			"reconnect its host, or if that is dead for good, remove it from the inventory", name)
	case m.State == Gone && d.Nodes[name].Ready:
		d.hold(VMOutOfReach, name, "%s is Ready, yet vCenter shows no such VM; "+
			"put its host back in the inventory, or give this account the right to see it", name)
	case d.Nodes != nil && d.Now.Sub(d.decision.Memory.Upset) < grace:
		d.hold(Recovering, "", "after an outage, nodes get %s to come back before any is replaced", grace)
	case d.History.relapses(m.Name, m.Since) >= mostRelapses:
		d.hold(KeepsFailing, name, "%s is broken, as were %d before it in its slot within a day; find the cause, and run `slipway repair`",
			name, mostRelapses)
	default:
		return true
	}
	return false
}

func (o *Observation) mostControlPlanesRun() bool {
	all := o.controlPlanes()
	return len(slices.DeleteFunc(slices.Clone(all), machine.VM.Runs)) < (len(all)+1)/2
}
