package wait

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

var errNotYet = errors.New("not yet")

func TestFor(t *testing.T) {
	const timeout = 10 * time.Second
	tests := map[string]struct {
		attempt func(ctx context.Context, n int) error
		want    string
		took    time.Duration
	}{
		"a first success costs no pause": {func(context.Context, int) error { return Final(nil) }, "<nil>", 0},
		"it tries until it succeeds": {func(_ context.Context, n int) error {
			if n < 3 {
				return errNotYet
			}
			return nil
		}, "<nil>", 2 * interval},
		"a final error ends it":         {func(context.Context, int) error { return Final(errNotYet) }, "not yet", 0},
		"the deadline gives the reason": {func(context.Context, int) error { return errNotYet }, "timed out: not yet", timeout},
		"an attempt that the deadline cuts off does not hide the reason": {func(ctx context.Context, n int) error {
			if n == 1 {
				return errNotYet
			}
			<-ctx.Done()
			return ctx.Err()
		}, "timed out: not yet", timeout},
		"an inner wait's final error does not end the outer": {func(ctx context.Context, _ int) error {
			return For(ctx, time.Minute, func(context.Context) error { return Final(errNotYet) })
		}, "timed out: not yet", timeout},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, n := time.Now(), 0
				err := For(t.Context(), timeout, func(ctx context.Context) error {
					n++
					return test.attempt(ctx, n)
				})
				if took := time.Since(start); fmt.Sprint(err) != test.want || took != test.took {
					t.Errorf("got %v after %s, want %s after %s", err, took, test.want, test.took)
				}
				if errors.Is(err, ErrTimeout) != (test.took == timeout) {
					t.Errorf("ErrTimeout must mark a wait that ran out, and no other: %v", err)
				}
			})
		})
	}
}

func TestCancellationIsNotATimeout(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := For(ctx, time.Minute, func(context.Context) error {
		cancel()
		return errNotYet
	})
	if !errors.Is(err, context.Canceled) || !errors.Is(err, errNotYet) || errors.Is(err, ErrTimeout) {
		t.Errorf("got %v, want the cancellation and the last reason", err)
	}
}

func TestValueIsThatOfTheAttemptThatSucceeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := 0
		got, err := Value(t.Context(), time.Minute, func(context.Context) (int, error) {
			n++
			if n < 3 {
				return n, errNotYet
			}
			return n, nil
		})
		if got != 3 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	})
}
