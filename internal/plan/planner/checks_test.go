package planner

import (
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func problem(field, message, remedy string) spec.Problem {
	return spec.Problem{Field: field, Message: message, Remedy: remedy}
}

func TestRefusals(t *testing.T) {
	laggingPool := general(func(p *spec.WorkerPool) {
		p.KubernetesVersion, p.Image.Template = spec.MustVersion("v1.31.0"), "older"
	})
	tests := map[string]struct {
		start  []edit
		change func(*world)
		want   []spec.Problem
	}{
		"the next minor passes": {change: func(w *world) { w.edit(version("v1.35.0")) }},
		"a skipped minor": {
			[]edit{version("v1.32.1")}, func(w *world) { w.edit(version("v1.34.3")) },
			[]spec.Problem{
				problem("kubernetesVersion", "v1.34.3 skips a minor version: prod-cp-0-g1 runs v1.32.1", "finish an upgrade to 1.33 first"),
			},
		},
		"a second upgrade before the first is done": {
			[]edit{version("v1.33.0")},
			func(w *world) {
				w.edit(version("v1.34.3"))
				w.begin("cp", 0, machine.Joined)
				w.edit(version("v1.35.0"))
			},
			[]spec.Problem{problem("kubernetesVersion", "skips a minor version", "finish an upgrade to 1.34 first")},
		},
		"a downgrade, once for each pool": {
			nil, func(w *world) { w.edit(version("v1.34.2")) },
			[]spec.Problem{
				problem("kubernetesVersion", "v1.34.2 is a downgrade: prod-cp-0-g1 runs v1.34.3", "use v1.34.3 or later"),
				problem("kubernetesVersion", "v1.34.2 is a downgrade: prod-general-0-g1 runs v1.34.3", "use v1.34.3 or later"),
			},
		},
		"a downgrade of one pool": {
			nil, func(w *world) { w.edit(laggingPool) },
			[]spec.Problem{
				problem("workerPools.general.kubernetesVersion", "v1.31.0 is a downgrade: the pool runs v1.34.3", "add a new pool"),
			},
		},
		"an upgrade whose first machine failed can be taken back": {change: func(w *world) {
			w.edit(version("v1.35.0"))
			w.begin("cp", 0, machine.Failed)
			w.edit(version("v1.34.3"))
		}},
		"a pool three minors behind passes": {
			start:  []edit{version("v1.33.0"), laggingPool},
			change: func(w *world) { w.edit(version("v1.34.3")) },
		},
		"a pool too far behind, although it is to follow": {
			[]edit{laggingPool},
			func(w *world) {
				w.edit(version("v1.35.0"), general(func(p *spec.WorkerPool) { p.KubernetesVersion = spec.Version{} }))
			},
			[]spec.Problem{
				problem("kubernetesVersion", "v1.35.0 would leave prod-general-0-g1 (v1.31.0) too far behind",
					"upgrade the pool general first"),
			},
		},
		"another plan's node too far behind": {
			nil,
			func(w *world) {
				w.Health.Nodes["team-gpu-0-g1"] = machine.Node{Name: "team-gpu-0-g1", Ready: true, Foreign: true, Version: spec.MustVersion("v1.31.0")}
				w.edit(version("v1.35.0"))
			},
			[]spec.Problem{problem("kubernetesVersion", "v1.35.0 would leave team-gpu-0-g1 (v1.31.0) too far behind", "upgrade its pool first")},
		},
		"too many unhealthy, of which one is due": {
			[]edit{remediate},
			func(w *world) {
				w.kill(time.Hour, "prod-general-0-g1")
				w.kill(time.Minute, "prod-general-1-g1")
			},
			[]spec.Problem{
				problem("remediation.maxUnhealthy", "2 nodes are NotReady at once (prod-general-0-g1, prod-general-1-g1)",
					"unset remediation; to replace them all, raise the limit or name them in replace"),
			},
		},
		"many unhealthy pass while none is due": {
			start:  []edit{remediate},
			change: func(w *world) { w.kill(time.Minute, "prod-general-0-g1", "prod-general-1-g1") },
		},
		"a node named in replace does not count as unhealthy": {start: []edit{remediate}, change: func(w *world) {
			w.kill(time.Hour, "prod-general-0-g1", "prod-general-1-g1")
			w.edit(replace("prod-general-0-g1"))
		}},
		"quorum lost": {
			nil, func(w *world) { w.lose("prod-cp-0-g1", "prod-cp-1-g1") },
			[]spec.Problem{problem("controlPlane", "only 1 of 3 etcd members are healthy", "power on or reconnect the control plane VMs")},
		},
		"a dead member that stays blocks a join": {
			nil,
			func(w *world) {
				w.kill(time.Minute, "prod-cp-1-g1")
				w.edit(controlPlanes(5))
			},
			[]spec.Problem{problem("controlPlane", "the etcd member on prod-cp-1-g1 is not healthy", "add its name to replace")},
		},
		"a node that runs although vCenter hides its VM": {
			nil, func(w *world) { w.VMs = slices.DeleteFunc(w.VMs, named("prod-general-1-g1")) },
			[]spec.Problem{problem(spec.ServerField, "prod-general-1-g1 is running, yet vCenter shows no such VM", "the right to see it")},
		},
		"a VM on a dead host cannot be retired": {
			nil, func(w *world) { w.vm("prod-general-1-g1").Disconnected = true; w.edit(replace("prod-general-1-g1")) },
			[]spec.Problem{
				problem(spec.ServerField, "vCenter has lost touch with prod-general-1-g1", "remove the host or the VM from the inventory"),
			},
		},
		"a dead member does not block workers": {change: func(w *world) {
			w.kill(time.Minute, "prod-cp-1-g1")
			w.edit(workers(3))
		}},
		"a lost control plane": {
			nil, (*world).loseControlPlane,
			[]spec.Problem{problem("controlPlane", "every control plane VM is gone", "set restore.snapshot")},
		},
		"a roll that lacks an address": {
			[]edit{addresses(6)}, func(w *world) { w.edit(biggerWorkers) },
			[]spec.Problem{
				problem("workerPools.general", "needs 1 more free address", "add addresses to network.addresses, or roll with maxSurge: 0"),
			},
		},
		"all at once": {
			[]edit{version("v1.32.1"), addresses(6)}, func(w *world) { w.edit(version("v1.34.3")) },
			[]spec.Problem{problem("kubernetesVersion", "skips", "1.33"), problem("workerPools.general", "free address", "add addresses")},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := running(t, test.start...)
			test.change(w)
			w.expectRefusal(test.want...)
		})
	}
}
