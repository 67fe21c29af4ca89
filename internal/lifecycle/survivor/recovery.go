// Package survivor rebuilds an etcd that has lost its quorum from the member with the newest data. It needs only vCenter
// and the maintenance channel. Its progress is in the VMs' marks and on the survivor's disk, so it can be killed and run again.
package survivor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const listTimeout = time.Minute

// VMs is the cluster's VMs. Package vcenter implements it, and documents the methods.
type VMs interface {
	List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error)
	Save(ctx context.Context, vm machine.VM, guestinfo map[string]string) error
	ShutDown(ctx context.Context, vm machine.VM) error
	SetAside(ctx context.Context, vm machine.VM) error
}

// Network is what can be seen of the cluster from here, which may include members that vCenter does not show.
type Network interface {
	// HasQuorum tells whether the API can read from etcd.
	HasQuorum(ctx context.Context) bool
	AskDirectly(ctx context.Context, peers []quorum.Peer) quorum.Members
}

// Recovery works on one cluster.
type Recovery struct {
	VMs      VMs
	Channel  etcd.Channel
	Network  Network
	Progress func(message string)
}

// ErrHasQuorum refuses to rebuild an etcd that works.
var ErrHasQuorum = errors.New("etcd has a quorum, so nothing is rebuilt; " +
	"`slipway status` says what is wrong, and `slipway up` replaces a control plane that is lost")

// Plan changes nothing. givenUp names the powered-off VMs that the user holds to be lost for good.
func (r Recovery) Plan(ctx context.Context, givenUp []string) (Plan, error) {
	vms, err := r.controlPlanes(ctx)
	if err != nil {
		return Plan{}, err
	}
	r.Progress("asking whether etcd has a quorum")
	if r.hasQuorum(ctx, vms) {
		if i := slices.IndexFunc(vms, func(vm machine.VM) bool { return vm.Status.Survivor && vm.Runs() }); i >= 0 {
			return Plan{Survivor: vms[i].Name.String(), Rebuilt: true, seen: vms}, nil
		}
		return Plan{}, ErrHasQuorum
	}

	r.Progress("trying the recovery on a copy of each survivor's data")
	all := make([]controlPlane, len(vms))
	eachRunning(vms, func(i int, vm machine.VM) {
		log, err := r.readLog(ctx, vm)
		if err == nil {
			all[i].log = &log
		}
		all[i].err = err
	})
	for i, vm := range vms {
		all[i].VM = vm
	}
	if ctx.Err() != nil {
		return Plan{}, ctx.Err()
	}
	plan, err := decide(all, givenUp)
	if err != nil {
		return Plan{}, err
	}
	plan.seen = vms
	return plan, r.checkGone(ctx, plan)
}

func (r Recovery) controlPlanes(ctx context.Context) ([]machine.VM, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	vms, err := r.VMs.List(ctx, machine.Name.IsControlPlane)
	slices.SortFunc(vms, func(a, b machine.VM) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return vms, err
}

func eachRunning(vms []machine.VM, work func(i int, vm machine.VM)) {
	var group sync.WaitGroup
	for i, vm := range vms {
		if vm.Runs() {
			group.Go(func() { work(i, vm) })
		}
	}
	group.Wait()
}

// hasQuorum asks the members themselves too, since a quorum may only be out of reach from here.
func (r Recovery) hasQuorum(ctx context.Context, vms []machine.VM) bool {
	answers := make([]bool, len(vms)+1)
	var group sync.WaitGroup
	group.Go(func() { answers[len(vms)] = r.Network.HasQuorum(ctx) })
	eachRunning(vms, func(i int, vm machine.VM) {
		// One that does not answer proves nothing, and the plan never counts on its silence.
		report, _ := etcd.ByChannel{Channel: r.Channel, VM: vm}.Report(ctx)
		answers[i] = report.Membership != nil
	})
	group.Wait()
	return slices.Contains(answers, true)
}

// checkGone looks for members that run although vCenter does not show them, and so cannot be set aside.
func (r Recovery) checkGone(ctx context.Context, plan Plan) error {
	var peers []quorum.Peer
	for _, member := range plan.log.members {
		if slices.Contains(plan.Gone, member.Name) {
			peers = append(peers, quorum.Peer{Name: member.Name, Address: member.Address})
		}
	}
	if alive := r.Network.AskDirectly(ctx, peers); len(alive) > 0 {
		return fmt.Errorf("vCenter shows no VM for %s, but its etcd answers at %s; "+
			"bring the VM back into the inventory, or use an account that sees it", alive[0], alive[0].Address)
	}
	return nil
}

// Rebuild carries out a plan, up to starting etcd on the survivor. The caller keeps updates away.
func (r Recovery) Rebuild(ctx context.Context, plan Plan) error {
	vms, err := r.controlPlanes(ctx)
	if err != nil {
		return err
	}
	same := func(a, b machine.VM) bool {
		return a.Ref == b.Ref && a.PoweredOn == b.PoweredOn && a.Disconnected == b.Disconnected && a.Status.Phase == b.Status.Phase
	}
	at := slices.IndexFunc(vms, func(vm machine.VM) bool { return vm.Name.String() == plan.Survivor })
	if at < 0 || !slices.EqualFunc(vms, plan.seen, same) {
		return errors.New("the control plane's VMs have changed since the plan; run the command again")
	}
	if !plan.Rebuilt && r.hasQuorum(ctx, vms) {
		return ErrHasQuorum
	}
	survivor := vms[at]
	survivor.Status.Survivor = true
	if err := r.VMs.Save(ctx, survivor, nil); err != nil {
		return err
	}
	// The others go first, so there is no moment at which two clusters could serve.
	for _, vm := range vms {
		if slices.Contains(plan.SetAside, vm.Name.String()) {
			if err := r.fence(ctx, vm); err != nil {
				return err
			}
		}
	}
	if plan.Rebuilt {
		_, err = r.ask(ctx, survivor, resume, nil)
		return err
	}
	r.Progress("rebuilding etcd on " + plan.Survivor)
	// Such an alarm is about another member, or this one would not have been chosen. It would keep the new cluster from serving.
	_, err = r.ask(ctx, survivor, apply, plan.log.corruptAlarms())
	return err
}

// fence marks the VM first, so that the next run does not ask for it to be powered on.
func (r Recovery) fence(ctx context.Context, vm machine.VM) error {
	r.Progress("keeping " + vm.Name.String() + " as " + vm.Name.SetAside())
	vm.Status.Fenced = true
	if err := r.VMs.Save(ctx, vm, nil); err != nil {
		return err
	}
	if err := r.VMs.ShutDown(ctx, vm); err != nil {
		return err
	}
	return r.VMs.SetAside(ctx, vm)
}

// Finish records that the lost control planes have been replaced, so that nothing is left to run again.
func (r Recovery) Finish(ctx context.Context) error {
	vms, err := r.controlPlanes(ctx)
	for _, vm := range vms {
		if vm.Status.Survivor || vm.Status.Fenced {
			vm.Status.Survivor, vm.Status.Fenced = false, false
			err = errors.Join(err, r.VMs.Save(ctx, vm, nil))
		}
	}
	return err
}
