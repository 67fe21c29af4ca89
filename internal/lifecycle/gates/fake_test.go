package gates_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/workload"
)

const (
	catchUp   = time.Minute
	drainTime = 10 * time.Second
	timeout   = 15 * time.Minute
	never     = 1000 * 24 * time.Hour
	// spare is a node that is never drained.
	spare = "spare"
)

// cluster has a controller that replaces an evicted pod at once.
type cluster struct {
	t  *testing.T
	mu sync.Mutex

	nodes     map[string]machine.Node
	apps      []*app
	record    string
	version   int
	unmet     error
	apiError  error
	calls     int
	serial    int
	progress  []string
	drainedAt map[string]time.Time
}

type app struct {
	workload.Ref
	replicas int
	pods     []pod
	// A new pod goes to target, and takes startup to be Ready. With no target it is unschedulable.
	target  string
	startup time.Duration
	// These describe new pods too.
	noNodeMatches, notReplaced bool
	// budget refuses every eviction but the drain's.
	budget bool
	// mostDown is the most pods that it has lacked after an eviction.
	mostDown int
}

type pod struct {
	uid, node        string
	created, readyAt time.Time
}

func run(t *testing.T, name string, test func(t *testing.T, c *cluster)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			test(t, &cluster{t: t, nodes: map[string]machine.Node{}, drainedAt: map[string]time.Time{}})
		})
	})
}

func nameOf(slot int) machine.Name {
	return machine.Name{Cluster: "c", Slot: machine.Slot{Pool: "a", Index: slot}, Generation: 1}
}

func node(slot int) string { return nameOf(slot).String() }

// deploy starts a workload with a pod, long Ready, in each of the slots.
func (c *cluster) deploy(kind string, slots ...int) *app {
	name := fmt.Sprint("app", len(c.apps))
	a := &app{replicas: len(slots), target: spare, startup: catchUp}
	a.Ref = workload.Ref{Kind: kind, CustomKind: kind == "Database", Namespace: "shop", Name: name, UID: name}
	for _, slot := range slots {
		a.pods = append(a.pods, c.newPod(node(slot), time.Now().Add(-time.Hour), 0))
	}
	c.apps = append(c.apps, a)
	return a
}

func (c *cluster) newPod(node string, created time.Time, startup time.Duration) pod {
	c.serial++
	return pod{uid: strconv.Itoa(c.serial), node: node, created: created, readyAt: created.Add(startup)}
}

func (a *app) view() workload.Workload {
	w := workload.Workload{Ref: a.Ref, Replicas: a.replicas}
	for _, p := range a.pods {
		seen := workload.Pod{Name: p.uid, UID: p.uid, Node: p.node, Since: p.created, Problem: "is not Ready"}
		seen.Unschedulable, seen.NoNodeMatches = p.node == "", p.node == "" && a.noNodeMatches
		if p.node != "" && !time.Now().Before(p.readyAt) {
			seen.Ready, seen.Since = true, p.readyAt
			w.Available++
		}
		w.Pods = append(w.Pods, seen)
	}
	if a.CustomKind {
		w.Replicas = len(w.Pods)
	}
	return w
}

func (c *cluster) evict(a *app, matches func(pod) bool) {
	before := len(a.pods)
	a.pods = slices.DeleteFunc(a.pods, matches)
	for len(a.pods) < before && !a.notReplaced {
		a.pods = append(a.pods, c.newPod(a.target, time.Now(), a.startup))
	}
	a.mostDown = max(a.mostDown, a.replicas-a.view().Available)
}

func (c *cluster) change(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cluster) after(d time.Duration, change func()) {
	time.AfterFunc(d, func() { c.change(change) })
}

func (c *cluster) call(answer func()) (err error) {
	c.change(func() {
		c.calls++
		err = c.apiError
		if err == nil {
			answer()
		}
	})
	return err
}

// Node has every node Ready unless the test says otherwise.
func (c *cluster) Node(_ context.Context, name string) (n machine.Node, found bool, err error) {
	err = c.call(func() {
		n, found = c.nodes[name]
		n.Ready = n.Ready || !found
	})
	return n, true, err
}

func (c *cluster) CheckCondition(context.Context, spec.GateCondition) (unmet error) {
	err := c.call(func() { unmet = c.unmet })
	return errors.Join(err, unmet)
}

