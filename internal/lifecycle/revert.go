package lifecycle

import (
	"context"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Keep reverts the unfinished replacement of a machine that is to stay after all.
func (o *Operator) Keep(ctx context.Context, name machine.Name, successors []machine.Name) error {
	if len(successors) == 0 {
		return nil
	}
	// A successor has written its own settings into kubeadm's ConfigMap. They are reverted first, since once the
	// successor is gone nothing would show that this is still to do.
	if name.IsControlPlane() {
		if err := o.uploadKubeadmConfig(ctx); err != nil {
			return err
		}
	}
	for _, successor := range successors {
		if err := o.Retire(ctx, successor); err != nil {
			return err
		}
	}
	return nil
}
