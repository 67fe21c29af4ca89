package kube

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// caretaker holds kube-vip's lease during a handover. If the update is killed, the lease runs out like a dead node's.
const caretaker = "slipway"

// passLease moves kube-vip's address without waiting for the lease to run out.
//
// A holder that has lost the lease goes on announcing the address until its renew deadline, and while two nodes
// announce it, connections break each time that the other is heard. So the caretaker starts that deadline, and the
// heir gets the lease just in time to find itself elected when the holder lets go.
func (c *Client) passLease(ctx context.Context, name, from, to string) error {
	lease, err := c.swapHolder(ctx, name, from, caretaker)
	if err != nil || holderOf(lease) != caretaker {
		return err
	}
	// The holder may have been made with another setting than today's, so its own duration counts.
	timing := spec.LeaseOf(0)
	if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
		timing = spec.LeaseOf(time.Duration(*seconds) * time.Second)
	}
	notice, left := min(2*timing.RetryPeriod, timing.RenewDeadline), timing.RenewDeadline
	// An update that was killed may have started the deadline.
	if since := lease.Spec.RenewTime; since != nil {
		left -= max(0, time.Since(since.Time))
	}
	if err := wait.Pause(ctx, left-notice); err != nil {
		return err
	}
	if _, err := c.swapHolder(ctx, name, caretaker, to); err != nil {
		return err
	}
	// The holder's deadline began only at its next renewal.
	return wait.Pause(ctx, notice+timing.RetryPeriod)
}

// swapHolder leaves the lease alone if another has it.
func (c *Client) swapHolder(ctx context.Context, name, from, to string) (lease *coordinationv1.Lease, err error) {
	err = retry(ctx, "passing the lease "+name+" on", func(ctx context.Context) (err error) {
		leases := c.api.CoordinationV1().Leases(metav1.NamespaceSystem)
		lease, err = leases.Get(ctx, name, metav1.GetOptions{})
		if err != nil || holderOf(lease) != from {
			return err
		}
		lease.Spec.HolderIdentity, lease.Spec.RenewTime = &to, new(metav1.NowMicro())
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
		return err
	})
	return lease, err
}

func holderOf(lease *coordinationv1.Lease) string {
	if lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}
