package provider

import (
	"context"
	"errors"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
)

var errInterrupted = errors.New("stopped by an interrupt; the next update goes on from here")

// interruption is the engine's request to stop: the first Ctrl-C, or the end of the run. At the second Ctrl-C the
// engine ends the provider, which every step survives.
type interruption struct {
	asked context.Context
	ask   context.CancelFunc

	mu      sync.Mutex
	running int
}

func newInterruption() *interruption {
	i := &interruption{}
	i.asked, i.ask = context.WithCancel(context.Background())
	return i
}

// count notes that a step begins or ends, and tells whether the provider has nothing more to do.
func (i *interruption) count(steps int) (over bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.running += steps
	return i.running == 0 && i.asked.Err() != nil
}

// steps runs the engine's calls of one role, so that an interrupt ends them and the last one logs out.
type steps struct {
	interruption *interruption
	vcenter      VCenter
	// mustFinish tells whether an interrupt has to wait for the work on a machine.
	mustFinish func(ctx context.Context, machine string) bool
}

// Cancel logs out, unless a step is still running.
func (s steps) Cancel(ctx context.Context) { s.count(ctx, 0) }

func (s steps) count(ctx context.Context, change int) {
	if over := s.interruption.count(change); over {
		// A session that cannot be ended expires by itself.
		_ = s.vcenter.Close(context.WithoutCancel(ctx))
	}
}

// run runs one step. name is that of the machine that it works on, if any.
func (s steps) run(ctx context.Context, name string, step func(context.Context) error) error {
	s.count(ctx, 1)
	defer s.count(ctx, -1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := context.AfterFunc(s.interruption.asked, func() {
		if s.mustFinish(ctx, name) {
			p.GetLogger(ctx).Infof("finishing %s, and then stopping; interrupt again to stop at once", name)
		} else {
			cancel(errInterrupted)
		}
	})
	defer stopWatching()
	err := step(gates.WithInterrupt(context.WithValue(ctx, stopStep{}, cancel), s.interruption.asked))
	if fenced, stopped := errors.AsType[machine.Fenced](context.Cause(ctx)); stopped {
		return fenced
	}
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errInterrupted) {
		return errInterrupted
	}
	return err
}
