package operations

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/watch"
)

// A watcher runs each action in a process of its own. An operation has this process's environment to itself if its stack uses
// ESC, which would hold up every other stack and every backup. And what an update takes of memory is given back.

// ActionCommand is the hidden command that calls ServeAction.
const ActionCommand = "watch-action"

// upkeepTimeout ends a backup or a defragmentation that hangs. An update's steps have deadlines of their own.
const upkeepTimeout = 2 * time.Hour

// actionOrder is what the process reads from its standard input.
type actionOrder struct {
	Stack    string       `json:"stack"`
	StackDir string       `json:"stackDir"`
	Digest   string       `json:"digest"`
	Action   watch.Action `json:"action"`
}

// actionNews is a line of its standard output. The last has Ended.
type actionNews struct {
	Event     Event  `json:"event,omitzero"`
	Ended     bool   `json:"ended,omitempty"`
	Error     string `json:"error,omitempty"`
	Postponed bool   `json:"postponed,omitempty"`
}

// Do implements watch.Stack.
func (w *Watched) Do(ctx context.Context, digest string, action watch.Action) error {
	if !action.Kind.IsUpdate() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, upkeepTimeout)
		defer cancel()
	}
	var last actionNews
	// By its path, since a pipeline may have put a new checkout in the place of the working directory.
	dir := w.stack.engine.Project.Root
	complaints, exit := automation.RunSelf(ctx, dir, ActionCommand, func(orders io.Writer, news io.Reader) {
		// A process that gets no order says so.
		_ = json.NewEncoder(orders).Encode(actionOrder{Stack: w.name, StackDir: w.dir, Digest: digest, Action: action})
		last = w.logNews(ctx, action.Kind, news)
	})
	switch {
	case errors.Is(exit, fs.ErrNotExist):
		return fmt.Errorf("the watcher's executable or working directory is gone, as after an upgrade; restart the watcher: %w", exit)
	case !last.Ended:
		w.setLockChecked(false)
		return w.redact(fmt.Errorf("its process has given no result: %w\n%s", cmp.Or(exit, io.ErrUnexpectedEOF), complaints))
	case last.Postponed:
		return w.redact(fmt.Errorf("%w: %s", watch.ErrPostponed, last.Error))
	case last.Error != "":
		// Pulumi itself may have been killed.
		w.setLockChecked(false)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			last.Error = fmt.Sprintf("stopped, since it had not ended after %.0f hours: %s", upkeepTimeout.Hours(), last.Error)
		}
		return w.redact(errors.New(last.Error))
	}
	return nil
}

func (w *Watched) logNews(ctx context.Context, kind watch.Kind, from io.Reader) (last actionNews) {
	// The plan and the update give the same warnings.
	warned := map[Event]bool{}
	for lines := json.NewDecoder(from); ; {
		var news actionNews
		if err := lines.Decode(&news); err != nil {
			// The process must not block on a full pipe.
			_, _ = io.Copy(io.Discard, from)
			return last
		}
		last = news
		level := slog.LevelInfo
		if news.Event.Warning {
			if warned[news.Event] {
				continue
			}
			level, warned[news.Event] = slog.LevelWarn, true
		}
		if news.Event.Message != "" {
			w.log.Log(ctx, level, "progress", "action", kind, "subject", news.Event.Subject, "detail", w.redactText(news.Event.Message))
		}
	}
}

// ServeAction carries out the action that a watcher sends. It stops cleanly if that watcher is killed.
func ServeAction(ctx context.Context, from io.Reader, to io.Writer) error {
	var order actionOrder
	if err := json.NewDecoder(from).Decode(&order); err != nil {
		return fmt.Errorf("this command is for `slipway watch` to run: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// However the pipe ends, the watcher is gone.
		_, _ = io.Copy(io.Discard, from)
		stop()
	}()
	var mu sync.Mutex
	tell := func(news actionNews) error {
		mu.Lock()
		defer mu.Unlock()
		return json.NewEncoder(to).Encode(news)
	}
	// Nobody may be left to hear of the progress.
	stack, err := Open(ctx, order.Stack, Options{StackDir: order.StackDir, Progress: func(event Event) { _ = tell(actionNews{Event: event}) }})
	if err == nil {
		err = stack.carryOut(ctx, order.Digest, order.Action)
	} else {
		err = readError(ctx, err)
	}
	last := actionNews{Ended: true, Postponed: errors.Is(err, ErrLocked) || errors.Is(err, ErrSuperseded) || errors.Is(err, ErrUnfinished)}
	if err != nil {
		last.Error = err.Error()
	}
	return tell(last)
}

// readError drops what Pulumi says of a read that was interrupted.
func readError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("it had changed nothing yet")
	}
	return err
}

func (s *Stack) carryOut(ctx context.Context, digest string, action watch.Action) error {
	applied, err := s.LastApplied(ctx)
	switch {
	case err != nil:
		return readError(ctx, err)
	case action.Kind == watch.Backup:
		return s.WithApplied(ctx, applied, func(s *Stack) error {
			saved, err := s.StoreBackup(ctx, applied.Spec.Name)
			if err == nil {
				s.engine.Report(Event{Message: "stored " + saved.Name})
			}
			return err
		})
	case applied.Digest != digest:
		return ErrSuperseded
	case action.Kind == watch.Defragment:
		return s.WithApplied(ctx, applied, func(s *Stack) error {
			_, err := s.Defragment(ctx, applied.Spec.Name)
			return err
		})
	}
	request := RepairRequest{Replace: action.Replace, Renew: action.Renew, Scale: action.Scale, Only: &override.Only{Machines: action.Retires}}
	plan, err := s.PlanRepair(ctx, applied, request)
	if err != nil {
		return readError(ctx, err)
	}
	if err := action.Check(plan.Forecast); err != nil {
		return err
	}
	return s.Repair(ctx, applied, request, plan)
}
