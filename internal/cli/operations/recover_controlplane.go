package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/machine"
)

var errNoAccount = errors.New("the stack has no way into vCenter")

// withStatedVCenter gives work the stack's settings and a session at the vCenter that they name. It needs no state. Under a
// program of one's own the settings may be incomplete.
func (s *Stack) withStatedVCenter(ctx context.Context, work func(spec.Cluster, *vcenter.Client) error) error {
	return s.engine.WithCluster(ctx, func(config map[string]string, _ stackfile.Merged) error {
		stated := spec.Inspect([]byte(config[stackfile.ClusterKey]))
		if len(stated.Problems) > 0 && !s.engine.Project.HasOwnProgram() {
			return stated.Problems
		}
		account, problems := connection.ForCommand(connection.KeysIn(config), stated.Cluster.VCenter)
		if len(problems) > 0 {
			return fmt.Errorf("%w:\n%w", errNoAccount, problems)
		}
		client := vcenter.New(account, false)
		// A session that cannot be ended expires by itself.
		defer func() { _ = client.Close(context.WithoutCancel(ctx)) }()
		return work(stated.Cluster, client)
	})
}

// controlPlanesLeft are the VMs that hold a cluster's data, without those that are to be set aside.
type controlPlanesLeft struct {
	running, stopped []string
	// replicas is how many the settings ask for.
	replicas      int
	plainDelivery bool
}

func (r *Recovery) lookAtControlPlane(ctx context.Context) (left controlPlanesLeft, err error) {
	ownProgram := r.engine.Project.HasOwnProgram()
	err = r.withStatedVCenter(ctx, func(cluster spec.Cluster, client *vcenter.Client) error {
		if cluster.Name != r.kit.Cluster && !ownProgram {
			return fmt.Errorf("%s describes the cluster %s, and the backup is of %s; name its stack with --stack, or recover in an empty directory",
				r.engine.Project.File(r.Name()), cluster.Name, r.kit.Cluster)
		}
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		vms, err := client.ClusterVMs(r.kit.Cluster, r.kit.Identity.ID).List(ctx, machine.Name.IsControlPlane)
		left = leftOf(cluster, vms, r.request.SetAside)
		return err
	})
	// Such a program may have a way into vCenter that only it knows. Its plan looks there too, and only words things less well.
	if err != nil && ownProgram {
		return controlPlanesLeft{}, ctx.Err()
	}
	return left, err
}

func leftOf(cluster spec.Cluster, vms []machine.VM, setAside []string) controlPlanesLeft {
	left := controlPlanesLeft{plainDelivery: cluster.Bootstrap.Delivery == spec.DeliveryPlain}
	if replicas := cluster.ControlPlane.Replicas; replicas != nil {
		left.replicas = *replicas
	}
	for _, vm := range vms {
		switch name := vm.Name.String(); {
		case !vm.HasJoined():
		case vm.Runs():
			left.running = append(left.running, name)
		case !slices.Contains(setAside, name):
			left.stopped = append(left.stopped, name)
		}
	}
	return left
}

func (l controlPlanesLeft) all() []string {
	return slices.Sorted(slices.Values(slices.Concat(l.running, l.stopped)))
}

// cannotBeRestoring is true for a cluster whose settings would refuse a restore that it does not need.
func (l controlPlanesLeft) cannotBeRestoring() bool { return l.plainDelivery && len(l.running) > 0 }

// checkRuns refuses a control plane that is only off, and so has newer data than any backup.
func (l controlPlanesLeft) checkRuns(hasBackup bool) error {
	if len(l.running) > 0 || len(l.stopped) == 0 {
		return nil
	}
	message := fmt.Sprintf("the control plane is powered off or out of vCenter's reach (%s). It has the newest data, so nothing is restored. "+
		"Power it on, and run this again", strings.Join(l.all(), ", "))
	if len(l.stopped) <= l.replicas/2 {
		message += ", with --from-survivor if the other members are lost for good"
	}
	return errors.New(message + l.goingBack(hasBackup))
}

// adviseOnQuorum is nil if enough machines run for one.
func (l controlPlanesLeft) adviseOnQuorum(hasBackup bool) error {
	members := max(l.replicas, len(l.all()))
	if len(l.running) == 0 || len(l.running) > members/2 {
		return nil
	}
	return fmt.Errorf("of %d control planes only %s runs, with newer data than any backup. If etcd has no quorum, bring the others back, "+
		"or add --from-survivor to this command, which rebuilds etcd from that data%s",
		members, strings.Join(l.running, " and "), l.goingBack(hasBackup))
}

func (l controlPlanesLeft) goingBack(hasBackup bool) string {
	if !hasBackup {
		return ""
	}
	return ". To go back to the backup all the same, have them powered off and add `--set-aside " + strings.Join(l.all(), ",") + "`, which keeps them"
}
