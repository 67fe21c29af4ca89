package provider

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/provider/wire"
)

// clusterInit starts the cluster. Being in state is the record that this has happened: it is never replaced,
// whatever becomes of the machine.
type clusterInit struct{ *lifecycleProvider }

func (i clusterInit) create(ctx context.Context, in wire.ClusterInitInputs, preview bool) (wire.ClusterInitState, error) {
	state := wire.ClusterInitState{Name: in.Name}
	if preview {
		return state, nil
	}
	c, name, err := i.machine(ctx, in.Name)
	if err != nil {
		return state, err
	}
	state.Server = c.APIAddress.ForSlipway(c.Cluster.Endpoint).URL()
	if err := c.Init(ctx, name, false); err != nil {
		return state, err
	}
	// After a --replace the cluster has people's kubeconfigs, which must stay valid.
	if initState, err := c.InitState(ctx); err != nil || initState == lifecycle.Running {
		return state, err
	}
	return state, c.finishInit(ctx, in)
}

func (i clusterInit) diff(ctx context.Context, _ wire.ClusterInitInputs, _ wire.ClusterInitState) (changes, error) {
	c, err := i.cluster(ctx)
	if err != nil {
		return nil, err
	}
	if initState, err := c.InitState(ctx); err != nil || initState == lifecycle.Running {
		return nil, err
	}
	return changes{"name": p.Update}, nil
}

func (i clusterInit) update(
	ctx context.Context, in wire.ClusterInitInputs, state wire.ClusterInitState, preview bool,
) (wire.ClusterInitState, error) {
	if preview {
		return wire.ClusterInitState{Name: in.Name}, nil
	}
	c, name, err := i.machine(ctx, in.Name)
	if err != nil {
		return state, err
	}
	initState, err := c.InitState(ctx)
	if err != nil || initState == lifecycle.Running {
		return state, err
	}
	state.Name = in.Name
	if initState == lifecycle.Lost {
		if err := c.Init(ctx, name, true); err != nil {
			return state, err
		}
	}
	return state, c.finishInit(ctx, in)
}

func (c *cluster) finishInit(ctx context.Context, in wire.ClusterInitInputs) error {
	if err := c.admitOnly(ctx, in.Grant); err != nil {
		return err
	}
	warnings, err := c.FinishInit(ctx)
	for _, warning := range warnings {
		p.GetLogger(ctx).Warning(warning)
	}
	return err
}

// delete stops a destroy that cannot see the VMs. The ClusterIdentity comes too late to know that there were any.
func (i clusterInit) delete(ctx context.Context, _ wire.ClusterInitState) error {
	if err := i.checkRemovalApproved(); err != nil {
		return err
	}
	c, err := i.cluster(ctx)
	if err != nil {
		return err
	}
	return c.CheckVMsVisible(ctx, true)
}
