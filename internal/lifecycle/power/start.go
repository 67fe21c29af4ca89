package power

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// StartTimeout is the default for how long the control plane gets to answer, and then the nodes to be Ready.
const StartTimeout = 10 * time.Minute

// haltingInterval is how often a start looks for VMs that have gone off under it.
const haltingInterval = 10 * time.Second

var startOrder = []role{balancers, controlPlanes, workers}

// shouldRun leaves out what an update has taken out of the cluster, whose address may be another's by now. A control plane
// on its way in or out may be needed for a quorum.
func (vm clusterVM) shouldRun() bool {
	switch status := vm.Status; {
	case status.Fenced:
		return false
	case status.Phase == machine.Leaving, status.Phase == machine.Joining && vm.role() == controlPlanes:
		return vm.Stopped && vm.Power.WasOn
	default:
		return status.Phase == machine.Joined
	}
}

func (vm clusterVM) hasExpired() bool { return vm.isNode() && isPast(vm.Status.CertificateExpiry) }

func isPast(t time.Time) bool { return !t.IsZero() && t.Before(time.Now()) }

// starting is what the steps of one start share.
type starting struct {
	Stack
	timeout time.Duration
	// wanted are the VMs that should run, and down those of them that could not be powered on.
	wanted vmList
	down   map[machine.Name]bool
	// halting ran at the outset although marked as stopped, so a stop that was killed may have asked them to shut down.
	halting   vmList
	lastCheck time.Time
}

// Start powers the VMs on, waits for the nodes, and marks the VMs as started. Only an interrupt, or a vCenter that takes no
// mark, leaves a cluster stopped: whatever else has gone wrong needs an update or a recovery, which a stopped cluster refuses.
func (s Stack) Start(ctx context.Context, timeout time.Duration) error {
	vms, err := s.list(ctx)
	if err != nil {
		return err
	}
	run := &starting{Stack: s, timeout: timeout, wanted: vms.where(clusterVM.shouldRun), down: map[machine.Name]bool{}}
	run.halting = run.wanted.reachable().where(func(vm clusterVM) bool { return vm.PoweredOn && vm.Stopped })

	failures := []error{run.powerOn(ctx, balancers), run.powerOn(ctx, controlPlanes)}
	silent := map[*Cluster]bool{}
	for i := range s.Clusters {
		if err := run.awaitControlPlane(ctx, &s.Clusters[i]); err != nil {
			failures = append(failures, err)
			silent[&s.Clusters[i]] = true
		}
	}
	// Even without a control plane: an update renews a kubelet's certificate only if its VM runs.
	failures = append(failures, run.powerOn(ctx, workers))
	for i := range s.Clusters {
		c := &s.Clusters[i]
		// An external control plane may be the one that has just failed.
		if silent[c] || c.API == nil || c.Etcd == nil && len(silent) > 0 && c.tryNodes(ctx) == nil {
			continue
		}
		failures = append(failures, run.readmit(ctx, c))
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w; run `slipway start` again to go on", ctx.Err())
	}
	return errors.Join(append(failures, s.markStarted(ctx, vms))...)
}

func (s *starting) powerOn(ctx context.Context, r role) error {
	off := s.wanted.with(r).where(func(vm clusterVM) bool { return !vm.PoweredOn || vm.Disconnected })
	if len(off) == 0 || ctx.Err() != nil {
		return nil
	}
	s.Progress(fmt.Sprintf("powering on the %s: %s", r, off))
	isOn := make([]bool, len(off))
	err := off.each(func(i int, vm clusterVM) error {
		if vm.Disconnected {
			return fmt.Errorf("vCenter has lost touch with the host of %s", vm.Name)
		}
		err := vm.cluster.VMs.PowerOn(ctx, vm.VM)
		isOn[i] = err == nil
		return err
	})
	for i, vm := range off {
		s.down[vm.Name] = !isOn[i]
	}
	if err != nil {
		return fmt.Errorf("%w\nPut that right and run `slipway start` again, or run `slipway replace` on a machine that is lost", err)
	}
	return nil
}

// await polls, and meanwhile powers on the VMs that have finished shutting down.
func (s *starting) await(ctx context.Context, attempt func(context.Context) error) error {
	pause := func(ctx context.Context) error {
		if len(s.halting) > 0 && time.Since(s.lastCheck) >= haltingInterval {
			s.lastCheck = time.Now()
			// What stays off is missed by the wait.
			_ = s.halting.each(func(_ int, vm clusterVM) error { return vm.cluster.VMs.PowerOn(ctx, vm.VM) })
		}
		return wait.Pause(ctx, pollInterval)
	}
	return wait.Paced(ctx, s.timeout, pause, attempt)
}

