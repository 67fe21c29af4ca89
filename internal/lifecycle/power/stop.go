package power

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

// ShutdownTimeout is the default for how long guests get. Kubernetes evicts a silent node's pods after nearly six minutes,
// and by then the control plane must be down too.
const ShutdownTimeout = 3 * time.Minute

var stopOrder = []role{workers, controlPlanes, balancers}

// Stop marks every VM as stopped, and then shuts them down. A guest that takes longer than the timeout is powered off.
// Nothing is drained: pods stay bound to their nodes, with their volumes, and start there again.
func (s Stack) Stop(ctx context.Context, timeout time.Duration) error {
	vms, err := s.list(ctx)
	if err != nil {
		return err
	}
	if len(vms) > 0 && len(vms.reachable()) == 0 {
		return errors.New("vCenter has lost touch with every VM of the stack, so nothing was stopped; reconnect their hosts")
	}
	s.Progress("marking the VMs as stopped")
	for i := range s.Clusters {
		if err := markStopped(ctx, vms.of(&s.Clusters[i])); err != nil {
			return fmt.Errorf("%w\nNo VM was shut down. Run `slipway stop` again, or `slipway start` to take the marks off", err)
		}
	}
	running := vms.reachable().where(func(vm clusterVM) bool { return vm.PoweredOn })
	for i := range s.Clusters {
		s.cordon(ctx, &s.Clusters[i], running.of(&s.Clusters[i]).where(clusterVM.isNode))
	}
	for _, r := range stopOrder {
		if err := s.shutDown(ctx, r, running.with(r), timeout); err != nil {
			return fmt.Errorf("%w\nRun `slipway stop` again to go on, or `slipway start` to go back", err)
		}
	}
	return nil
}

// markStopped begins with the VMs that every step of an update looks at. It keeps the marks of an earlier run, which
// know what was on before that.
func markStopped(ctx context.Context, vms vmList) error {
	at := nextMark(vms)
	if latest := machine.LatestPower(vms.plain()); latest.Stopped {
		at = latest.At
	}
	for _, isFirst := range []bool{true, false} {
		due := vms.reachable().where(func(vm clusterVM) bool { return !vm.Stopped && vm.Name.IsFirstFenced() == isFirst })
		err := due.each(func(_ int, vm clusterVM) error {
			return vm.cluster.VMs.MarkPower(ctx, vm.VM, machine.Power{ClusterID: vm.Mark.ClusterID, Stopped: true, WasOn: vm.PoweredOn, At: at})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// cordon keeps the last node to go, and the first to come back, from being given the pods of all the others. A cluster
// that does not answer is stopped all the same.
func (s Stack) cordon(ctx context.Context, c *Cluster, running vmList) {
	if len(running) == 0 || ctx.Err() != nil {
		return
	}
	nodes := c.tryNodes(ctx)
	if nodes == nil {
		s.Warn("The API of " + c.Name + " does not answer, so no node is cordoned.")
		return
	}
	s.Progress("cordoning the nodes of " + c.Name)
	ctx, cancel := context.WithTimeout(ctx, cordonTimeout)
	defer cancel()
	ours := running.where(func(vm clusterVM) bool { return !nodes[vm.Name.String()].IsForeignTo(vm.VM) })
	if err := c.API.CordonForStop(ctx, ours.names()); err != nil {
		s.Warn(fmt.Sprintf("Not every node of %s is cordoned: %v.", c.Name, err))
	}
}

// shutDown has one deadline for all the guests, so the time for which the control plane misses them does not grow with their number.
func (s Stack) shutDown(ctx context.Context, r role, running vmList, timeout time.Duration) error {
	if len(running) == 0 {
		return nil
	}
	s.Progress(fmt.Sprintf("shutting down the %s: %s", r, running))
	asked := sets.New[machine.Name]()
	for deadline := time.Now().Add(timeout); len(running) > 0 && time.Now().Before(deadline); {
		// A guest that is still booting has no VMware Tools yet, and is asked again.
		unasked := running.where(func(vm clusterVM) bool { return !asked.Has(vm.Name) })
		asked.Insert(askToShutDown(ctx, unasked, deadline)...)
		err := wait.Pause(ctx, pollInterval)
		if err == nil {
			running, err = s.stillRunning(ctx, running)
		}
		if err != nil {
			return err
		}
	}
	for _, vm := range running {
		reason := "did not shut down within " + timeout.String()
		if !asked.Has(vm.Name) {
			reason = "could not be asked to shut down, which takes VMware Tools"
		}
		s.Warn(fmt.Sprintf("%s %s, so its power is cut.", vm.Name, reason))
	}
	return running.each(func(_ int, vm clusterVM) error { return vm.cluster.VMs.PowerOff(ctx, vm.VM) })
}

// askToShutDown returns the machines that have taken the request.
func askToShutDown(ctx context.Context, vms vmList, deadline time.Time) (asked []machine.Name) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	refusals := make([]error, len(vms))
	_ = vms.each(func(i int, vm clusterVM) error {
		refusals[i] = vm.cluster.VMs.ShutDownGuest(ctx, vm.VM)
		return nil
	})
	for i, vm := range vms {
		if refusals[i] == nil {
			asked = append(asked, vm.Name)
		}
	}
	return asked
}

func (s Stack) stillRunning(ctx context.Context, vms vmList) (running vmList, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	for i := range s.Clusters {
		c := &s.Clusters[i]
		wanted := sets.New[machine.Name]()
		for _, vm := range vms.of(c) {
			wanted.Insert(vm.Name)
		}
		if len(wanted) == 0 {
			continue
		}
		found, listErr := c.VMs.List(ctx, wanted.Has)
		err = errors.Join(err, listErr)
		for _, vm := range found {
			if vm.PoweredOn {
				running = append(running, clusterVM{vm, c})
			}
		}
	}
	return running, err
}
