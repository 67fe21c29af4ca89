package inputs

import (
	"context"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// settleTimeout outlasts the slowest resource that a cluster may be put in, an SDDC.
const settleTimeout = 6 * time.Hour

// Settled is an output once the engine has answered for it.
type Settled struct {
	Value any
	// Known is false in a preview that has yet to make the resource, and after a failure.
	Known  bool
	Secret bool
}

// Settle waits for an output. An Apply would not do, since it never runs for a value that is unknown or has failed.
func Settle(ctx context.Context, output pulumi.Output) (Settled, error) {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	done := make(chan Settled, 1)
	go func() {
		var settled Settled
		seen := output.ApplyT(func(value any) bool {
			settled.Value, settled.Known = value, true
			return true
		})
		// Of the SDK's public functions, this one returns whatever becomes of the output.
		settled.Secret = pulumi.IsSecret(seen)
		done <- settled
	}()
	select {
	case settled := <-done:
		return settled, nil
	case <-ctx.Done():
		return Settled{}, ctx.Err()
	}
}
