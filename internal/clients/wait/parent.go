package wait

import (
	"context"
	"os"
)

// WhileParentLives also ends when the process that started this one has, except on Windows. A plugin would else
// keep its secrets and sessions after its engine was killed: a provider for five minutes, and a policy pack for ever.
func WhileParentLives(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	parent := os.Getppid()
	go func() {
		defer cancel()
		for os.Getppid() == parent {
			if Pause(ctx, interval) != nil {
				return
			}
		}
	}()
	return ctx, cancel
}
