package wait

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyFaultsUseUpPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, broken := time.Now(), errors.New("it crashes")
		err := For(t.Context(), time.Hour, FailFast(time.Minute, func(context.Context) error {
			// A slow pull lies between two bouts of crashes.
			if since := time.Since(start); since > 20*time.Second && since <= 10*time.Minute {
				return errors.New("it is starting")
			}
			return Fault(broken)
		}))
		if took := time.Since(start); !errors.Is(err, broken) || !IsFault(err) ||
			errors.Is(err, ErrTimeout) || took != 10*time.Minute+40*time.Second {
			t.Errorf("got %v after %s", err, took)
		}
	})
}
