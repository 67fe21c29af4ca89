package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	// joinAttempts outlasts one passing fault. An init gets one attempt on any one VM.
	joinAttempts = 2
	// redeliverAfter is how long vCenter's copy of guestinfo may lag before a write counts as lost.
	redeliverAfter = 20 * time.Second
	// rereadAfter is how long a guest goes unread when vCenter tells of no change.
	rereadAfter = 5 * time.Second
	// agentStartsWithin is how long after VMware Tools an agent that still has work would have spoken.
	agentStartsWithin = 30 * time.Second
)

// errInitNodeOff is no failed init: vSphere has forgotten how that ended, and it must not succeed twice.
var errInitNodeOff = errors.New("it is powered off, and may have started the cluster; power it on and run `pulumi up` again, or add its name to replace to start afresh")

// boot follows one VM from power-on until kubeadm has finished on it.
type boot struct {
	*Operator
	name machine.Name
	pool spec.Pool
	// found makes it start the cluster, from snapshot if there is one.
	found    bool
	snapshot *backup.Packed

	vm     machine.VM
	report guest.Report
	// sent and batch are what this process wrote last, at sentAt.
	sent    string
	batch   int
	sentAt  time.Time
	failed  map[string]bool
	shown   string
	exposed bool
	// silentSince is when a running guest was first seen to have no word from its agent.
	silentSince time.Time
}

