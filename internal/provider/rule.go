package provider

import (
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// rule keeps a pool's machines on distinct hosts. It is not the vSphere plugin's resource, which could follow
// only a finished roll, and fails on a rule that a killed update has made or that vCenter has dropped.
type rule struct{ *lifecycleProvider }

// apply tells whether the rules differ from what the pool's serving machines ask for.
func (r rule) apply(ctx context.Context, pool string, preview bool) (bool, error) {
	vms, err := r.clusterVMs.List(ctx, func(name machine.Name) bool { return name.Pool == pool && name.WantedBy(*r.config.Cluster) })
	if err != nil {
		return false, err
	}
	return r.clusterVMs.SyncAntiAffinityRule(ctx, pool, slices.DeleteFunc(vms, func(vm machine.VM) bool { return vm.Status.Phase != machine.Joined }), preview)
}

func (r rule) create(ctx context.Context, in wire.Rule, preview bool) (_ wire.Rule, err error) {
	if !preview {
		_, err = r.apply(ctx, in.Pool, false)
	}
	return in, err
}

func (r rule) diff(ctx context.Context, in, old wire.Rule) (_ changes, err error) {
	differs := !slices.Equal(in.Machines, old.Machines)
	if !differs {
		differs, err = r.apply(ctx, in.Pool, true)
	}
	if err != nil || !differs {
		return nil, err
	}
	return changes{"machines": p.Update}, nil
}

func (r rule) update(ctx context.Context, in, _ wire.Rule, preview bool) (wire.Rule, error) {
	return r.create(ctx, in, preview)
}

func (r rule) delete(ctx context.Context, old wire.Rule) error {
	// After a --replace its successor has the same rules.
	if pool, exists := r.config.Cluster.Pool(old.Pool); r.anyDeclared.Load() && exists && r.config.Cluster.KeepsApart(pool) {
		return nil
	}
	_, err := r.clusterVMs.SyncAntiAffinityRule(ctx, old.Pool, nil, false)
	return err
}
