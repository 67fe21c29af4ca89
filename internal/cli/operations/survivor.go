package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/lifecycle/survivor"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	// restartTimeout is how long a survivor's etcd and API server, and then the endpoint, get to come back.
	restartTimeout = 8 * time.Minute
	// quorumReadTimeout bounds a read that hangs without a quorum.
	quorumReadTimeout = 5 * time.Second
)

// SurvivorPlan is what a recovery from a survivor will do.
type SurvivorPlan = survivor.Plan

// FromSurvivor rebuilds an etcd that has lost its quorum: Plan, Rebuild, an update that replaces the lost control planes, and Finish.
// Each can be killed, and the whole repeated.
type FromSurvivor struct {
	stack *Stack
	with  func(context.Context, func(controlPlaneAccess) error) error
}

// FromSurvivor is for a cluster in the stack's state. An empty name is the only one.
func (s *Stack) FromSurvivor(cluster string) FromSurvivor {
	return FromSurvivor{stack: s, with: func(ctx context.Context, work func(controlPlaneAccess) error) error {
		return s.withControlPlane(ctx, cluster, work)
	}}
}

// FromSurvivor is for a cluster whose state is lost too, and goes by the backup's keys.
func (r *Recovery) FromSurvivor() FromSurvivor {
	return FromSurvivor{stack: r.Stack, with: r.withStatedControlPlane}
}

func (r *Recovery) withStatedControlPlane(ctx context.Context, work func(controlPlaneAccess) error) error {
	return r.withStatedVCenter(ctx, func(settings spec.Cluster, client *vcenter.Client) error {
		identity, clusterVMs := r.kit.Identity, client.ClusterVMs(r.kit.Cluster, r.kit.Identity.ID)
		listing, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		vms, err := clusterVMs.List(listing, machine.Name.IsControlPlane)
		if err != nil {
			return err
		}
		address, _ := machine.StatedAPIAddress(settings.Endpoint)
		for _, vm := range vms {
			if vm.Status.APIAddress != nil {
				address = *vm.Status.APIAddress
			}
		}
		api, err := kube.New(address.ForSlipway(settings.Endpoint), identity)
		if err != nil {
			return err
		}
		members, err := etcd.New(api, identity.Etcd)
		if err != nil {
			return err
		}
		access := channelAccess{VMs: vms, Channel: channel.New(clusterVMs, identity), ClusterVMs: clusterVMs, Identity: identity}
		return work(controlPlaneAccess{channelAccess: access, settings: settings, api: api, etcd: members})
	})
}

// network implements survivor.Network.
type network struct {
	api *kube.Client
	*etcd.Client
}

func (n network) HasQuorum(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, quorumReadTimeout)
	defer cancel()
	// Whether there is such a node does not matter.
	_, _, err := n.api.Node(ctx, "slipway")
	return err == nil
}

func (f FromSurvivor) recovery(access controlPlaneAccess) survivor.Recovery {
	return survivor.Recovery{
		VMs: access.ClusterVMs, Channel: access.Channel, Network: network{access.api, access.etcd}, Progress: f.stack.reportOnEtcd,
	}
}

// Plan changes nothing. setAside names the powered-off control planes that are lost for good.
func (f FromSurvivor) Plan(ctx context.Context, setAside []string) (plan SurvivorPlan, err error) {
	err = f.with(ctx, func(access controlPlaneAccess) (err error) {
		plan, err = f.recovery(access).Plan(ctx, setAside)
		return err
	})
	return plan, err
}

// Rebuild returns once the API works again, on the survivor alone, or once only a renewal stands in its way.
// It holds the stack's lock meanwhile.
func (f FromSurvivor) Rebuild(ctx context.Context, plan SurvivorPlan) error {
	return f.stack.engine.Hold(ctx, "slipway recover --from-survivor", func(ctx context.Context) error {
		return f.with(ctx, func(access controlPlaneAccess) error {
			if err := f.recovery(access).Rebuild(ctx, plan); err != nil {
				return err
			}
			f.stack.engine.Report(Event{Warning: true, Message: fmt.Sprintf("%s keeps etcd as it was in %s, which holds all the cluster's data; "+
				"it goes when that machine is replaced", plan.Survivor, survivor.CopyDirectory)})
			if err := f.awaitServing(ctx, access, plan.Survivor); err != nil {
				return fmt.Errorf("etcd is rebuilt, but the cluster does not serve: %w; see `slipway status` and `slipway logs %s`, "+
					"and then run this command again", err, plan.Survivor)
			}
			return nil
		})
	})
}

func (f FromSurvivor) awaitServing(ctx context.Context, access controlPlaneAccess, name string) error {
	i := slices.IndexFunc(access.VMs, func(vm machine.VM) bool { return vm.Name.String() == name })
	if i < 0 {
		return fmt.Errorf("vCenter shows no VM for %s", name)
	}
	if lifecycle.CanRenewInPlace(access.VMs[i]) {
		f.stack.reportOnEtcd("the certificates of " + name + " have expired, so it serves once the update has renewed them")
		return nil
	}
	// A kubelet cannot rotate its certificate without a quorum, and with one that has expired it starts no pod.
	operator := &lifecycle.Operator{Cluster: access.settings, Identity: access.Identity, Channel: access.Channel}
	// With a lost state, the settings of a user's own program are not known.
	operator.Cluster.Certificates.Validity = cmp.Or(access.settings.Certificates.Validity, spec.Duration(365*24*time.Hour))
	if err := operator.RenewKubelet(ctx, access.VMs[i]); err != nil {
		return err
	}
	f.stack.reportOnEtcd("waiting for etcd to start on " + name)
	upkept := access.upkeep().WithoutAPI()
	members, err := wait.Value(ctx, restartTimeout, upkept.Members)
	if err != nil {
		return err
	}
	// No machine can join a full etcd.
	if slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Full }) {
		if _, err := upkept.Defragment(ctx, f.stack.reportOnEtcd); err != nil {
			return err
		}
	}
	f.stack.reportOnEtcd("waiting for the API")
	return wait.For(ctx, restartTimeout, func(ctx context.Context) error {
		members, err := access.etcd.Members(ctx)
		if err == nil && !slices.ContainsFunc(members, quorum.Member.Serves) {
			err = errors.New("no etcd member is healthy")
		}
		return err
	})
}

// Finish is for when the lost control planes have been replaced.
func (f FromSurvivor) Finish(ctx context.Context) error {
	return f.with(ctx, func(access controlPlaneAccess) error { return f.recovery(access).Finish(ctx) })
}
