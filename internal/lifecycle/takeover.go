package lifecycle

import (
	"context"

	"github.com/slipway/slipway/internal/plan/machine"
)

// isRecovered tells whether a recovery has given this state the cluster, which therefore has run before.
func (o *Operator) isRecovered() bool { return o.Identity.Owner != "" }

// takeIn gives a new Node resource a machine that served before a recovery. It is not verified again, since that would start
// pods on it and move the controllers' leadership, and one sick node would hold up the recovery.
func (o *Operator) takeIn(ctx context.Context, name machine.Name) (vm machine.VM, taken bool, err error) {
	if !o.isRecovered() {
		return vm, false, nil
	}
	vm, err = o.getVM(ctx, name)
	if err != nil {
		return vm, false, err
	}
	// The machine that ran init is never marked as unverified. Its certificate's expiry is recorded only once it serves.
	status := vm.Status
	if status.Phase != machine.Joined || status.Unverified || status.Claims == 0 || name.IsControlPlane() && status.CertificateExpiry.IsZero() {
		return vm, false, nil
	}
	if predecessors, err := o.predecessors(ctx, name); err != nil || len(predecessors) > 0 {
		return vm, false, err
	}
	b, err := o.claim(ctx, name)
	if err != nil {
		return vm, false, err
	}
	return b.vm, true, nil
}
