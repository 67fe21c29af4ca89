package provider

import (
	"context"
	"errors"
	"slices"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"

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

// cancel is called on an interrupt, and before the engine ends the provider.
func (s *session) cancel(ctx context.Context) error {
	s.interruption.ask()
	s.countSteps(ctx, 0)
	return nil
}

// countSteps logs out once the last step has ended.
func (s *session) countSteps(ctx context.Context, steps int) {
	if s.interruption.count(steps) && s.vcenter != nil {
		// A session that cannot be ended expires by itself.
		_ = s.vcenter.Close(context.WithoutCancel(ctx))
	}
}

// step runs one of the engine's steps. An interrupt ends it, unless it works on the named machine and that is in hand.
func (s *session) step(ctx context.Context, name string, run func(context.Context) error) error {
	s.countSteps(ctx, 1)
	defer s.countSteps(ctx, -1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.interruption.asked, func() {
		if s.inHand(ctx, name) {
			p.GetLogger(ctx).Infof("finishing %s, and then stopping; interrupt again to stop at once", name)
		} else {
			cancel(errInterrupted)
		}
	})()
	err := run(ctx)
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errInterrupted) {
		return errInterrupted
	}
	return err
}

// inHand tells whether a machine's slot is half way between two states of rest. One that still waits for its turn is not.
func (s *session) inHand(ctx context.Context, text string) bool {
	if s.fleet == nil {
		return false
	}
	name, isMachine := machine.ParseName(s.config.Cluster.Name, text)
	if !isMachine {
		return false
	}
	// If vCenter cannot tell, the step could not finish either.
	vms, _ := s.fleet.List(ctx, func(other machine.Name) bool { return other.Slot == name.Slot })
	return slices.ContainsFunc(vms, func(vm machine.VM) bool {
		switch vm.Status.Phase {
		case machine.Joining, machine.Leaving, machine.Left:
			return true
		case machine.Joined:
			succeeds := slices.ContainsFunc(vms, func(other machine.VM) bool { return vm.Name.Succeeds(other.Name) })
			return vm.Status.Untried || succeeds
		}
		return false
	})
}
