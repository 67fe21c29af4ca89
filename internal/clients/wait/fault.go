package wait

import (
	"context"
	"errors"
	"time"
)

type faultError struct{ error }

func (e faultError) Unwrap() error { return e.error }

// Fault marks an error that shows something to be broken, and not just slow. It keeps nil.
func Fault(err error) error {
	if err == nil {
		return nil
	}
	return faultError{err}
}

// IsFault tells whether an error was marked by Fault.
func IsFault(err error) bool {
	_, marked := errors.AsType[faultError](err)
	return marked
}

// FailFast ends a wait early, once its attempts have returned faults for this long in total. Programs that
// start together do fail for a while, so the first fault proves nothing.
func FailFast(patience time.Duration, attempt func(context.Context) error) func(context.Context) error {
	last := time.Now()
	return func(ctx context.Context) error {
		err := attempt(ctx)
		spent := time.Since(last)
		last = last.Add(spent)
		if !IsFault(err) {
			return err
		}
		patience -= spent
		if patience <= 0 {
			return Final(err)
		}
		return err
	}
}