// awaitControlPlane does not wait for what cannot come.
func (s *starting) awaitControlPlane(ctx context.Context, c *Cluster) error {
	if c.Etcd == nil || ctx.Err() != nil {
		return nil
	}
	members := s.wanted.of(c).with(controlPlanes).where(clusterVM.isNode)
	// vCenter cannot say whether a VM on a disconnected host runs.
	mayRun := members.where(func(vm clusterVM) bool { return !s.down[vm.Name] || vm.Disconnected })
	switch expired := members.where(clusterVM.hasExpired); {
	case len(members) == 0:
		return fmt.Errorf("%s has no control plane VM that has joined; `slipway plan` says whether it needs an update or a restore", c.Name)
	case len(mayRun) <= len(members)/2:
		return fmt.Errorf("too few control planes of %s run for etcd to have a quorum; "+
			"if the others are lost, run `slipway recover --from-survivor`, or `slipway restore` if all are", c.Name)
	case len(expired) > 0:
		return fmt.Errorf("the certificates of %s have expired, so %s does not serve yet; "+
			"once the VMs have booted, run `slipway up`, which renews them", expired, c.Name)
	}
	s.Progress("waiting for etcd and the API of " + c.Name)
	err := s.await(ctx, func(ctx context.Context) error {
		if _, err := c.API.Answering(ctx); err != nil {
			return err
		}
		members, err := c.Etcd.Members(ctx)
		// No wait clears an alarm, and the status names it.
		if err != nil || slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Alarmed }) {
			return err
		}
		return members.CheckQuorum()
	})
	if err != nil {
		return fmt.Errorf("waiting %s for the control plane of %s %w; %s", s.timeout, c.Name, err,
			members.remedy("`slipway status` says why; once that is put right, run `slipway start` again"))
	}
	return nil
}

// remedy puts a renewal first if the marks allow that a kubelet's certificate has expired.
func (l vmList) remedy(otherwise string) string {
	if slices.ContainsFunc(l, func(vm clusterVM) bool {
		return isPast(vm.Status.KubeletExpiry) && vm.HasChannel() && vm.cluster.Etcd != nil
	}) {
		return "a kubelet's certificate may have expired, so run `slipway up`, which renews it; otherwise " + otherwise
	}
	return otherwise
}

// readmit uncordons the nodes together once all are Ready, or once it has given up on some.
func (s *starting) readmit(ctx context.Context, c *Cluster) error {
	if ctx.Err() != nil {
		return nil
	}
	s.Progress("waiting for the nodes of " + c.Name + " to be Ready")
	missing, err := s.awaitReady(ctx, c)
	if err != nil {
		return fmt.Errorf("the API of %s does not answer: %w; if another stack runs the control plane, start that; "+
			"then run `slipway start` again, which uncordons the nodes", c.Name, err)
	}
	var notReady error
	if len(missing) > 0 {
		notReady = fmt.Errorf("not Ready after %s: %s; %s", s.timeout, missing, missing.remedy("see `slipway logs NODE`, or run `slipway replace`"))
	}
	s.Progress("uncordoning the nodes of " + c.Name)
	ctx, cancel := context.WithTimeout(ctx, cordonTimeout)
	defer cancel()
	if err := c.API.UncordonStopped(ctx); err != nil {
		return errors.Join(notReady, fmt.Errorf("%w; run `slipway start` again, which uncordons the nodes", err))
	}
	return notReady
}

// awaitReady returns the nodes that are not Ready at the deadline, and fails only if the API has never answered. A Node still
// says Ready if the control plane went down before it had missed the kubelet. So that counts only once the kubelet has renewed
// its Lease twice: the first renewal may come before its first report.
func (s *starting) awaitReady(ctx context.Context, c *Cluster) (missing vmList, err error) {
	const enoughRenewals = 2
	var last map[string]time.Time
	renewals := map[string]int{}
	booting := s.wanted.of(c).where(func(vm clusterVM) bool { return vm.isNode() && !s.down[vm.Name] })
	err = s.await(ctx, func(ctx context.Context) error {
		heartbeats, err := c.API.Heartbeats(ctx)
		if err != nil {
			return err
		}
		nodes, err := c.API.Nodes(ctx)
		if err != nil {
			return err
		}
		for name, at := range heartbeats {
			if last != nil && !at.Equal(last[name]) {
				renewals[name]++
			}
		}
		last = heartbeats
		missing = booting.where(func(vm clusterVM) bool {
			return renewals[vm.Name.String()] < enoughRenewals || !nodes[vm.Name.String()].Ready
		})
		if len(missing) > 0 {
			return errors.New("some nodes are not Ready")
		}
		return nil
	})
	if last == nil {
		return nil, err
	}
	return missing, nil
}

// markStarted gives the VMs the time from which remediation counts.
func (s Stack) markStarted(ctx context.Context, all vmList) error {
	s.Progress("marking the VMs as started")
	var failures []error
	for i := range s.Clusters {
		vms := all.of(&s.Clusters[i])
		if len(vms.reachable()) == 0 && machine.IsStopped(vms.plain()) {
			failures = append(failures, fmt.Errorf("%s still counts as stopped, since vCenter reaches none of its VMs", s.Clusters[i].Name))
		}
		at := nextMark(vms)
		failures = append(failures, vms.reachable().each(func(_ int, vm clusterVM) error {
			return vm.cluster.VMs.MarkPower(ctx, vm.VM, machine.Power{ClusterID: vm.Mark.ClusterID, At: at})
		}))
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("%w\nPut that right, and run `slipway start` again", err)
	}
	return nil
}
