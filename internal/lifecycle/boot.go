package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/backup"
	"github.com/slipway/slipway/internal/guest"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wait"
)

const (
	// joinAttempts outlasts one passing fault. An init gets one attempt on any one VM.
	joinAttempts = 2
	// redeliverAfter is how long vCenter's copy of guestinfo may lag before a write counts as lost.
	redeliverAfter = 20 * time.Second
	// rereadAfter is how long a guest goes unread when vCenter tells of no change.
	rereadAfter = 5 * time.Second
	// batchAllowance is added to the timeout for each batch of a snapshot.
	batchAllowance = 10 * time.Second
)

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
}

// run leaves the VM joined, or failed with nothing of it in etcd. Either way its payload and token are gone.
func (b *boot) run(ctx context.Context, timeout time.Duration) error {
	b.failed = map[string]bool{}
	err := wait.Paced(ctx, timeout+time.Duration(b.batches())*batchAllowance, b.pause, b.step)
	if err == nil {
		if err := b.revokeToken(ctx); err != nil {
			return err
		}
		b.vm.Status.Phase = machine.Joined
		return b.Fleet.Save(ctx, b.vm, guest.Erasure())
	}
	err = b.explain(err)
	// The guest goes on by itself, and the next update picks it up where it is.
	if ctx.Err() != nil || b.report.State == guest.Done {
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

// explain adds the guest's own words to a failure.
func (b *boot) explain(err error) error {
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("%w (bootstrap.timeout is %s)", err, b.Cluster.Bootstrap.Timeout)
	}
	role := "node"
	if b.pool.Balancer {
		role = "balancer"
	}
	err = fmt.Errorf("%s did not become a %s: %w", b.name, role, err)
	switch {
	case b.report.Log != "":
		return fmt.Errorf("%w\nIts last log lines:\n    %s", err, strings.ReplaceAll(b.report.Log, "\n", "\n    "))
	case b.report.State == "" && b.sealed():
		return fmt.Errorf("%w\nThe guest has written nothing. Look at its console, and check that the template runs VMware Tools and "+
			"cloud-init with the VMware datasource. Where vCenter does not show keys that a guest sets, use bootstrap.delivery: plain", err)
	}
	return err
}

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
	switch {
	case !vm.PoweredOn:
		return b.pending(ctx, "waiting for the VM to be powered on")
	case b.sealed():
		return b.stepSealed(ctx)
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
	awaited, work := cmp.Or(b.sent, report.Pending), "kubeadm"
	if b.pool.Balancer {
		work = "the balancer's setup"
	}
	switch {
	case report.State == guest.Done:
		return b.confirm(ctx)
	case report.State == guest.Running:
		if err := b.feed(ctx); err != nil {
			return wait.Final(err)
		}
		return b.pending(ctx, "running "+work+": "+cmp.Or(report.Stage, "starting"))
	case report.State == guest.Failed && report.ID == guest.BootID:
		return wait.Final(errors.New("its boot agent could not start"))
	case report.PublicKey == nil || report.Kubeadm == "":
		return b.pending(ctx, "waiting for the guest to boot")
	case !b.pool.Balancer && report.Kubeadm != b.pool.KubernetesVersion.String():
		return wait.Final(fmt.Errorf("the template %q has kubeadm %s, and kubernetesVersion is %s; change the two together",
			b.pool.Image.Template, report.Kubeadm, b.pool.KubernetesVersion))
	case report.State == guest.Failed && (awaited == "" || awaited == report.ID):
		if b.failed[report.ID] = true; b.found || len(b.failed) >= joinAttempts {
			return wait.Final(errors.New(work + " failed"))
		}
		if err := b.undo(ctx); err != nil {
			return wait.Final(err)
		}
		return b.deliver(ctx)
	case report.Pending != awaited && b.overdue(), awaited == "":
		return b.deliver(ctx)
	}
	return b.pending(ctx, "waiting for the guest to take its payload")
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
		err = b.API.CheckFounded(ctx, b.name.String())
	}
	if err == nil && b.snapshot != nil {
		// A snapshot remembers nodes that are no more.
		err = b.forgetLost(ctx, Everything)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", b.pending(ctx, "waiting for the API at "+b.Front.ForSlipway(b.Cluster.Endpoint).URL()), err)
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
	return wait.Final(b.expose(ctx, b.vm))
}

// address never takes the first one reported on trust: it may be the virtual one.
func (b *boot) address(ctx context.Context) (netip.Addr, error) {
	if known := cmp.Or(b.vm.Mark.Address, b.vm.Status.Address); known.IsValid() {
		return known, nil
	}
	subnet := b.pool.Network.Subnet
	for _, address := range b.vm.GuestAddresses {
		if address.String() != b.Front.Host && (!subnet.IsValid() || subnet.Contains(address)) {
			return address, nil
		}
	}
	return netip.Addr{}, b.pending(ctx, "waiting for VMware Tools to report an address from DHCP")
}
