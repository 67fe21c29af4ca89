package lifecycle

import (
	"context"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Keep takes back the unfinished replacement of a machine that is to stay after all.
func (o *Operator) Keep(ctx context.Context, name machine.Name, successors []machine.Name) error {
	if len(successors) == 0 {
		return nil
	}
	// A successor has written its own settings into the cluster. This comes first, since nothing else would show that it is due.
	if name.IsControlPlane() {
		configuration, err := kubeadm.ClusterConfiguration(o.forNodes())
		if err == nil {
			err = o.API.Configure(ctx, configuration)
		}
		if err != nil {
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
