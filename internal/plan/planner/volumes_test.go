package planner

import (
	"fmt"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEveryKindOfRemovalCountsAsADeparture(t *testing.T) {
	const worker, both = "prod-general-1-g1", "[prod-general-0-g1 prod-general-1-g1]"
	for title, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"nothing":        {func(w *world) { w.edit(workers(3)) }, "[]"},
		"a roll":         {func(w *world) { w.edit(biggerWorkers) }, both},
		"deleting first": {func(w *world) { w.edit(limits(0, 1), biggerWorkers) }, both},
		"a removed pool": {func(w *world) { w.edit(func(c *spec.Cluster) { c.WorkerPools = nil }) }, both},
		"a scale-in":     {func(w *world) { w.edit(workers(1)) }, "[" + worker + "]"},
		"replace":        {func(w *world) { w.edit(replace(worker)) }, "[" + worker + "]"},
		"remediation":    {func(w *world) { w.edit(remediate); w.kill(time.Hour, worker) }, "[" + worker + "]"},
		"a renewal":      {func(w *world) { w.vm("prod-cp-2-g1").Status.CertificateExpiry = w.Now }, "[prod-cp-2-g1]"},
		"a VM that left": {func(w *world) { w.vm(worker).Status.Phase = machine.Left }, "[" + worker + "]"},
		"a lost VM":      {func(w *world) { w.lose(worker) }, "[]"},
		"a mere clone":   {func(w *world) { w.vm(worker).Status.Phase = machine.Cloned }, "[]"},
		"somebody else's node by its name": {func(w *world) {
			w.vm(worker).Status.Phase, w.Health.Nodes[worker] = machine.Joining, machine.Node{Name: worker, Foreign: true}
		}, "[]"},
	} {
		w := running(t)
		test.change(w)
		if got := fmt.Sprint(w.Departing(w.plan())); got != test.want {
			t.Errorf("%s: got %s, want %s", title, got, test.want)
		}
	}
}

func TestALossIsAllowedByTheVolumesNameOrByAllItsPools(t *testing.T) {
	name := func(pool string) machine.Name {
		return machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: pool}, Generation: 1}
	}
	departing := []machine.Name{name("a"), name("b")}
	volumes := []machine.Volume{
		{Name: "/srv/data", User: "the pod shop/cache", Nodes: []string{"prod-b-0-g1"}},
		{Name: "a", User: "the claim shop/db", Nodes: []string{"prod-a-0-g1"}},
		{Name: "idle", User: "the claim shop/idle", Nodes: []string{"prod-a-0-g1", "prod-b-0-g1"}, Unsure: true},
	}
	for _, test := range []struct {
		allow   []string
		refused string
	}{
		{nil, "[/srv/data a idle]"},
		{[]string{"b", "pool/c", "/srv", ""}, "[/srv/data a idle]"},
		{[]string{"a", "/srv/data/"}, "[idle]"},
		{[]string{"pool/b"}, "[a idle]"},
		{[]string{"pool/a", "pool/b"}, "[]"},
	} {
		losses := SortLosses(volumes, departing, spec.NewVolumeLoss(test.allow))
		refused := []string{}
		for _, volume := range losses.Refused {
			refused = append(refused, volume.Name)
		}
		if fmt.Sprint(refused) != test.refused || len(refused)+len(losses.Allowed) != len(volumes) {
			t.Errorf("with %q: got %+v", test.allow, losses)
		}
	}

	err := SortLosses(volumes, departing, nil).Problems("the setting").Err()
	must.Fail(t, err, "the volume a, of the claim shop/db, exists only on prod-a-0-g1")
	must.Fail(t, err, "the volume idle, of the claim shop/idle, may have its data on a machine of a, b")
	must.Fail(t, err, "adding idle, or pool/a and pool/b for all such, to the setting")
}
