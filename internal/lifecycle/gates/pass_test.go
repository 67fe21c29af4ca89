package gates_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/workload"
	"github.com/slipway/slipway/internal/testutil/must"
)

var withCondition = spec.Gates{Conditions: []spec.GateCondition{{Kind: "Volume"}}}

func TestAHold(t *testing.T) {
	for name, tc := range map[string]struct {
		ready bool
		phase machine.Phase
	}{"serving": {true, machine.Joined}, "dead": {false, machine.Joined}, "never joined": {true, machine.Failed}} {
		run(t, name, func(t *testing.T, c *cluster) {
			c.nodes[node(0)] = machine.Node{Ready: tc.ready, Held: true, HoldReason: "month\nend"}
			u := c.update(spec.Gates{SkipWorkloadCheck: true})
			u.phase = tc.phase
			takes(t, timeout, func() {
				must.Fail(t, u.remove(0), `slipway/hold="month\nend"`, "`kubectl annotate node c-a-0-g1 slipway/hold-`")
			})
			c.after(time.Minute, func() { delete(c.nodes, node(0)) })
			takes(t, time.Minute, func() { u.mustRemove(0) })
		})
	}
	run(t, "keeps no other node waiting", func(t *testing.T, c *cluster) {
		c.nodes[node(0)] = machine.Node{Ready: true, Held: true}
		u := c.update(defaults)
		u.slots = make(chan struct{}, 1)
		c.after(time.Minute, func() { delete(c.nodes, node(0)) })
		u.mustRemove(0, 1, 2)
		if first := c.drainedAt[node(0)]; !first.After(c.drainedAt[node(1)]) || !first.After(c.drainedAt[node(2)]) {
			t.Errorf("drained at %v", c.drainedAt)
		}
	})
	run(t, "counts if it comes while the node waits for its turn", func(t *testing.T, c *cluster) {
		u := c.update(defaults)
		u.slots = make(chan struct{}, 1)
		u.slots <- struct{}{}
		c.after(time.Minute, func() {
			c.nodes[node(0)] = machine.Node{Ready: true, Held: true}
			<-u.slots
		})
		must.Fail(t, u.remove(0), "slipway/hold")
	})
}

func TestSettle(t *testing.T) {
	settings := spec.Gates{Settle: new(spec.Duration(time.Hour)), SkipWorkloadCheck: true}
	run(t, "lies between nodes, however long it is", func(t *testing.T, c *cluster) {
		takes(t, 2*time.Hour+3*drainTime, func() { c.update(settings).mustRemove(0, 1, 2) })
	})
	run(t, "runs between updates too", func(t *testing.T, c *cluster) {
		c.update(settings).mustRemove(0)
		time.Sleep(40 * time.Minute)
		takes(t, 20*time.Minute, func() { c.update(settings).mustRemove(1) })
	})
	run(t, "begins when a node that was deleted first has its successor", func(t *testing.T, c *cluster) {
		u := c.update(settings)
		u.successor = gates.SuccessorToCome
		u.mustRemove(0)
		time.Sleep(10 * time.Minute)
		successor := nameOf(0)
		successor.Generation++
		must.Succeed(t, u.Joined(t.Context(), successor))
		time.Sleep(10 * time.Minute)
		must.Succeed(t, u.Joined(t.Context(), nameOf(7)))
		takes(t, 50*time.Minute, func() { u.mustRemove(1) })
	})
}

func TestConditions(t *testing.T) {
	run(t, "are waited for", func(t *testing.T, c *cluster) {
		c.unmet = errors.New("it is degraded")
		u := c.update(withCondition)
		takes(t, timeout, func() {
			must.Fail(t, u.remove(0), "gates.conditions[0] to hold: it is degraded", "leave the condition out")
		})
		c.after(time.Minute, func() { c.unmet = nil })
		takes(t, time.Minute, func() { u.mustRemove(0) })
	})
	run(t, "get time to notice a drain before another queue asks", func(t *testing.T, c *cluster) {
		c.after(time.Minute, func() { c.unmet = errors.New("it is degraded") })
		c.after(10*time.Minute, func() { c.unmet = nil })
		takes(t, 10*time.Minute, func() { c.update(withCondition).mustRemove(0, 1) })
	})
	run(t, "keep the nodes one at a time with no time to settle", func(t *testing.T, c *cluster) {
		settings := withCondition
		settings.Settle = new(spec.Duration(0))
		c.update(settings).mustRemove(0, 1)
		if apart := c.drainedAt[node(0)].Sub(c.drainedAt[node(1)]).Abs(); apart < drainTime || apart >= drainTime+90*time.Second {
			t.Errorf("the drains are %s apart", apart)
		}
	})
	run(t, "do not keep a broken new node in the cluster, nor does a pod that fails on it", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 2)
		db.target, db.startup = node(1), never
		u := c.update(withCondition)
		u.mustRemove(0)
		c.unmet, u.phase = errors.New("it is degraded"), machine.Failed
		takes(t, 0, func() { u.mustRemove(1) })
	})
	run(t, "do not stop a killed drain from being finished", func(t *testing.T, c *cluster) {
		killed, next := c.update(withCondition), c.update(withCondition)
		killed.killed, next.phase = true, machine.Leaving
		killed.mustRemove(0)
		c.unmet = errors.New("it is degraded")
		takes(t, 0, func() { next.mustRemove(0) })
		must.Fail(t, next.remove(1), "it is degraded")
	})
}

func TestAnAPIThatFailsOpensNoGate(t *testing.T) {
	run(t, "for a moment", func(t *testing.T, c *cluster) {
		c.apiError = errors.New("connection refused")
		c.after(time.Minute, func() { c.apiError = nil })
		takes(t, time.Minute, func() { c.update(defaults).mustRemove(0) })
	})
	run(t, "for good", func(t *testing.T, c *cluster) {
		c.apiError = errors.New("connection refused")
		takes(t, 2*time.Minute, func() { must.Fail(t, c.update(defaults).remove(0), "cannot be checked: connection refused") })
	})
}

func TestAnInterruptEndsAWaitAtOnce(t *testing.T) {
	for name, setup := range map[string]func(c *cluster){
		"at a gate":        func(c *cluster) { c.nodes[node(0)] = machine.Node{Ready: true, Held: true} },
		"between replicas": func(c *cluster) { c.deploy(workload.StatefulSet, 0, 0) },
	} {
		run(t, name, func(t *testing.T, c *cluster) {
			setup(c)
			const after = 7 * time.Second
			interrupt, stop := context.WithTimeout(t.Context(), after)
			defer stop()
			u, began := c.update(defaults), time.Now()
			u.ctx = gates.WithInterrupt(t.Context(), interrupt)
			must.Fail(t, u.remove(0), "stopped by an interrupt")
			if took := time.Since(began); took != after {
				t.Errorf("took %s", took)
			}
		})
	}
}
