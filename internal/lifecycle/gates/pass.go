package gates

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrClosed is wrapped by the error of a node that has waited at a gate until the deadline.
var ErrClosed = errors.New("gates.timeout has passed")

// closed is a gate that a node waits at.
type closed struct {
	// waitsFor reads on from "waits for".
	waitsFor, remedy string
	// deadline is zero if the wait has a bound of its own.
	deadline time.Time
	// cause is set if the API has failed.
	cause error
}

func (c *closed) Error() string { return "waiting for " + c.waitsFor }

func (c *closed) isOverdue() bool { return !c.deadline.IsZero() && !time.Now().Before(c.deadline) }

func (c *closed) failure(node string) error {
	if c.cause != nil {
		return fmt.Errorf("%s stays, since its gates cannot be checked: %w", node, c.cause)
	}
	return fmt.Errorf("%s stays: %w, and it still waits for %s; %s", node, ErrClosed, c.waitsFor, c.remedy)
}

// Lock takes what else a removal needs.
type Lock func(ctx context.Context) (release func(), err error)

// waiter is one node at the gates.
type waiter struct {
	*Keeper
	Departure
	node string
	lock Lock
	// These say since when it has waited at all, has been held, and has had errors from the API.
	since, heldSince, failingSince time.Time
	// recovered spares a poll the workloads that an earlier one has seen recover.
	recovered map[eviction]bool
}

// eviction names an entry of the record.
type eviction struct{ node, workloadUID string }

// Pass returns once a machine may be drained, with the lock taken and the drain recorded. The gates are checked last under the
// lock, but it is not held while they are closed, since joins and the removals of dead nodes need it.
func (k *Keeper) Pass(ctx context.Context, departure Departure, lock Lock) (*Passage, error) {
	w := &waiter{Keeper: k, Departure: departure, node: departure.VM.Name.String(), lock: lock, recovered: map[eviction]bool{}}
	passage, err := w.enter(ctx)
	var shown string
	for {
		gate, isClosed := errors.AsType[*closed](err)
		if !isClosed {
			return passage, err
		}
		if gate.isOverdue() {
			return nil, gate.failure(w.node)
		}
		if gate.waitsFor != shown {
			shown = gate.waitsFor
			k.Progress(ctx, w.node+" waits for "+shown)
		}
		passage, err = w.poll(ctx)
	}
}

// poll looks once more. A pool's workers take turns, so that the requests do not grow with the number that wait. Control
// planes are few, and the removal of one may begin with that of another.
func (w *waiter) poll(ctx context.Context) (passage *Passage, err error) {
	if !w.VM.Name.IsControlPlane() {
		var release func()
		err := interruptible(ctx, func(ctx context.Context) (err error) {
			release, err = w.acquire(ctx, w.VM.Name.Pool)
			return err
		})
		if err != nil {
			return nil, err
		}
		defer release()
	}
	err = w.asClosed(w.look(ctx))
	if err == nil {
		passage, err = w.enter(ctx)
	}
	if gate, isClosed := errors.AsType[*closed](err); isClosed && !gate.isOverdue() {
		if err := pause(ctx); err != nil {
			return nil, fmt.Errorf("%s stays, %s: %w", w.node, gate.Error(), err)
		}
	}
	return passage, err
}

// look checks the gates and changes nothing.
func (w *waiter) look(ctx context.Context) error {
	condition, err := w.checkNode(ctx)
	if err != nil || condition != serving || !w.keepsRecord() {
		return err
	}
	r, _, err := w.read(ctx)
	if err != nil {
		return err
	}
	return w.check(ctx, r, w.workloadsOnce(ctx))
}

// enter takes the lock, and keeps it if the gates are open.
func (w *waiter) enter(ctx context.Context) (*Passage, error) {
	release, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	passage := &Passage{keeper: w.Keeper, node: w.node, release: release}
	clear(w.recovered)
	if err := w.begin(ctx, passage); err != nil {
		passage.Release()
		return nil, w.asClosed(err)
	}
	return passage, nil
}

// begin checks the gates and records the drain in one conditional write, so that two nodes never pass on the same evidence.
func (w *waiter) begin(ctx context.Context, passage *Passage) error {
	condition, err := w.checkNode(ctx)
	if err != nil || condition == outside || !w.keepsRecord() {
		return err
	}
	return w.edit(ctx, func(r *record) (changed bool, err error) {
		onNode := w.workloadsOnce(ctx)
		if condition == serving {
			if err := w.check(ctx, r, onNode); err != nil {
				return false, err
			}
		}
		workloads, err := onNode()
		if err != nil {
			return false, err
		}
		passage.open(r, w.Successor, workloads, condition)
		return true, nil
	})
}

// asClosed turns an error of the API into a gate that stays closed for a while.
func (w *waiter) asClosed(err error) error {
	if _, isClosed := errors.AsType[*closed](err); isClosed {
		w.failingSince = time.Time{}
		return err
	}
	if err == nil {
		return nil
	}
	return &closed{waitsFor: "the API: " + err.Error(), cause: err, deadline: startOnce(&w.failingSince).Add(apiPatience)}
}

// startOnce sets a time to now if it is not set, and returns it.
func startOnce(since *time.Time) time.Time {
	if since.IsZero() {
		*since = time.Now()
	}
	return *since
}
