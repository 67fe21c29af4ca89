package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const concurrentDestroys = 8

// GoneVariable names a cluster whose VMs were deleted by hand. It is no setting, since a destroy runs no program.
const GoneVariable = "SLIPWAY_VMS_ARE_GONE"

// Teardown destroys every VM of a cluster. It is the only way in which the last etcd member goes.
func Teardown(ctx context.Context, fleet Fleet, progress func(string)) error {
	vms, err := fleet.List(ctx, Everything)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(concurrentDestroys)
	var done atomic.Int64
	for _, vm := range vms {
		group.Go(func() error {
			err := fleet.Destroy(ctx, vm)
			if err == nil {
				progress(fmt.Sprintf("destroyed %d of %d VMs", done.Add(1), len(vms)))
			}
			return err
		})
	}
	return group.Wait()
}

// CheckSeen fails if a destroy would leave machines behind, which vCenter hides from an account just as if they were gone.
// ran says that the stack's state knows the cluster to have run.
func (o *Operator) CheckSeen(ctx context.Context, ran bool) error {
	vms, err := o.Fleet.List(ctx, Everything)
	if err != nil {
		return err
	}
	// The VMs that matter most are those with etcd.
	blind := len(vms) == 0
	if !o.Cluster.IsHosted() {
		blind = !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && (!ran || settle(vm).HasJoined()) })
	}
	if blind && !o.Cluster.IsHosted() {
		if err := o.checkSilent(ctx); err != nil {
			return err
		}
	}
	if os.Getenv(GoneVariable) == o.Cluster.Name {
		return nil
	}
	if _, silent := o.API.Answering(ctx); silent == nil {
		return o.checkNoneUnseen(ctx, vms)
	} else if blind && ran && o.Cluster.IsHosted() {
		return o.refuseDestroy("vCenter shows none of the VMs of " + o.Cluster.Name)
	} else if blind && ran {
		return o.refuseDestroy("vCenter shows no control plane VM of " + o.Cluster.Name)
	}
	return ctx.Err()
}

// CheckMachineSeen is CheckSeen for an external control plane, which has no founder to tell that there were machines.
func (o *Operator) CheckMachineSeen(ctx context.Context, name machine.Name) error {
	if !o.Cluster.IsHosted() {
		return nil
	}
	if _, exists, err := o.Fleet.Get(ctx, name); err != nil || exists {
		return err
	}
	// The ClusterIdentity asks a control plane that answers, once for all machines.
	if _, silent := o.API.Answering(ctx); silent == nil {
		return nil
	}
	return o.CheckSeen(ctx, true)
}

// checkNoneUnseen gives the node of a VM that was just deleted the time to be found dead.
func (o *Operator) checkNoneUnseen(ctx context.Context, vms []machine.VM) error {
	seen := map[string]bool{}
	for _, vm := range vms {
		seen[vm.Name.String()] = true
	}
	var unseen []string
	err := wait.For(ctx, lagTimeout, func(ctx context.Context) error {
		nodes := GlanceAtNodes(ctx, o.API)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		unseen = nil
		for _, node := range nodes {
			if _, ours := node.Machine(o.Cluster.Name); ours && node.Ready && !seen[node.Name] {
				unseen = append(unseen, node.Name)
			}
		}
		if len(unseen) == 0 {
			return nil
		}
		o.Progress(ctx, "waiting for the cluster to report on nodes that have no VM")
		return errors.New("nodes without a VM are Ready")
	})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	slices.Sort(unseen)
	return o.refuseDestroy("vCenter shows no VM for " + strings.Join(unseen, ", ") + ", which the cluster calls Ready")
}

// GlanceAtNodes returns none if the cluster does not list them soon.
func GlanceAtNodes(ctx context.Context, api API) map[string]machine.Node {
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	if _, silent := api.Answering(ctx); silent != nil {
		return nil
	}
	nodes, _ := api.Nodes(ctx)
	return nodes
}

func (o *Operator) refuseDestroy(reason string) error {
	return spec.Problem{
		Message: reason + ", so the destroy stops, and the stack keeps the cluster's keys",
		Remedy: fmt.Sprintf("destroy again with an account that sees them, and mind that %s and %s win over the stack's; if they are really gone, set %s=%s for it",
			spec.UserVariable, spec.PasswordVariable, GoneVariable, o.Cluster.Name),
	}
}

// Voided says what is lost with a control plane of Slipway's, beyond its own machines.
func Voided(cluster string, nodes map[string]machine.Node) []string {
	lines := []string{"The keys of " + cluster + " go with it. No backup of it can then be restored, unless you have a `pulumi stack export` from before."}
	var others []string
	for _, node := range nodes {
		if _, ours := node.Machine(cluster); !ours {
			others = append(others, node.Name)
		}
	}
	if slices.Sort(others); len(others) > 0 {
		lines = append(lines, "These nodes of other stacks lose their control plane, and their VMs stay: "+strings.Join(others, ", ")+".")
	}
	return lines
}
