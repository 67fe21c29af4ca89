package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	// joinAttempts allows for one transient failure. kubeadm init is tried only once on a VM.
	joinAttempts = 2
	// redeliverAfter is how long vCenter's copy of guestinfo may lag before a write counts as lost.
	redeliverAfter = 20 * time.Second
	// rereadAfter is how often a guest is read when vCenter reports no change.
	rereadAfter = 5 * time.Second
	// agentStartsWithin is how soon after VMware Tools a boot agent that still has work reports something.
	agentStartsWithin = 30 * time.Second
)

// errInitNodeOff does not count as a failed init. vSphere forgets what a guest wrote when its VM is powered off,
// so the init may have succeeded, and it must not succeed twice.
var errInitNodeOff = errors.New("it is powered off, and may have started the cluster; " +
	"power it on and run the update again, or add its name to replace to start afresh")

// boot follows one VM from power-on until kubeadm has finished on it.
type boot struct {
	*Operator
	name machine.Name
	pool spec.Pool
	// runsInit makes the VM start the cluster, from snapshot if that is set.
	runsInit bool
	snapshot *snapshotOffer

	vm     machine.VM
	report guest.Report
	// sentPayload is the last that this process wrote to guestinfo. sentAt is the time of its last write.
	sentPayload string
	sentAt      time.Time
	// failedPayloads has the IDs of those that the guest has reported as failed.
	failedPayloads map[string]bool
	shownStage     string
	inLoadBalancer bool
	// silentSince is when a running guest was first seen with no report from its boot agent.
	silentSince time.Time
}

