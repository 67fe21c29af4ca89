package watch

import (
	"context"
	"errors"
	"strings"
	"time"
)

// claimInterval is well within claimLife.
const claimInterval = 10 * time.Second

// outcome is how an action has ended.
type outcome struct {
	action Action
	result Result
	err    error
}

// start does nothing if another watcher has just begun the same.
func (w *Watcher) start(ctx context.Context, action Action) {
	if ctx.Err() != nil || w.outdated {
		return
	}
	began, claimed := time.Now(), false
	_, err := w.journal.edit(ctx, func(h History) History {
		claimed = h.allows(action, began)
		if !claimed {
			return h
		}
		return h.Begin(action, w.id, began)
	})
	if !claimed {
		return
	}
	if err != nil && ctx.Err() == nil {
		w.log.Warn("cannot record the action in the cluster yet", "action", action.Kind, "error", err.Error())
	}
	w.current.Running[action.Kind] = began
	digest := w.seen.Applied.Digest
	go func() { w.ended <- w.perform(ctx, digest, action, began) }()
}

// perform runs beside the loop.
func (w *Watcher) perform(ctx context.Context, digest string, action Action, began time.Time) outcome {
	log := w.log.With("action", action.Kind, "reason", action.Reason)
	// What has begun is recorded to its end, also while the watcher stops.
	recording := context.WithoutCancel(ctx)
	record := func(result Result) {
		// The journal keeps what it cannot write.
		_, _ = w.journal.edit(recording, func(h History) History { return h.End(action.Kind, w.id, began, result, time.Now()) })
	}
	log.Info("started")
	w.announce(recording, action, "started", nil)

	done := make(chan error, 1)
	go func() { done <- w.stack.Do(ctx, digest, action) }()
	ticker := time.NewTicker(claimInterval)
	defer ticker.Stop()
	ended := outcome{action: action}
	for ended.result == "" {
		select {
		case <-ticker.C:
		case ended.err = <-done:
			ended.result = resultOf(ctx, ended.err)
		}
		record(ended.result)
	}

	log = log.With("seconds", int(time.Since(began).Seconds()))
	switch ended.result {
	case Succeeded:
		log.Info(string(ended.result))
	case Failed:
		log.Error(string(ended.result), "error", ended.err.Error())
	default:
		log.Info(string(ended.result), "cause", ended.err.Error())
	}
	w.announce(recording, action, string(ended.result), ended.err)
	return ended
}

func resultOf(ctx context.Context, err error) Result {
	switch {
	case err == nil:
		return Succeeded
	case errors.Is(err, ErrPostponed):
		return Postponed
	case ctx.Err() != nil:
		return Interrupted
	}
	return Failed
}

// announce publishes an Event with a reason such as RepairStarted.
func (w *Watcher) announce(ctx context.Context, action Action, stage string, cause error) {
	event := Event{Warning: stage == string(Failed), Reason: capital(string(action.Kind)) + capital(stage), Message: capital(action.Reason)}
	if len(action.Repairs) == 1 {
		event.Node = action.Repairs[0]
	}
	if cause != nil {
		event.Message += ": " + cause.Error()
	}
	w.publish(ctx, event)
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (w *Watcher) noteEnd(ended outcome) {
	kind := ended.action.Kind
	delete(w.current.Running, kind)
	if w.current.Actions[kind] == nil {
		w.current.Actions[kind] = map[Result]int{}
	}
	w.current.Actions[kind][ended.result]++
	w.outdated = true
	if ended.result == Failed && len(ended.action.Scale) > 0 {
		w.failedScale = &ended
	}
}
