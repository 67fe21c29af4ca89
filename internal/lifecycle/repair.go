package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// No roll can cure expired certificates or a full etcd, since no machine can join. So an update repairs those in place first.

// comebackTimeout is how long a repaired control plane gets to serve again.
const comebackTimeout = 5 * time.Minute

// PlanRepairs finds what the maintenance channel must repair. It changes nothing, and so asks no machine through the channel.
// Its error may be a spec.Problems.
func (o *Operator) PlanRepairs(ctx context.Context) (repairs forecast.Repairs, err error) {
	if o.Cluster.IsHosted() {
		return repairs, nil
	}
	vms, err := o.observeVMs(ctx, Everything)
	if err != nil || len(joinedControlPlanes(vms)) == 0 {
		return repairs, err
	}
	if err := o.checkAuthority(ctx); err != nil {
		return repairs, err
	}
	repairs.ControlPlanes = renewableControlPlanes(vms)
	if len(repairs.ControlPlanes) == 0 {
		repairs.ControlPlanes = o.stoppedByTheirKubelets(ctx, vms)
	}
	repairs.EtcdQuota, err = o.planQuota(ctx, vms)
	if err != nil {
		return forecast.Repairs{}, err
	}
	repairs.Kubelets = o.suspectKubelets(ctx, vms, repairs)
	if repairs.IsZero() {
		return repairs, nil
	}
	if err := o.checkOwnClock(ctx); err != nil {
		return forecast.Repairs{}, err
	}
	return repairs, nil
}

// checkOwnClock tells certificates that have expired from a clock that is far ahead.
func (o *Operator) checkOwnClock(ctx context.Context) error {
	now, err := o.ClusterVMs.Now(ctx)
	if err != nil {
		return err
	}
	return diagnosis.CheckClock(time.Since(now), "vCenter's", 0).Err()
}

// Repair does what PlanRepairs has found, and returns once the cluster answers. A machine that fails to renew is only warned of,
// as long as the cluster comes back without it: the update may be the one that replaces it.
func (o *Operator) Repair(ctx context.Context, repairs forecast.Repairs) (warnings []string, err error) {
	vms, err := o.observeVMs(ctx, Everything)
	if err != nil {
		return nil, err
	}
	// Kubelets come first, so that the controllers find them alive and evict nothing.
	kubelets, kubeletFailures := o.renewKubelets(ctx, named(vms, repairs.Kubelets))
	controlPlanes, failures := o.renewControlPlanes(ctx, named(vms, repairs.ControlPlanes))
	isValid := func(vm machine.VM) bool { return !hasExpired(vm) || hasRenewed(controlPlanes, vm) }
	// The API answers all the same if the certificates were renewed by hand.
	if len(failures) > 0 && !hasMajority(vms, isValid) && !apiAnswers(ctx, o.API) {
		return nil, fmt.Errorf("too few control planes have new certificates for etcd to have a quorum: %w\n"+
			"Fix that, or restart those VMs, and update again. If they stay silent, back up and restore, which issues new certificates too",
			errors.Join(failures...))
	}
	restarted := len(controlPlanes) > 0
	if repairs.EtcdQuota != 0 {
		var raised bool
		raised, err = o.raiseQuota(ctx, vms)
		restarted = restarted || raised
	}
	var silence error
	if err == nil && restarted {
		silence = o.awaitComeback(ctx, controlPlanes)
	}
	// The marks come last, so that an update which follows a killed one also waits for the cluster.
	if err := errors.Join(err, ctx.Err(), o.recordRenewals(ctx, controlPlanes)); err != nil {
		return nil, err
	}
	if silence != nil {
		return nil, o.diagnoseAfterRepair(ctx, silence)
	}
	for _, failure := range slices.Concat(failures, kubeletFailures) {
		warnings = append(warnings, fmt.Sprintf("Certificates were not renewed on %v. If the node stays NotReady, run `slipway replace` on it.",
			failure))
	}
	if len(controlPlanes) > 0 {
		warnings = append(warnings, o.warnOfUnrenewed(vms)...)
	}
	return append(warnings, o.awaitReady(ctx, slices.Concat(controlPlanes, kubelets))...), ctx.Err()
}

// awaitComeback waits until the API answers, and the renewed control planes' etcd members do too.
func (o *Operator) awaitComeback(ctx context.Context, renewed []renewedNode) error {
	o.Progress(ctx, "waiting for the API and etcd")
	return wait.For(ctx, comebackTimeout, func(ctx context.Context) error {
		// A kubelet whose serving certificate has expired forwards no port to etcd until it has another.
		if err := o.ApproveKubeletCSRs(ctx); err != nil {
			return err
		}
		health, err := o.health(ctx)
		if err != nil {
			return err
		}
		// No wait clears an alarm, and the plan that follows names it.
		if slices.ContainsFunc(health.Members, func(m quorum.Member) bool { return m.Alarmed }) {
			return nil
		}
		for _, node := range renewed {
			if member, found := health.Members.Find(node.vm.Name.String(), node.vm.Status.Address); found && member.Problem != "" {
				return fmt.Errorf("etcd on %s: %s", member, member.Problem)
			}
		}
		return health.Members.CheckQuorum()
	})
}

// awaitReady keeps remediation from replacing nodes that are about to report again. It returns a warning if some do not.
func (o *Operator) awaitReady(ctx context.Context, renewed []renewedNode) (warnings []string) {
	if len(renewed) == 0 {
		return nil
	}
	o.Progress(ctx, "waiting for the renewed nodes to be Ready")
	err := wait.For(ctx, lagTimeout, func(ctx context.Context) error {
		nodes, err := o.API.Nodes(ctx)
		if err != nil {
			return err
		}
		for _, r := range renewed {
			if node, exists := nodes[r.vm.Name.String()]; exists && !node.Ready {
				return fmt.Errorf("%s is NotReady; see `slipway logs %[1]s`", r.vm.Name)
			}
		}
		return nil
	})
	if err != nil {
		return []string{"Valid certificates have not brought every node back: " + err.Error()}
	}
	return nil
}

func (o *Operator) diagnoseAfterRepair(ctx context.Context, failure error) error {
	vms, err := o.observeVMs(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return errors.Join(failure, err)
	}
	return o.diagnose(ctx, planner.Input{VMs: vms}, failure)
}

func joinedControlPlanes(vms []machine.VM) []machine.VM {
	return slices.DeleteFunc(slices.Clone(vms), func(vm machine.VM) bool { return !vm.Name.IsControlPlane() || !vm.HasJoined() })
}

// hasMajority tells whether most control planes run and pass a test.
func hasMajority(vms []machine.VM, passes func(machine.VM) bool) bool {
	all, passing := joinedControlPlanes(vms), 0
	for _, vm := range all {
		if vm.Runs() && passes(vm) {
			passing++
		}
	}
	return passing > len(all)/2
}

func named(vms []machine.VM, names []string) []machine.VM {
	wanted := sets.New(names...)
	return slices.DeleteFunc(slices.Clone(vms), func(vm machine.VM) bool { return !wanted.Has(vm.Name.String()) })
}
