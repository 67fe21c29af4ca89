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

// GoneVariable names a cluster whose VMs were deleted by hand. It is an environment variable because a destroy reads no settings.
const GoneVariable = "SLIPWAY_VMS_ARE_GONE"

// AbandonVariable, if true, has a destroy leave its nodes in an external control plane.
const AbandonVariable = "SLIPWAY_ABANDON_NODES"

// Teardown destroys every VM of a cluster. It is the only way in which the last etcd member goes.
func Teardown(ctx context.Context, clusterVMs ClusterVMs, progress func(string)) error {
	vms, err := clusterVMs.List(ctx, Everything)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(concurrentDestroys)
	var done atomic.Int64
	for _, vm := range vms {
		group.Go(func() error {
			err := clusterVMs.Destroy(ctx, vm)
			if err == nil {
				progress(fmt.Sprintf("destroyed %d of %d VMs", done.Add(1), len(vms)))
			}
			return err
		})
	}
	return group.Wait()
}

// CheckVMsVisible fails if a destroy would leave machines behind. To an account that may not see a VM, vCenter looks the
// same as if that VM were gone. ran says that the stack's state records that the cluster has run.
func (o *Operator) CheckVMsVisible(ctx context.Context, ran bool) error {
	vms, err := o.ClusterVMs.List(ctx, Everything)
	if err != nil {
		return err
	}
	// The VMs that matter most are those with etcd.
	seesNone := len(vms) == 0
	if !o.Cluster.IsHosted() {
		seesNone = !slices.ContainsFunc(vms, func(vm machine.VM) bool {
			return vm.Name.IsControlPlane() && (!ran || withInitResult(vm).HasJoined())
		})
	}
	if seesNone && !o.Cluster.IsHosted() {
		if err := o.checkAPIDown(ctx); err != nil {
			return err
		}
	}
	if os.Getenv(GoneVariable) == o.Cluster.Name {
		return nil
	}
	switch {
	case apiAnswers(ctx, o.API):
		return o.checkNoHiddenVMs(ctx, vms)
	case seesNone && ran && o.Cluster.IsHosted():
		return o.refuseDestroy("vCenter shows none of the VMs of " + o.Cluster.Name)
	case seesNone && ran:
		return o.refuseDestroy("vCenter shows no control plane VM of " + o.Cluster.Name)
	}
	return ctx.Err()
}

// CheckMachineVisible does CheckVMsVisible's job for an external control plane, where only the Machine resources record that there were VMs.
func (o *Operator) CheckMachineVisible(ctx context.Context, name machine.Name) error {
	if !o.Cluster.IsHosted() {
		return nil
	}
	if _, exists, err := o.ClusterVMs.Get(ctx, name); err != nil || exists {
		return err
	}
	// If the control plane answers, the deletion of the ClusterIdentity checks all machines at once.
	if apiAnswers(ctx, o.API) {
		return nil
	}
	return o.CheckVMsVisible(ctx, true)
}

// checkNoHiddenVMs fails if a Ready node has no VM in vCenter. It first waits, since the node of a VM that was
// just deleted stays Ready for a while.
func (o *Operator) checkNoHiddenVMs(ctx context.Context, vms []machine.VM) error {
	seen := map[string]bool{}
	for _, vm := range vms {
		seen[vm.Name.String()] = true
	}
	var hidden []string
	err := wait.For(ctx, lagTimeout, func(ctx context.Context) error {
		nodes := TryListNodes(ctx, o.API)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		hidden = nil
		for _, node := range nodes {
			if _, ours := node.Machine(o.Cluster.Name); ours && node.Ready && !seen[node.Name] {
				hidden = append(hidden, node.Name)
			}
		}
		if len(hidden) == 0 {
			return nil
		}
		o.Progress(ctx, "waiting for the cluster to report on nodes that have no VM")
		return errors.New("nodes without a VM are Ready")
	})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	slices.Sort(hidden)
	return o.refuseDestroy("vCenter shows no VM for " + strings.Join(hidden, ", ") + ", which the cluster calls Ready")
}

// TryListNodes lists the nodes, or returns none if the cluster does not answer soon.
func TryListNodes(ctx context.Context, api API) map[string]machine.Node {
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	if !apiAnswers(ctx, api) {
		return nil
	}
	nodes, _ := api.Nodes(ctx)
	return nodes
}

func (o *Operator) refuseDestroy(reason string) error {
	return spec.Problem{
		Message: reason + ", so the destroy stops, and the stack keeps the cluster's keys",
		Remedy: fmt.Sprintf("destroy again with an account that sees them, "+
			"and mind that %s and %s win over the stack's; if they are really gone, set %s=%s for it",
			spec.UserVariable, spec.PasswordVariable, GoneVariable, o.Cluster.Name),
	}
}

// DestroyWarnings says what destroying a control plane costs beyond its own machines.
func DestroyWarnings(cluster string, nodes map[string]machine.Node) []string {
	lines := []string{
		"The keys of " + cluster + " go with it. No plain snapshot of it can then be restored, unless you have a `pulumi stack export` " +
			"from before. Encrypted backups hold the keys, and are not deleted.",
	}
	var others []string
	for _, node := range nodes {
		if _, ours := node.Machine(cluster); !ours {
			others = append(others, node.Name)
		}
	}
	slices.Sort(others)
	if len(others) > 0 {
		lines = append(lines, "These nodes of other stacks lose their control plane, and their VMs stay: "+strings.Join(others, ", ")+".")
	}
	return lines
}
