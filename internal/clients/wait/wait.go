// Package wait repeats an attempt until it succeeds or a deadline passes.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const interval = time.Second

// ErrTimeout is wrapped by the error of a wait that ran out of time.
var ErrTimeout = errors.New("timed out")

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final marks an error that no further attempt can cure. It keeps nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{err}
}

// For calls attempt until it returns nil or a Final error. At the deadline it reports why the last
// attempt failed, which says more than the deadline does.
func For(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	return Paced(ctx, timeout, func(ctx context.Context) error { return Pause(ctx, interval) }, attempt)
}

// WithBackoff is For with short pauses at first, for what usually takes a moment.
func WithBackoff(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	pause := interval / 16
	return Paced(ctx, timeout, func(ctx context.Context) error {
		pause = min(2*pause, interval)
		return Pause(ctx, pause)
	}, attempt)
}

// Paced is For with the caller's own pause, which fails only with the context's error.
func Paced(ctx context.Context, timeout time.Duration, pause, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var last error
	for {
		err := attempt(ctx)
		if err == nil {
			return nil
		}
		// The mark is dropped here, so that it does not end an outer wait too.
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if err := pause(ctx); errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w: %w", err, last)
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrTimeout, last)
		}
	}
}

// Pause sleeps, unless the context ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Value is like For, but returns the result of the last attempt.
func Value[T any](ctx context.Context, timeout time.Duration, attempt func(context.Context) (T, error)) (T, error) {
	var value T
	err := For(ctx, timeout, func(ctx context.Context) (err error) {
		value, err = attempt(ctx)
		return err
	})
	return value, err
}

// Retrying repeats an attempt only after an error that it picks, such as a conflict between two writers. It takes the place of
// client-go's retry.OnError, which returns nil for an attempt that has timed out.
func Retrying(ctx context.Context, timeout time.Duration, again func(error) bool, attempt func(context.Context) error) error {
	return WithBackoff(ctx, timeout, func(ctx context.Context) error {
		err := attempt(ctx)
		if again(err) {
			return err
		}
		return Final(err)
	})
}