// run leaves the VM either joined, or failed and with no etcd member. In both cases its payload is erased and its token revoked.
func (b *boot) run(ctx context.Context, timeout time.Duration) error {
	b.failedPayloads = map[string]bool{}
	err := b.follow(ctx, timeout)
	if err == nil {
		if err := b.revokeToken(ctx); err != nil {
			return err
		}
		b.vm.Status.Phase = machine.Joined
		return b.ClusterVMs.Save(ctx, b.vm, guest.Erasure())
	}
	err = b.explain(err)
	// In these cases the guest may still succeed, so the next update resumes with it.
	if ctx.Err() != nil || b.report.State == guest.Done || errors.Is(err, errInitNodeOff) {
		return err
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	b.vm.Status.Phase = machine.Failed
	err = errors.Join(err, b.ClusterVMs.Save(ctx, b.vm, guest.Erasure()))
	if b.runsInit {
		return err
	}
	return errors.Join(err, b.undoJoin(ctx), b.revokeToken(ctx))
}

// follow repeats step until the VM has joined. In a restore the timeout starts again whenever the snapshot has come further.
func (b *boot) follow(ctx context.Context, timeout time.Duration) error {
	for {
		advanced := false
		err := wait.Paced(ctx, timeout, b.pause, func(ctx context.Context) error {
			advanced = b.snapshot.hasAdvanced(b.report)
			if advanced {
				return nil
			}
			return b.step(ctx)
		})
		if err != nil || !advanced {
			return err
		}
	}
}

func (b *boot) sealed() bool { return b.Cluster.Bootstrap.Delivery == spec.DeliverySealed }

// notYet reports a stage as progress, and returns it as the error that makes a wait try again.
func (b *boot) notYet(ctx context.Context, stage string) error {
	if stage != b.shownStage {
		b.shownStage = stage
		b.Progress(ctx, stage)
	}
	return errors.New(stage)
}

// pause waits for the guest to report something. It polls instead during a restore, and when the next change will come
// from the cluster.
func (b *boot) pause(ctx context.Context) error {
	if b.snapshot != nil {
		return wait.Pause(ctx, b.snapshot.pollInterval())
	}
	if !b.sealed() || b.report.State == guest.Done {
		return wait.Pause(ctx, time.Second)
	}
	return b.ClusterVMs.AwaitGuestinfo(ctx, b.vm, rereadAfter)
}

// step reads the VM and takes the next action. It returns nil once the machine has joined.
func (b *boot) step(ctx context.Context) error {
	vm, err := b.getVM(ctx, b.name)
	if err != nil {
		return wait.Final(err)
	}
	b.vm = vm
	b.report = guest.Read(vm.Guestinfo)
	if !vm.PoweredOn || b.report.State != "" || len(vm.GuestAddresses) == 0 {
		b.silentSince = time.Time{}
	} else if b.silentSince.IsZero() {
		b.silentSince = time.Now()
	}
	if err := b.checkConflicts(ctx); err != nil {
		return err
	}
	// Plain delivery does not need the guest's reports, but heeds them if vCenter shows any.
	switch awaited := cmp.Or(b.sentPayload, b.report.Pending); {
	case !vm.PoweredOn && b.runsInit && b.wasSentPayload():
		return wait.Final(errInitNodeOff)
	case !vm.PoweredOn:
		return b.notYet(ctx, "waiting for the VM to be powered on")
	case b.report.State == guest.Failed && b.report.ID == guest.BootID:
		return wait.Final(errors.New("its boot agent could not start"))
	case b.sealed():
		return b.stepSealed(ctx)
	case b.report.State == guest.Failed && (awaited == "" || awaited == b.report.ID):
		return b.retry(ctx)
	}
	// A failure here must not pass for a machine that has yet to get its payload.
	if err := b.resolveAddress(ctx); err != nil {
		return err
	}
	err = b.confirm(ctx)
	if err != nil && b.report.Pending == "" && b.redeliveryDue() {
		return b.deliver(ctx)
	}
	return err
}

func (b *boot) redeliveryDue() bool { return time.Since(b.sentAt) > redeliverAfter }

func (b *boot) stepSealed(ctx context.Context) error {
	report := b.report
	awaited := cmp.Or(b.sentPayload, report.Pending)
	switch {
	case report.State == guest.Done:
		return b.confirm(ctx)
	case b.finishedEarlier(ctx):
		b.report.State = guest.Done
		return b.confirm(ctx)
	case b.isReceiving():
		return b.stepTransfer(ctx)
	case report.State == guest.Running:
		return b.notYet(ctx, "running "+b.bootCommand()+": "+cmp.Or(report.Stage, "starting"))
	case report.PublicKey == nil || report.Kubeadm == "":
		return b.notYet(ctx, "waiting for the guest to boot")
	case !b.pool.Balancer && report.Kubeadm != b.pool.KubernetesVersion.String():
		return wait.Final(fmt.Errorf("the template %q has kubeadm %s, and kubernetesVersion is %s; change the two together",
			b.pool.Image.Template, report.Kubeadm, b.pool.KubernetesVersion))
	case b.gaveUpOnKilledUpdate():
		return b.deliver(ctx)
	case report.State == guest.Failed && (awaited == "" || awaited == report.ID):
		return b.retry(ctx)
	case report.Pending != awaited && b.redeliveryDue(), awaited == "":
		return b.deliver(ctx)
	}
	return b.notYet(ctx, "waiting for the guest to take its payload")
}

func (b *boot) bootCommand() string {
	if b.pool.Balancer {
		return "the balancer's setup"
	}
	return "kubeadm"
}

// retry sends another payload after one has failed, if that can help.
func (b *boot) retry(ctx context.Context) error {
	b.failedPayloads[b.report.ID] = true
	if b.runsInit || b.report.Permanent || len(b.failedPayloads) >= joinAttempts {
		return wait.Final(errors.New(cmp.Or(b.report.Cause, b.bootCommand()+" failed")))
	}
	if err := b.undoJoin(ctx); err != nil {
		return wait.Final(err)
	}
	return b.deliver(ctx)
}

// finishedEarlier recognises a node whose report of success was lost in a power cycle. The first release's boot agent does
// not report it again. A Node alone would not prove success, since it registers before kubeadm ends.
func (b *boot) finishedEarlier(ctx context.Context) bool {
	if b.pool.Balancer || !b.wasSentPayload() || b.silentSince.IsZero() || time.Since(b.silentSince) < agentStartsWithin {
		return false
	}
	node, found, err := b.API.Node(ctx, b.name.String())
	return err == nil && found && node.ProviderID == b.vm.ProviderID()
}

// confirm returns nil once the Kubernetes API shows that the machine has joined. The guest's report is not enough.
func (b *boot) confirm(ctx context.Context) error {
	if err := b.resolveAddress(ctx); err != nil {
		return err
	}
	if b.pool.Balancer {
		return nil
	}
	node, found, err := b.API.Node(ctx, b.name.String())
	if err != nil {
		return b.waitingForAPI(ctx, err)
	}
	if !found || b.name.IsControlPlane() && !node.ControlPlane {
		return b.notYet(ctx, "waiting for the node to register")
	}
	if node.ProviderID != b.vm.ProviderID() {
		return wait.Final(fmt.Errorf("a node by its name belongs to %s; delete that node", node.ProviderID))
	}
	if b.runsInit {
		if err := b.API.CheckInitialized(ctx, b.name.String()); err != nil {
			return b.waitingForAPI(ctx, err)
		}
	}
	return nil
}

func (b *boot) waitingForAPI(ctx context.Context, cause error) error {
	url := b.APIAddress.ForSlipway(b.Cluster.Endpoint).URL()
	return fmt.Errorf("%w: %w", b.notYet(ctx, "waiting for the API at "+url), cause)
}

// resolveAddress sets the address in the VM's status. It also adds the first control plane to the load balancer at once, since
// kubeadm init reaches its own API server through the endpoint. Other machines are added when they serve.
func (b *boot) resolveAddress(ctx context.Context) (err error) {
	b.vm.Status.Address, err = b.address(ctx)
	if err != nil {
		return err
	}
	if !b.runsInit || b.inLoadBalancer {
		return nil
	}
	if err := b.addInitNodeToLoadBalancer(ctx, b.vm); err != nil {
		return wait.Final(err)
	}
	b.inLoadBalancer = true
	return nil
}

// address returns the machine's own address. Under DHCP, VMware Tools may list the virtual IP first.
func (b *boot) address(ctx context.Context) (netip.Addr, error) {
	if known := cmp.Or(b.vm.Mark.Address, b.vm.Status.Address); known.IsValid() {
		return known, nil
	}
	subnet := b.pool.Network.Subnet
	for _, address := range b.vm.GuestAddresses {
		if address.String() != b.APIAddress.Host && (!subnet.IsValid() || subnet.Contains(address)) {
			return address, nil
		}
	}
	return netip.Addr{}, b.notYet(ctx, "waiting for VMware Tools to report an address from DHCP")
}
