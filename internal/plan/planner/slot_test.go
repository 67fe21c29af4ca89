package planner

import (
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func TestWhyAMachineIsReplaced(t *testing.T) {
	const (
		name    = "prod-cp-0-g1"
		halfWay = "an earlier update stopped half way"
		overdue = "it has been NotReady for longer than remediation.notReadyFor"
		stays   = ""
	)
	phase := func(p machine.Phase, poweredOn bool) func(*world) {
		return func(w *world) { w.vm(name).Status.Phase, w.vm(name).PoweredOn = p, poweredOn }
	}
	expiresIn := func(days int) func(*world) {
		return func(w *world) { w.vm(name).Status.CertificateExpiry = w.Now.AddDate(0, 0, days) }
	}
	tests := map[string]struct {
		change func(*world)
		reason string
	}{
		"shape":            {func(w *world) { w.edit(newTemplate, version("v1.35.0")) }, "image.template, kubernetesVersion changed"},
		"gone":             {func(w *world) { w.lose(name) }, "its VM does not exist"},
		"failed":           {phase(machine.Failed, true), "it failed to join"},
		"only cloned":      {phase(machine.Cloned, true), halfWay},
		"leaving":          {phase(machine.Leaving, true), halfWay},
		"left":             {phase(machine.Left, false), halfWay},
		"joining":          {phase(machine.Joining, true), stays},
		"joining, but off": {phase(machine.Joining, false), "it was powered off before it joined"},
		"joined, but off":  {phase(machine.Joined, false), stays},
		"address withdrawn": {func(w *world) { w.edit(func(c *spec.Cluster) { c.Network.Addresses = hosts(21, 49) }) },
			"network.addresses no longer holds its address"},
		"named":            {func(w *world) { w.edit(replace(name)) }, "replace names it"},
		"another is named": {func(w *world) { w.edit(replace("prod-cp-0-g7")) }, stays},
		"renewal due":      {expiresIn(89), "its certificates are due for renewal"},
		"renewal not due":  {expiresIn(91), stays},
		"long NotReady":    {func(w *world) { w.kill(10*time.Minute, name) }, overdue},
		"briefly NotReady": {func(w *world) { w.kill(9*time.Minute, name) }, stays},
		"its Node deleted": {func(w *world) { delete(w.Health.Nodes, name) }, overdue},
		"a machine that may have run init, and is off": {func(w *world) {
			phase(machine.Joining, false)(w)
			w.vm(name).Status.RunsInit = true
		}, stays},
		"superseded before it had served": {func(w *world) { w.vm(name).Status.Superseded, w.vm(name).Status.Unverified = true, true }, halfWay},
		"no remediation": {func(w *world) {
			w.kill(time.Hour, name)
			w.Cluster.Remediation = nil
		}, stays},
	}
	for title, test := range tests {
		t.Run(title, func(t *testing.T) {
			w := running(t, remediate)
			test.change(w)
			want := name
			if test.reason != stays {
				want = "prod-cp-0-g2"
			}
			if got := w.plan().Pools["cp"][0]; got.Reason != test.reason || got.Name != want || got.New != (want != name) {
				t.Errorf("got %+v, want %s because %q", got, want, test.reason)
			}
		})
	}
}
