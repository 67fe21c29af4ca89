package gates_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/workload"
	"github.com/slipway/slipway/internal/testutil/must"
)

var defaults spec.Gates

func TestAStatefulAppNeverHasTwoDown(t *testing.T) {
	for name, roll := range map[string]func(c *cluster){
		"one queue": func(c *cluster) {
			u := c.update(defaults)
			for slot := range 3 {
				u.mustRemove(slot)
			}
		},
		"three queues": func(c *cluster) { c.update(defaults).mustRemove(0, 1, 2) },
		"a scale-in": func(c *cluster) {
			u := c.update(defaults)
			u.successor, u.Unwanted = gates.NoSuccessor, func(name string) bool { return name != spare }
			u.mustRemove(0, 1, 2)
		},
		"an update for each, killed": func(c *cluster) {
			for slot := range 3 {
				u := c.update(defaults)
				u.killed = true
				u.mustRemove(slot)
			}
		},
		"other settings for each": func(c *cluster) {
			for slot := range 3 {
				u := c.update(defaults)
				u.Shapes = node(slot)
				u.mustRemove(slot)
			}
		},
		"three stacks": func(c *cluster) {
			var stacks sync.WaitGroup
			for slot := range 3 {
				u := c.update(defaults)
				u.ClusterID = node(slot)
				stacks.Go(func() { u.mustRemove(slot) })
			}
			stacks.Wait()
		},
	} {
		for _, kind := range []string{workload.StatefulSet, "Database"} {
			for layout, slots := range map[string][]int{"spread": {0, 1, 2}, "crowded": {0, 0, 0, 1, 2, 2}} {
				run(t, name+"/"+kind+"/"+layout, func(t *testing.T, c *cluster) {
					db := c.deploy(kind, slots...)
					roll(c)
					db.wantMostDown(t, 1)
				})
			}
		}
	}

	run(t, "after a dead node", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 1, 2)
		c.nodes[node(0)], db.pods[0].readyAt = machine.Node{}, time.Now().Add(never)
		u := c.update(defaults)
		takes(t, 0, func() { u.mustRemove(0) })
		u.mustRemove(1)
		db.wantMostDown(t, 1)
	})
	run(t, "while a replica is starting for reasons of its own", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 1, 2)
		db.pods[2] = c.newPod(spare, time.Now(), catchUp)
		c.update(defaults).mustRemove(0)
		db.wantMostDown(t, 1)
	})
	run(t, "if an eviction is refused for a moment", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 0, 1)
		db.budget = true
		c.after(5*time.Second, func() { db.budget = false })
		c.update(defaults).mustRemove(0)
		db.wantMostDown(t, 1)
	})
	run(t, "two queues that delete first", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 1)
		u := c.update(defaults)
		db.target, u.successor = "", gates.SuccessorToCome
		u.mustRemove(0)
		takes(t, drainTime, func() { u.mustRemove(5) })
		c.after(5*time.Minute, func() { db.pods[1] = c.newPod(spare, time.Now(), catchUp) })
		u.mustRemove(1)
		db.wantMostDown(t, 1)
	})
}

