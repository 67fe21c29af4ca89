package lifecycle_test

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// A diagnosis asks its questions together, so these change nothing. Only the endpoint can be reached.

func (w *world) Ping(_ context.Context, address netip.Addr) (now, expiry time.Time, err error) {
	if address.IsValid() || !w.quorate() {
		return now, expiry, errors.New("no route to host")
	}
	return time.Now().Add(w.clock), time.Now().Add(w.cluster.Certificates.Validity.Std()), nil
}

func (w *world) AskDirectly(context.Context, []quorum.Peer) quorum.Members { return nil }

func (w *world) Now(context.Context) (time.Time, error) { return time.Now().Add(w.clock), w.call() }

func (w *world) SetAside(_ context.Context, old machine.VM) error {
	err := w.call()
	if vm := w.vm(old.Ref); err == nil && vm != nil {
		if vm.PoweredOn {
			w.violate("%s is set aside while it runs", vm.name)
		}
		w.remove(vm)
		w.aside = append(w.aside, vm)
	}
	return err
}
