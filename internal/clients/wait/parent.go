package wait

import (
	"context"
	"os"
)

// WhileParentLives returns a context that ends when the parent process does, except on Windows. Otherwise a plugin would keep its
// secrets and sessions after the engine was killed: a provider for five minutes, and a policy pack for ever.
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