func TestAWorkloadThatStaysShortStopsTheRoll(t *testing.T) {
	for name, tc := range map[string]struct {
		harm func(*app)
		says string
	}{
		"never Ready":     {func(a *app) { a.startup = never }, "is not Ready; put that right, take the change back"},
		"unschedulable":   {func(a *app) { a.target = "" }, "put that right"},
		"a volume's gone": {func(a *app) { a.target, a.noNodeMatches = "", true }, "no node that takes pods matches"},
	} {
		run(t, name, func(t *testing.T, c *cluster) {
			db := c.deploy(workload.StatefulSet, 0, 1, 2)
			tc.harm(db)
			u := c.update(defaults)
			u.mustRemove(0)
			const short = "the StatefulSet shop/app0, which has 2 of 3 pods available since the drain of c-a-0-g1"
			takes(t, timeout, func() { must.Fail(t, u.remove(1), "c-a-1-g1 stays", "gates.timeout", short, tc.says) })
			if !strings.Contains(c.progress[0], "c-a-1-g1 waits for "+short) {
				t.Errorf("the progress is %q", c.progress)
			}
			time.Sleep(24 * time.Hour)
			must.Fail(t, c.update(defaults).remove(1), short)
			db.wantMostDown(t, 1)
			takes(t, 0, func() { c.update(spec.Gates{SkipWorkloadCheck: true}).mustRemove(1) })
		})
	}
	run(t, "also a node that has none of its pods", func(t *testing.T, c *cluster) {
		c.deploy(workload.Deployment, 0).startup = never
		u := c.update(defaults)
		u.mustRemove(0)
		must.Fail(t, u.remove(1), "the Deployment shop/app0")
	})
	run(t, "at its next replica if it was short before", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 1, 2, 3, 4)
		db.startup, db.pods[4].readyAt = never, time.Now().Add(never)
		u := c.update(defaults)
		u.mustRemove(0)
		u.mustRemove(9)
		must.Fail(t, u.remove(1), "3 of 4 pods")
		db.wantMostDown(t, 2)
	})
	run(t, "at its next replica if a scale-in leaves it too few nodes", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 1, 2)
		u := c.update(defaults)
		db.target, u.successor, u.Unwanted = "", gates.NoSuccessor, func(name string) bool { return name != node(2) }
		u.mustRemove(0)
		u.mustRemove(9)
		must.Fail(t, u.remove(1), "2 of 3 pods", "keep more nodes")
		db.wantMostDown(t, 1)
	})
	run(t, "also between two replicas of one node", func(t *testing.T, c *cluster) {
		db := c.deploy(workload.StatefulSet, 0, 0)
		db.startup = never
		must.Fail(t, c.update(defaults).remove(0), "1 of 2 pods")
		must.Fail(t, c.update(defaults).remove(0), "1 of 2 pods")
		db.wantMostDown(t, 1)
	})
	run(t, "all that wait fail together", func(t *testing.T, c *cluster) {
		c.deploy(workload.StatefulSet, 0).startup = never
		u := c.update(defaults)
		u.mustRemove(0)
		var waiting sync.WaitGroup
		for slot := range 20 {
			waiting.Go(func() { must.Fail(t, u.remove(slot+1), "gates.timeout") })
		}
		takes(t, timeout, waiting.Wait)
	})
}

