package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// verifyControllers checks that the controller manager and the scheduler work. They do nothing until they lead, so if the current
// leaders have another shape, the leadership is moved off those first. In a roll only the first new machine needs that.
func (b *boot) verifyControllers(ctx context.Context) error {
	own := b.name.String()
	outdatedHosts, err := b.outdatedHosts(ctx)
	if err != nil {
		return err
	}
	if len(outdatedHosts) > 0 {
		b.Progress(ctx, "passing it the lead of the controllers and the scheduler")
		err = b.API.MoveLeadership(ctx, outdatedHosts)
	}
	if err == nil {
		b.Progress(ctx, "trying the controllers and the scheduler")
		err = b.API.VerifyControllers(ctx, own)
	}
	if !wait.IsFault(err) {
		return err
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	err = errors.Join(err, b.API.CheckSystemPods(ctx, own))
	// It must not stay in charge of a cluster that worked.
	if len(outdatedHosts) > 0 {
		err = errors.Join(err, b.API.MoveLeadership(ctx, []string{own}))
	}
	return err
}

// outdatedHosts lists the hosts that must not lead while this control plane is checked. It is empty if every running one has the same shape.
func (b *boot) outdatedHosts(ctx context.Context) ([]string, error) {
	if !holdsElection(b.Cluster.ControlPlane.ControllerManager) || !holdsElection(b.Cluster.ControlPlane.Scheduler) {
		return nil, nil
	}
	vms, err := b.ClusterVMs.List(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return nil, err
	}
	var sameShape, others []string
	for _, vm := range vms {
		if len(vm.Mark.Shape.Changes(b.vm.Mark.Shape)) == 0 {
			sameShape = append(sameShape, vm.Name.String())
		} else if vm.PoweredOn {
			others = append(others, vm.Name.String())
		}
	}
	if len(others) == 0 {
		return nil, nil
	}
	leaders, err := b.API.Leaders(ctx)
	// The user's commands may have changed a host's name, so the leaders' names are added as they are.
	leaders = slices.DeleteFunc(leaders, func(host string) bool { return slices.Contains(sameShape, host) })
	return append(others, leaders...), err
}

func holdsElection(component spec.Component) bool {
	elects, err := strconv.ParseBool(string(component.Args["leader-elect"]))
	return elects || err != nil
}
