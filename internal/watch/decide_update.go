package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	// longestGrace bounds the time that nodes get to come back after an upset, which is otherwise notReadyFor.
	longestGrace = 10 * time.Minute
	// renewalSlack allows for certificates that fall due between the decision and the plan.
	renewalSlack = time.Hour
	// expiryMargin leaves time to try again when a renewal fails.
	expiryMargin = 3 * 24 * time.Hour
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

// expired names the control planes that an update renews in place. Their API no longer answers.
func (o *Observation) expired() (names []string) {
	for _, vm := range o.controlPlanes() {
		if expiry := vm.Status.CertificateExpiry; !expiry.IsZero() && o.Now.After(expiry) && vm.Runs() && vm.HasChannel() {
			names = append(names, vm.Name.String())
		}
	}
	return names
}

func (d *decider) renew(action *Action) (reasons []string) {
	renewBefore := d.Applied.Cluster.Certificates.RenewBefore.Std()
	// Any update issues a kubeconfig, and that disturbs nothing.
	if d.Applied.kubeconfigIsDue(d.Now) {
		reasons = append(reasons, "renew the kubeconfig, which expires at "+d.Applied.KubeconfigExpiry.UTC().Format(time.RFC3339))
	}
	var names []string
	for _, vm := range d.controlPlanes() {
		if expiry := vm.Status.CertificateExpiry; !expiry.IsZero() && expiry.Sub(d.Now) < renewBefore+renewalSlack {
			names = append(names, vm.Name.String())
		}
	}
	soonest := d.controlPlaneExpiry()
	if len(names) == 0 || soonest.Sub(d.Now) >= renewBefore {
		return reasons
	}
	held := slices.IndexFunc(names, func(name string) bool { return d.Nodes[name].Held })
	lags := func(h forecast.Held) bool { return h.Pool == spec.ControlPlanePool && len(h.Fields) > 0 }
	switch {
	case slices.ContainsFunc(d.Applied.Plan.Held, lags):
		d.hold(UpdateUnfinished, "", "the control plane's certificates are due, and it has a roll still to do; `slipway up` does both")
	case held >= 0:
		d.hold(NodeHeld, names[held], "the control plane's certificates are not renewed while %s has the hold annotation", names[held])
	case d.tooManyUnhealthy():
	case d.Members.CheckAddition() != nil && !d.Applied.Unfinished:
		d.hold(EtcdUnhealthy, "", "the control plane's certificates are due, and are renewed once every etcd member is healthy")
	case d.mayDisrupt("renewing the control plane's certificates", soonest.Add(-min(renewBefore/4, expiryMargin))):
		action.Renew, action.Retires = true, append(action.Retires, names...)
		reasons = append(reasons, "roll the control plane, whose certificates expire at "+soonest.UTC().Format(time.RFC3339))
	}
	return reasons
}

// controlPlaneExpiry is the soonest, and zero if none is known.
func (o *Observation) controlPlaneExpiry() (soonest time.Time) {
	for _, vm := range o.controlPlanes() {
		if expiry := vm.Status.CertificateExpiry; !expiry.IsZero() && (soonest.IsZero() || expiry.Before(soonest)) {
			soonest = expiry
		}
	}
	return soonest
}
