package gates

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/clients/wait"
)

var errInterrupted = errors.New("stopped by an interrupt; the next update goes on from here")

type interruptKey struct{}

// WithInterrupt makes every wait at a gate end with interrupt, even in a step that is otherwise left to finish.
func WithInterrupt(ctx, interrupt context.Context) context.Context {
	return context.WithValue(ctx, interruptKey{}, interrupt)
}

// interruptible runs a wait that fails only when its context ends.
func interruptible(ctx context.Context, await func(context.Context) error) error {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	if interrupt, found := ctx.Value(interruptKey{}).(context.Context); found {
		stop := context.AfterFunc(interrupt, cancel)
		defer stop()
	}
	err := await(waiting)
	if err != nil && ctx.Err() == nil {
		return errInterrupted
	}
	return err
}

func pause(ctx context.Context) error {
	return interruptible(ctx, func(ctx context.Context) error { return wait.Pause(ctx, pollInterval) })
}
