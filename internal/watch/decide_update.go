package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// updates lists those that are due, the most urgent first. Each does one thing, so that none fails for another's sake.
func (d *decider) updates() (due []Action) {
	add := func(kind Kind, plan func(*Action) (reasons []string)) {
		action := Action{Kind: kind}
		reasons := plan(&action)
		if len(reasons) == 0 {
			return
		}
		// Any update would otherwise try again to fill the slots of a growth that the autoscaler has given up.
		if d.Applied.Unfinished && kind != Scale {
			reasons = append(reasons, d.scale(&action)...)
		}
		action.Reason = strings.Join(reasons, "; ")
		action.Retires = slices.Compact(slices.Sorted(slices.Values(append(action.Retires, d.leftovers()...))))
		due = append(due, action)
	}
	switch expired := d.expired(); {
	case len(expired) > 0:
		add(Renew, func(*Action) []string {
			return []string{"renew the expired certificates of " + strings.Join(expired, ", ")}
		})
	case d.Nodes == nil:
		add(Repair, d.repair)
		if len(due) == 0 && d.Applied.Unfinished && d.lacksBalancer() && d.mostControlPlanesRun() {
			add(Finish, finish)
		}
	case d.etcdAllowsUpdate():
		add(Repair, d.repair)
		add(Scale, d.scale)
		add(Renew, d.renew)
		if len(due) == 0 && d.Applied.Unfinished && !d.tooManyUnhealthy() {
			add(Finish, finish)
		}
	}
	return due
}

func finish(*Action) []string { return []string{"finish the last attempt"} }

// lacksBalancer tells whether the cluster has balancers, of which none serves.
func (d *decider) lacksBalancer() bool {
	balancers := slices.DeleteFunc(slices.Clone(d.decision.Machines), func(m Machine) bool { return !d.Applied.Cluster.IsBalancer(m.Name.Pool) })
	return len(balancers) > 0 && !slices.ContainsFunc(balancers, func(m Machine) bool { return m.State == Ready || m.State == Unknown })
}

func (d *decider) etcdAllowsUpdate() bool {
	switch {
	case d.Applied.Cluster.IsHosted():
		return true
	case d.Members == nil:
		return false
	case slices.ContainsFunc(d.Members, func(m quorum.Member) bool { return m.Alarmed }):
		d.hold(EtcdUnhealthy, "", "etcd has raised an alarm, so no machine can change; `slipway status` says what to do")
		return false
	// A member that an update has begun to add or remove looks unhealthy. The planner tells that from a lost quorum.
	case d.Members.CheckQuorum() != nil && !d.Applied.Unfinished:
		d.hold(EtcdUnhealthy, "", "too few etcd members are healthy for any machine to change; `slipway status` says what to do")
		return false
	}
	return true
}

// leftovers are the VMs that an update has left half way: all in a slot that has several, and each that does not serve.
func (d *decider) leftovers() (names []string) {
	if !d.Applied.Unfinished {
		return nil
	}
	for _, vms := range d.vmsBySlot() {
		for _, vm := range vms {
			if len(vms) > 1 || !serves(vm) {
				names = append(names, vm.Name.String())
			}
		}
	}
	return names
}

func (d *decider) scale(action *Action) (reasons []string) {
	for _, pool := range slices.Sorted(maps.Keys(d.Scale)) {
		scale := d.Scale[pool]
		if i := slices.IndexFunc(scale.Remove, func(name string) bool { return d.Nodes[name].Held }); i >= 0 {
			d.hold(NodeHeld, scale.Remove[i], "%s is not removed while its Node has the hold annotation", scale.Remove[i])
			continue
		}
		// The autoscaler removes nodes that stay NotReady, which must be no way round the limit.
		removed := func(vm machine.VM) bool { return serves(vm) && slices.Contains(scale.Remove, vm.Name.String()) }
		if d.tooManyUnhealthy() && slices.ContainsFunc(d.VMs, removed) {
			continue
		}
		if action.Scale == nil {
			action.Scale = map[string]override.Scale{}
		}
		action.Scale[pool] = scale
		action.Retires = append(action.Retires, scale.Remove...)
		reasons = append(reasons, describeScale(pool, scale))
	}
	return reasons
}

func describeScale(pool string, scale override.Scale) string {
	text := "scale " + pool
	for _, domain := range slices.Sorted(maps.Keys(scale.Targets)) {
		text += fmt.Sprintf(" to %d", scale.Targets[domain])
		if domain != "" {
			text += " in " + domain
		}
	}
	if len(scale.Remove) > 0 {
		text += ", without " + strings.Join(scale.Remove, ", ")
	}
	return text
}
