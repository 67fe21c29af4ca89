package watch

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

const (
	lookInterval = 10 * time.Second
	// longestReadPause bounds the back-off between reads of the state.
	longestReadPause = 5 * time.Minute
)

// Watcher looks after one stack. Status, Snapshot and Wake are safe for concurrent use.
type Watcher struct {
	stack   Stack
	log     *slog.Logger
	id      string
	journal *journal
	// interval is lookInterval, except in the longest tests.
	interval time.Duration

	status   atomic.Pointer[Status]
	snapshot atomic.Pointer[autoscaler.Snapshot]
	wake     chan struct{}
	ended    chan outcome

	// The rest is the loop's own.
	hasState bool
	seen     sight
	// outdated says that the state is known to have changed since it was read.
	outdated bool
	// reads counts those since the state was last beyond doubt.
	reads    int
	lastRead time.Time
	// failedScale is a failure that the autoscaler has yet to hear of.
	failedScale *outcome
	// holds has those in force, and whether each has been published.
	holds map[Hold]bool
	// broken has the machines that the log has said are.
	broken map[string]bool
	// current is the next Status.
	current Status
}

// New returns a watcher for the stack with a name.
func New(name string, stack Stack, log *slog.Logger) *Watcher {
	w := &Watcher{
		stack: stack, log: log.With("stack", name), id: rand.Text(), journal: &journal{stack: stack}, interval: lookInterval,
		wake: make(chan struct{}, 1), ended: make(chan outcome), holds: map[Hold]bool{},
		current: Status{Stack: name, Unreachable: map[Source]string{}, Actions: map[Kind]map[Result]int{}, Running: map[Kind]time.Time{}},
	}
	w.publishStatus()
	return w
}

// Status does not wait for the loop.
func (w *Watcher) Status() Status { return *w.status.Load() }

// Wake asks for a look at once.
func (w *Watcher) Wake() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run returns once the context has ended and the running actions have stopped. No failure ends it.
func (w *Watcher) Run(ctx context.Context) {
	w.log.Info("watching")
	ticker := time.NewTicker(w.interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		w.turn(ctx)
		select {
		case <-ticker.C:
		case <-w.wake:
		case ended := <-w.ended:
			w.noteEnd(ended)
		case <-ctx.Done():
		}
	}
	// Finishing a node may outlast StallTime, and is no hang.
	for len(w.current.Running) > 0 {
		select {
		case <-ticker.C:
		case ended := <-w.ended:
			w.noteEnd(ended)
		}
		w.publishStatus()
	}
	if err := w.stack.Close(context.WithoutCancel(ctx)); err != nil {
		w.log.Warn("cannot log out of vCenter", "error", err.Error())
	}
	w.log.Info("stopped")
}

// turn starts an action only on a state and a cluster that it has just read whole.
func (w *Watcher) turn(ctx context.Context) {
	var decision Decision
	if w.hasState {
		w.look(ctx, false)
		decision = Decide(w.observation())
	}
	if w.shouldRead(decision) && w.read(ctx) {
		w.look(ctx, true)
		decision = Decide(w.observation())
		for _, action := range decision.Actions {
			w.start(ctx, action)
		}
	}
	if w.hasState && ctx.Err() == nil {
		w.seen.Memory = decision.Memory
		w.noteHolds(ctx, decision.Holds)
		w.noteSight(decision.Machines)
	}
	w.publishStatus()
}

func (w *Watcher) observation() Observation {
	o := w.seen.Observation
	o.Now, o.History = time.Now(), w.history()
	return o
}

// history counts this watcher's own actions as running, whatever the cluster says.
func (w *Watcher) history() History {
	history := w.journal.last()
	for kind := range w.current.Running {
		history = history.with(kind, Attempt{Seen: time.Now()})
	}
	return history
}

func (w *Watcher) cannotRead(source Source) bool {
	_, failing := w.current.Unreachable[source]
	return failing
}

func (w *Watcher) changing() bool { return w.history().changing(time.Now()) }

// shouldRead keeps Pulumi from running while nothing happens.
func (w *Watcher) shouldRead(decision Decision) bool {
	failing, doubtful := w.cannotRead(Backend), w.doubtsState(decision)
	if !failing && !doubtful {
		w.reads = 0
	}
	rested := time.Since(w.lastRead) >= min(pause(w.reads), longestReadPause)
	if failing {
		return rested
	}
	return !w.hasState || w.outdated || len(decision.Actions) > 0 || doubtful && rested
}

// doubtsState is true if credentials may have changed, or an update may have begun or ended unseen. The store is read with the state.
func (w *Watcher) doubtsState(decision Decision) bool {
	o := &w.seen
	if !w.hasState || w.changing() {
		return false
	}
	outage := decision.Memory.inOutage(time.Now())
	if !o.VMsKnown {
		return outage
	}
	if machine.IsStopped(o.VMs) || machine.CheckOwner(o.VMs, o.Applied.Owner) != nil {
		return false
	}
	planned := map[string]bool{}
	for _, entries := range o.Applied.Plan.Pools {
		for _, entry := range entries {
			planned[entry.Name] = true
		}
	}
	isNew := func(vm machine.VM) bool {
		name := vm.Name.String()
		return !planned[name] && !slices.Contains(o.Applied.Plan.Surplus, name)
	}
	// An update that renews only the kubeconfig leaves the digest as it was.
	awaitsRenewal := o.Applied.OwnProgram && o.Applied.kubeconfigIsDue(time.Now())
	return outage || o.Applied.Unfinished || awaitsRenewal || w.cannotRead(Store) || slices.ContainsFunc(o.VMs, isNew)
}

func (w *Watcher) read(ctx context.Context) (ok bool) {
	applied, err := ask(ctx, readTimeout, w.stack.Read)
	w.reads, w.lastRead = w.reads+1, time.Now()
	if !w.noteSource(ctx, Backend, err) {
		return false
	}
	if applied.ClusterID != w.seen.Applied.ClusterID {
		w.seen = sight{}
	}
	if applied.Digest != w.seen.Applied.Digest {
		w.log.Info("read the settings last applied", "cluster", applied.Cluster.Name, "digest", applied.Digest)
	}
	w.hasState, w.outdated, w.seen.Applied = true, false, applied
	w.seen.pools, w.seen.autoscaled = applied.Cluster.Pools(), autoscaler.Enabled(applied.Cluster)
	w.readStore(ctx)
	return true
}

func (w *Watcher) readStore(ctx context.Context) {
	if w.seen.Applied.backupEvery() == 0 {
		w.seen.LastBackup = time.Time{}
		w.noteSource(ctx, Store, nil)
		return
	}
	newest, err := ask(ctx, readTimeout, w.stack.LastBackup)
	if w.noteSource(ctx, Store, err) {
		w.seen.LastBackup = newest
	}
}
