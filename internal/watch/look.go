package watch

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	// askTimeout is for a small request, listTimeout for all VMs or Nodes, and readTimeout for what runs Pulumi.
	askTimeout  = 15 * time.Second
	listTimeout = time.Minute
	readTimeout = 3 * time.Minute

	etcdInterval = 30 * time.Second
	// listInterval bounds how long a change can go unseen that is not reported as one.
	listInterval = 10 * time.Minute
)

// sight is what the looks so far have shown. Its Observation lacks the time and the history.
type sight struct {
	Observation
	// digest and attempts are as the cluster last had them. A change to either says that the state has changed.
	digest            string
	attempts          map[Kind]Attempt
	listed, askedEtcd time.Time
	// lastReady has when each Node was last seen Ready.
	lastReady map[string]time.Time
	// pools and autoscaled follow from the settings.
	pools      []spec.Pool
	autoscaled bool
}

func ask[T any](ctx context.Context, timeout time.Duration, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return request(ctx)
}

// look runs no Pulumi. With fresh, the state has just been read, and nothing is taken from an earlier look.
func (w *Watcher) look(ctx context.Context, fresh bool) {
	all := fresh || time.Since(w.seen.listed) >= listInterval
	if all {
		w.seen.listed = time.Now()
	}
	w.lookAtVMs(ctx, all || !w.seen.VMsKnown)
	if w.seen.VMsKnown && machine.IsStopped(w.seen.VMs) {
		// Nothing else is meant to answer.
		w.seen.Nodes, w.seen.Members, w.seen.Scale = nil, nil, nil
		delete(w.current.Unreachable, API)
		delete(w.current.Unreachable, Etcd)
		w.current.LastGoodLook = time.Now()
		w.publishSnapshot()
		return
	}
	wasSilent := w.seen.Nodes == nil
	w.noteSource(ctx, API, w.lookAtAPI(ctx, all || wasSilent, fresh))
	changed := wasSilent != (w.seen.Nodes == nil)
	if fresh || changed || time.Since(w.seen.askedEtcd) >= etcdInterval {
		w.lookAtEtcd(ctx)
	}
	if w.seen.VMsKnown && w.seen.Nodes != nil {
		w.current.LastGoodLook = time.Now()
	}
	w.publishSnapshot()
	w.lookAtAutoscaler(ctx, fresh)
}

func timeoutFor(all bool) time.Duration {
	if all {
		return listTimeout
	}
	return askTimeout
}

func (w *Watcher) lookAtVMs(ctx context.Context, all bool) {
	vms, err := ask(ctx, timeoutFor(all), func(ctx context.Context) ([]machine.VM, error) { return w.stack.VMs(ctx, all) })
	w.seen.VMsKnown = w.noteSource(ctx, VCenter, err)
	if w.seen.VMsKnown {
		w.seen.VMs = vms
	}
}

func (w *Watcher) lookAtAPI(ctx context.Context, all, fresh bool) error {
	w.seen.Nodes = nil
	// This read needs etcd's quorum, where the Nodes may come from a cache.
	digest, err := ask(ctx, askTimeout, w.stack.AppliedDigest)
	if err != nil {
		return err
	}
	if err := w.journal.refresh(ctx); err != nil {
		return err
	}
	nodes, err := ask(ctx, timeoutFor(all), func(ctx context.Context) (map[string]machine.Node, error) { return w.stack.Nodes(ctx, all) })
	if err != nil {
		return err
	}
	attempts := w.journal.last().Attempts
	for kind, attempt := range attempts {
		known := w.seen.attempts[kind]
		endedSince := attempt.Result != "" && (known.Result == "" || !known.Seen.Equal(attempt.Seen))
		w.outdated = w.outdated || endedSince && attempt.Watcher != w.id && (!fresh || w.seen.attempts != nil)
	}
	// The state has an update's digest from its start, and the cluster from its end.
	if digest != w.seen.digest && (digest != w.seen.Applied.Digest || w.seen.Applied.Unfinished && !fresh) {
		w.outdated, w.reads = true, 0
	}
	w.seen.noteNodes(nodes, time.Now())
	w.seen.digest, w.seen.attempts = digest, attempts
	return nil
}

// noteNodes believes of no Node that it has been NotReady since before it was last seen Ready. A clock that is wrong, the
// node's or this machine's, would otherwise have a node replaced that only reboots.
func (s *sight) noteNodes(nodes map[string]machine.Node, now time.Time) {
	lastReady := make(map[string]time.Time, len(nodes))
	for name, node := range nodes {
		lastReady[name] = s.lastReady[name]
		if node.Ready {
			lastReady[name] = now
		} else if node.Since.Before(lastReady[name]) {
			node.Since = lastReady[name]
			nodes[name] = node
		}
	}
	s.Nodes, s.lastReady = nodes, lastReady
}

func (w *Watcher) lookAtEtcd(ctx context.Context) {
	if w.seen.Applied.Cluster.IsHosted() {
		return
	}
	members, err := ask(ctx, 2*askTimeout, func(ctx context.Context) (quorum.Members, error) {
		return w.stack.Members(ctx, w.seen.controlPlanes(), w.seen.Nodes != nil)
	})
	w.seen.Members, w.seen.askedEtcd = nil, time.Now()
	if w.noteSource(ctx, Etcd, err) {
		w.seen.Members = members
	}
}