func TestTheDefaultGateWedgesNothing(t *testing.T) {
	const grace = 5 * time.Minute
	type setup struct {
		*cluster
		db          *app
		first, next *update
	}
	// In each, the pod that the first drain evicts never becomes Ready. Even with no record of it, it gets the time to start
	// before another replica goes.
	for name, tc := range map[string]struct {
		before, between func(s setup)
		waits           time.Duration
	}{
		"broken before":   {before: func(s setup) { s.db.pods[0].readyAt = time.Now().Add(never) }, waits: grace},
		"deleted":         {between: func(s setup) { s.apps = nil }},
		"made again":      {between: func(s setup) { s.db.UID = "another" }, waits: grace},
		"scaled down":     {between: func(s setup) { s.db.replicas, s.db.pods = 2, s.db.pods[:2] }},
		"taken back":      {between: func(s setup) { s.next.Shapes = "old" }, waits: grace},
		"restored":        {between: func(s setup) { s.next.Restoring = true }, waits: grace},
		"a week later":    {between: func(setup) { time.Sleep(8 * 24 * time.Hour) }},
		"damaged record":  {between: func(s setup) { s.record = `{"drains": 3` }, waits: grace},
		"from the future": {between: func(s setup) { s.record = strings.ReplaceAll(s.record, `"2000-`, `"2100-`) }, waits: grace},
		"short anew": {between: func(s setup) {
			time.Sleep(3 * time.Hour)
			s.db.pods[2] = s.newPod(spare, time.Now().Add(-time.Hour), never)
		}},
		"short before, and not on this node": {
			before: func(s setup) { s.db.pods[1].node, s.db.pods[2].readyAt = spare, time.Now().Add(never) },
			waits:  grace,
		},
		"a Deployment that was short before": {
			before: func(s setup) { s.db.Kind, s.db.pods[2].readyAt = workload.Deployment, time.Now().Add(never) },
			waits:  grace,
		},
		"a Deployment with no room after a scale-in": {
			before: func(s setup) { s.db.Kind, s.db.target, s.first.successor = workload.Deployment, "", gates.NoSuccessor },
			waits:  15 * time.Second,
		},
		"a scale-in that takes all its nodes": {
			before: func(s setup) {
				s.db.target, s.first.successor, s.next.Unwanted = "", gates.NoSuccessor, func(string) bool { return true }
			},
			waits: 15 * time.Second,
		},
		"a dead node":   {between: func(s setup) { s.nodes[node(1)] = machine.Node{} }},
		"a failed join": {between: func(s setup) { s.next.phase, s.nodes[node(1)] = machine.Failed, machine.Node{} }},
		"a killed drain": {
			before: func(s setup) { s.db.replicas, s.db.pods, s.first.killed = 1, s.db.pods[:1], true },
			between: func(s setup) {
				s.next.phase, s.record = machine.Leaving, strings.ReplaceAll(s.record, node(0), node(1))
			},
		},
		"a pod that only its old node could run": {
			before: func(s setup) { s.db.replicas, s.db.pods, s.db.target, s.db.noNodeMatches = 1, s.db.pods[:1], "", true },
			waits:  15 * time.Second,
		},
		"a pod that waits for a successor": {
			before: func(s setup) {
				s.db.replicas, s.db.pods, s.db.target, s.first.successor = 1, s.db.pods[:1], "", gates.SuccessorToCome
			},
			waits: 15 * time.Second,
		},
		"a pod on the node that the user replaces": {
			before:  func(s setup) { s.db.replicas, s.db.pods, s.db.target = 1, s.db.pods[:1], node(1) },
			between: func(s setup) { s.next.Unwanted = func(name string) bool { return name == node(1) } },
		},
		"an operator that makes no other pod": {
			before: func(s setup) { s.db.CustomKind, s.db.notReplaced = true, true },
			waits:  30 * time.Second,
		},
	} {
		run(t, name, func(t *testing.T, c *cluster) {
			s := setup{c, c.deploy(workload.StatefulSet, 0, 1, 2), c.update(defaults), c.update(defaults)}
			s.db.startup = never
			if tc.before != nil {
				tc.before(s)
			}
			s.first.mustRemove(0)
			if tc.between != nil {
				tc.between(s)
			}
			takes(t, tc.waits+drainTime, func() { s.next.mustRemove(1) })
		})
	}

	run(t, "another stack's killed drain", func(t *testing.T, c *cluster) {
		c.deploy(workload.StatefulSet, 0, 1)
		theirs := c.update(defaults)
		theirs.ClusterID, theirs.killed = "theirs", true
		theirs.mustRemove(0)
		takes(t, 12*time.Minute, func() { c.update(defaults).mustRemove(1) })
	})
	run(t, "two replicas on the only node", func(t *testing.T, c *cluster) {
		c.deploy(workload.StatefulSet, 0, 0).target = ""
		u := c.update(defaults)
		u.successor = gates.SuccessorToCome
		takes(t, 15*time.Second+drainTime, func() { u.mustRemove(0) })
	})
	run(t, "a budget is left to the drain", func(t *testing.T, c *cluster) {
		c.deploy(workload.StatefulSet, 0, 0).budget = true
		takes(t, 20*time.Second+drainTime, func() { c.update(defaults).mustRemove(0) })
	})
}

func TestNodesAreDrainedSideBySideIfTheirWorkloadsCanSpareThem(t *testing.T) {
	run(t, "a large Deployment", func(t *testing.T, c *cluster) {
		c.deploy(workload.Deployment, 0, 1, 2, 3, 4, 5, 6, 7)
		c.deploy(workload.StatefulSet, 0, 4)
		c.deploy(workload.StatefulSet, 1, 5)
		takes(t, 0, func() { c.update(defaults).mustRemove(0, 1) })
	})
	run(t, "a small one", func(t *testing.T, c *cluster) {
		web := c.deploy(workload.Deployment, 0, 1)
		c.update(defaults).mustRemove(0, 1)
		web.wantMostDown(t, 1)
	})
}

func TestTheRequestsGrowLinearly(t *testing.T) {
	perNode := map[int]int{}
	for _, size := range []int{20, 200} {
		run(t, "a scale-in", func(t *testing.T, c *cluster) {
			slots := make([]int, size)
			for i := range slots {
				slots[i] = i
			}
			c.deploy(workload.StatefulSet, slots...).startup = 15 * time.Second
			c.update(defaults).mustRemove(slots...)
			perNode[size] = c.calls / size
			if len(c.record) > 1000 {
				t.Errorf("the record keeps growing: %s", c.record)
			}
		})
	}
	if perNode[200] > perNode[20]*5/4 {
		t.Errorf("the requests for each node, by the number of nodes: %v", perNode)
	}
}