// run leaves the VM joined, or failed with nothing of it in etcd. Either way its payload and token are gone.
func (b *boot) run(ctx context.Context, timeout time.Duration) error {
	b.failed = map[string]bool{}
	err := b.follow(ctx, timeout)
	if err == nil {
		if err := b.revokeToken(ctx); err != nil {
			return err
		}
		b.vm.Status.Phase = machine.Joined
		return b.Fleet.Save(ctx, b.vm, guest.Erasure())
	}
	err = b.explain(err)
	// The guest goes on by itself, and the next update picks it up where it is.
	if ctx.Err() != nil || b.report.State == guest.Done || errors.Is(err, errInitNodeOff) {
		return err
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	b.vm.Status.Phase = machine.Failed
	err = errors.Join(err, b.Fleet.Save(ctx, b.vm, guest.Erasure()))
	if b.found {
		return err
	}
	return errors.Join(err, b.undo(ctx), b.revokeToken(ctx))
}

// follow starts the timeout anew with each batch of a snapshot that the guest takes, since their pace is vCenter's.
func (b *boot) follow(ctx context.Context, timeout time.Duration) error {
	moved, taken := errors.New("the guest took a batch"), 0
	for {
		err := wait.Paced(ctx, timeout, b.pause, func(ctx context.Context) error {
			if now := min(b.report.Received, b.batches()); now > taken {
				taken = now
				return wait.Final(moved)
			}
			return b.step(ctx)
		})
		if !errors.Is(err, moved) {
			return err
		}
	}
}

// wasSentPayload outlasts a kill and a power cycle: the address is first saved with a payload.
func (b *boot) wasSentPayload() bool { return b.vm.Status.Address.IsValid() }

func (b *boot) sealed() bool { return b.Cluster.Bootstrap.Delivery == spec.DeliverySealed }

// pending shows a stage and returns it as the reason to look again.
func (b *boot) pending(ctx context.Context, stage string) error {
	if stage != b.shown {
		b.shown = stage
		b.Progress(ctx, stage)
	}
	return errors.New(stage)
}

// pause lasts until the guest has news, unless it is the cluster that is waited for. A snapshot's many batches
// must not depend on news either.
func (b *boot) pause(ctx context.Context) error {
	if !b.sealed() || b.report.State == guest.Done || b.snapshot != nil {
		return wait.Pause(ctx, time.Second)
	}
	return b.Fleet.AwaitNews(ctx, b.vm, rereadAfter)
}

func (b *boot) step(ctx context.Context) error {
	vm, err := b.get(ctx, b.name)
	if err != nil {
		return wait.Final(err)
	}
	b.vm, b.report = vm, guest.Read(vm.Guestinfo)
	if !vm.PoweredOn || b.report.State != "" || len(vm.GuestAddresses) == 0 {
		b.silentSince = time.Time{}
	} else if b.silentSince.IsZero() {
		b.silentSince = time.Now()
	}
	if err := b.checkConflicts(ctx); err != nil {
		return err
	}
	// Delivery may be plain although vCenter shows what the guest says.
	switch awaited := cmp.Or(b.sent, b.report.Pending); {
	case !vm.PoweredOn && b.found && b.wasSentPayload():
		return wait.Final(errInitNodeOff)
	case !vm.PoweredOn:
		return b.pending(ctx, "waiting for the VM to be powered on")
	case b.report.State == guest.Failed && b.report.ID == guest.BootID:
		return wait.Final(errors.New("its boot agent could not start"))
	case b.sealed():
		return b.stepSealed(ctx)
	case b.report.State == guest.Failed && (awaited == "" || awaited == b.report.ID):
		return b.retry(ctx)
	}
	err = b.confirm(ctx)
	if err != nil && b.report.Pending == "" && b.overdue() {
		return b.deliver(ctx)
	}
	return err
}

func (b *boot) overdue() bool { return time.Since(b.sentAt) > redeliverAfter }

func (b *boot) stepSealed(ctx context.Context) error {
	report := b.report
	awaited := cmp.Or(b.sent, report.Pending)
	switch {
	case report.State == guest.Done:
		return b.confirm(ctx)
	case b.finishedEarlier(ctx):
		b.report.State = guest.Done
		return b.confirm(ctx)
	case report.State == guest.Running:
		if err := b.feed(ctx); err != nil {
			return wait.Final(err)
		}
		return b.pending(ctx, "running "+b.work()+": "+cmp.Or(report.Stage, "starting"))
	case report.PublicKey == nil || report.Kubeadm == "":
		return b.pending(ctx, "waiting for the guest to boot")
	case !b.pool.Balancer && report.Kubeadm != b.pool.KubernetesVersion.String():
		return wait.Final(fmt.Errorf("the template %q has kubeadm %s, and kubernetesVersion is %s; change the two together",
			b.pool.Image.Template, report.Kubeadm, b.pool.KubernetesVersion))
	case report.State == guest.Failed && (awaited == "" || awaited == report.ID):
		return b.retry(ctx)
	case report.Pending != awaited && b.overdue(), awaited == "":
		return b.deliver(ctx)
	}
	return b.pending(ctx, "waiting for the guest to take its payload")
}

func (b *boot) work() string {
	if b.pool.Balancer {
		return "the balancer's setup"
	}
	return "kubeadm"
}

// retry answers a failed payload with another, if that can help.
func (b *boot) retry(ctx context.Context) error {
	if b.failed[b.report.ID] = true; b.found || b.report.Lasting || len(b.failed) >= joinAttempts {
		return wait.Final(errors.New(cmp.Or(b.report.Cause, b.work()+" failed")))
	}
	if err := b.undo(ctx); err != nil {
		return wait.Final(err)
	}
	return b.deliver(ctx)
}

// finishedEarlier recognises a node whose word of success was lost in a power cycle, and whose agent, being of the first
// release, does not repeat it. A Node alone proves too little: it registers before kubeadm ends.
func (b *boot) finishedEarlier(ctx context.Context) bool {
	if b.pool.Balancer || !b.wasSentPayload() || b.silentSince.IsZero() || time.Since(b.silentSince) < agentStartsWithin {
		return false
	}
	node, found, err := b.API.Node(ctx, b.name.String())
	return err == nil && found && node.ProviderID == b.vm.ProviderID()
}

// confirm believes the cluster, not the guest.
func (b *boot) confirm(ctx context.Context) error {
	if err := b.locate(ctx); err != nil || b.pool.Balancer {
		return err
	}
	node, found, err := b.API.Node(ctx, b.name.String())
	if err == nil && (!found || b.name.IsControlPlane() && !node.ControlPlane) {
		return b.pending(ctx, "waiting for the node to register")
	}
	if err == nil && node.ProviderID != b.vm.ProviderID() {
		return wait.Final(fmt.Errorf("a node by its name belongs to %s; delete that node", node.ProviderID))
	}
	if err == nil && b.found {
		err = b.API.CheckInitialized(ctx, b.name.String())
	}
	if err == nil && b.snapshot != nil {
		// A snapshot remembers nodes that are no more.
		err = b.forgetLost(ctx, Everything)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", b.pending(ctx, "waiting for the API at "+b.APIAddress.ForSlipway(b.Cluster.Endpoint).URL()), err)
	}
	return nil
}

// locate finds the machine's address. A founder goes behind the endpoint at once, since kubeadm init reaches
// its own API server through it. Any other does when it serves.
func (b *boot) locate(ctx context.Context) (err error) {
	if b.vm.Status.Address, err = b.address(ctx); err != nil || !b.found || b.exposed {
		return err
	}
	b.exposed = true
	return wait.Final(b.exposeInitNode(ctx, b.vm))
}

// address never takes the first one reported on trust: it may be the virtual one.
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
	return netip.Addr{}, b.pending(ctx, "waiting for VMware Tools to report an address from DHCP")
}