func (c *cluster) WorkloadsOn(_ context.Context, node string) (found []workload.Workload, err error) {
	err = c.call(func() {
		for _, a := range c.apps {
			if slices.ContainsFunc(a.pods, func(p pod) bool { return p.node == node }) {
				found = append(found, a.view())
			}
		}
	})
	return found, err
}

func (c *cluster) Workload(_ context.Context, ref workload.Ref) (found workload.Workload, err error) {
	found.Ref = ref
	err = c.call(func() {
		if i := slices.IndexFunc(c.apps, func(a *app) bool { return a.Ref == ref }); i >= 0 {
			found = c.apps[i].view()
		}
	})
	return found, err
}

func (c *cluster) EvictPod(_ context.Context, _, name string) (refused bool, err error) {
	isIt := func(p pod) bool { return p.uid == name }
	err = c.call(func() {
		a := c.apps[slices.IndexFunc(c.apps, func(a *app) bool { return slices.ContainsFunc(a.pods, isIt) })]
		refused = a.budget
		if !refused {
			c.evict(a, isIt)
		}
	})
	return refused, err
}

func (c *cluster) DrainRecord(context.Context) (text, version string, err error) {
	err = c.call(func() { text, version = c.record, strconv.Itoa(c.version) })
	return text, version, err
}

func (c *cluster) SaveDrainRecord(_ context.Context, text, version string) (conflict error) {
	err := c.call(func() {
		if version != strconv.Itoa(c.version) {
			conflict = errors.New("the object has been modified")
			return
		}
		c.record = text
		c.version++
	})
	return errors.Join(err, conflict)
}

// update is one run of one stack.
type update struct {
	*gates.Keeper
	c         *cluster
	ctx       context.Context
	successor gates.Successor
	phase     machine.Phase
	// slots is the pool's lock.
	slots chan struct{}
	// killed makes a removal end after its evictions.
	killed bool
}

func (c *cluster) update(settings spec.Gates) *update {
	return &update{c: c, ctx: c.t.Context(), successor: gates.SuccessorServes, phase: machine.Joined, slots: make(chan struct{}, 4),
		Keeper: &gates.Keeper{
			Cluster: c, Settings: settings, ClusterID: "ours", Shapes: "new", Unwanted: func(string) bool { return false },
			Progress: func(_ context.Context, message string) { c.change(func() { c.progress = append(c.progress, message) }) },
		}}
}

// remove does what the lifecycle does with a passage.
func (u *update) remove(slot int) error {
	vm := machine.VM{Name: nameOf(slot), PoweredOn: true, Status: machine.Status{Phase: u.phase}}
	passage, err := u.Pass(u.ctx, gates.Departure{VM: vm, Exists: true, Successor: u.successor}, func(context.Context) (func(), error) {
		u.slots <- struct{}{}
		return func() { <-u.slots }, nil
	})
	if err != nil {
		return err
	}
	defer passage.Release()
	if err := passage.MoveReplicas(u.ctx); err != nil {
		return err
	}
	// Others look in between the record and the evictions.
	if err := wait.Pause(u.ctx, drainTime/2); err != nil {
		return err
	}
	u.c.change(func() {
		u.c.drainedAt[node(slot)] = time.Now()
		for _, a := range u.c.apps {
			u.c.evict(a, func(p pod) bool { return p.node == node(slot) })
		}
	})
	if u.killed {
		return nil
	}
	return errors.Join(wait.Pause(u.ctx, drainTime/2), passage.Finish(u.ctx))
}

// mustRemove removes nodes side by side.
func (u *update) mustRemove(slots ...int) {
	var group sync.WaitGroup
	for _, slot := range slots {
		group.Go(func() {
			if err := u.remove(slot); err != nil {
				u.c.t.Error(err)
			}
		})
	}
	group.Wait()
}

// takes wants some work to last that long, give or take a drain and a few polls.
func takes(t *testing.T, want time.Duration, work func()) {
	t.Helper()
	began := time.Now()
	work()
	if took := time.Since(began); (took - want).Abs() > drainTime+5*time.Second {
		t.Errorf("took %s, want %s", took, want)
	}
}

func (a *app) wantMostDown(t *testing.T, want int) {
	t.Helper()
	if a.mostDown != want {
		t.Errorf("%d pods were down at once, want %d", a.mostDown, want)
	}
}
