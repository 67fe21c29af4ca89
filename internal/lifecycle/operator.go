// Package lifecycle does what lies between "a VM exists" and "a node serves", and the way back. Every step
// reads the live state first, so it can be killed at any point and run again.
package lifecycle

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// settleTimeout is how long etcd gets to come to rest, and how long cleaning up after a failure may take.
const settleTimeout = 2 * time.Minute

// Fleet is the cluster's VMs. Package vcenter describes the methods.
type Fleet interface {
	List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error)
	Get(ctx context.Context, name machine.Name) (machine.VM, bool, error)
	Holders(ctx context.Context, address netip.Addr) ([]machine.Name, error)
	AwaitNews(ctx context.Context, vm machine.VM, limit time.Duration) error
	Save(ctx context.Context, vm machine.VM, guestinfo map[string]string) error
	PowerOff(ctx context.Context, vm machine.VM) error
	ShutDown(ctx context.Context, vm machine.VM) error
	Destroy(ctx context.Context, vm machine.VM) error
	SetAside(ctx context.Context, vm machine.VM) error
	Now(ctx context.Context) (time.Time, error)
}

// API is the cluster's Kubernetes API. Package kube describes the methods.
type API interface {
	Answering(ctx context.Context) ([]string, error)
	Greet(ctx context.Context, address netip.Addr) (now, expiry time.Time, err error)
	Version(ctx context.Context) (spec.Version, error)
	CheckJoinable(ctx context.Context) error
	CheckInitialized(ctx context.Context, initNode string) error
	CheckEndpoint(ctx context.Context, node string) error
	Configure(ctx context.Context, configuration []byte) error
	CertificateExpiry(ctx context.Context, node string) (time.Time, error)

	Trouble(ctx context.Context, node string) error
	CheckKubelet(ctx context.Context, node string) error
	CheckAPIServer(ctx context.Context, node string) error
	ProvePodNetwork(ctx context.Context, node string, timeout time.Duration) error
	Leaders(ctx context.Context) ([]string, error)
	PassLead(ctx context.Context, from []string) error
	ProveControllers(ctx context.Context, node string) error

	ServingRequests(ctx context.Context) ([]machine.ServingRequest, error)
	Approve(ctx context.Context, request machine.ServingRequest) error
	UpgradeAddons(ctx context.Context, version spec.Version) error
	SpreadDNS(ctx context.Context) error
	BudgetDNS(ctx context.Context, nodes int) error

	InitToken(node string) (string, error)
	MintToken(ctx context.Context, node string, life time.Duration) (string, error)
	RevokeToken(ctx context.Context, node string) error

	Nodes(ctx context.Context) (map[string]machine.Node, error)
	ControlPlanes(ctx context.Context) (map[string]machine.Node, error)
	Node(ctx context.Context, name string) (machine.Node, bool, error)
	Decorate(ctx context.Context, name string, labels map[string]string, taints []corev1.Taint) error
	Decorations(ctx context.Context) (map[string]machine.Decoration, error)
	VolumesOnlyOn(ctx context.Context, nodes []string) ([]machine.Volume, error)
	Cordon(ctx context.Context, name string) error
	Drain(ctx context.Context, name string, settings spec.Drain, report func(string)) error
	AwaitOther(ctx context.Context, name string) error
	Withdraw(ctx context.Context, name, heir string) error
	Readmit(ctx context.Context, name string) error
	DeleteNode(ctx context.Context, name string) error
}

// Etcd is the cluster's etcd. Package etcd describes the methods.
type Etcd interface {
	Members(ctx context.Context) (quorum.Members, error)
	AskDirectly(ctx context.Context, peers []quorum.Peer) quorum.Members
	Remove(ctx context.Context, member, through quorum.Member) error
	MoveLeader(ctx context.Context, leader, heir quorum.Member) error
}

// Operator works on one cluster. Its methods may run concurrently.
type Operator struct {
	Cluster spec.Cluster
	// Identity has only its ID and the Kubernetes authority's certificate if the control plane is external.
	Identity   pki.Identity
	APIAddress machine.APIAddress
	Fleet      Fleet
	API        API
	// Etcd is nil if the control plane is external.
	Etcd Etcd
	// Balancer is nil unless the endpoint's members are set through an API.
	Balancer balancer.Balancer
	// Progress is told what the operation that owns the context is waiting for.
	Progress func(ctx context.Context, message string)

	mu    sync.Mutex
	turns map[string]*semaphore.Weighted
	dnsMu sync.Mutex

	// These keep the work for one node from growing with the cluster.
	earlierNodes atomic.Pointer[[]machine.Name]
	seenWhole    atomic.Pointer[time.Time]
}

// turn bounds the changes under way in a pool: one for the control plane. Graph edges cannot, since the
// engine deletes whatever it may concurrently. The wait ends because each holder has deadlines.
func (o *Operator) turn(ctx context.Context, poolName string) (release func(), err error) {
	o.mu.Lock()
	if o.turns == nil {
		o.turns = map[string]*semaphore.Weighted{}
	}
	turns := o.turns[poolName]
	if turns == nil {
		// A pool that has been removed has no settings any more.
		pool, _ := o.Cluster.Pool(poolName)
		turns = semaphore.NewWeighted(int64(max(1, pool.MaxSurge+pool.MaxUnavailable)))
		o.turns[poolName] = turns
	}
	o.mu.Unlock()

	if !turns.TryAcquire(1) {
		o.Progress(ctx, "waiting for its turn")
		if err := turns.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	return func() { turns.Release(1) }, nil
}

// Everything selects all of a cluster's VMs.
func Everything(machine.Name) bool { return true }

// settle counts a founder as joined from the moment that its agent says so. The update that should have
// recorded this may have been killed, and the cluster must not be founded again.
func settle(vm machine.VM) machine.VM {
	unrecorded := vm.Status.Phase == machine.Joining || vm.Status.Phase == machine.Failed
	if vm.Status.RunsInit && unrecorded && guest.Read(vm.Guestinfo).State == guest.Done {
		vm.Status.Phase = machine.Joined
	}
	return vm
}

// observe is for a selection that has every control plane. If none of those has joined, one whose agent has
// finished counts: it holds the cluster's data, although a killed update did not record that.
func (o *Operator) observe(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	vms, err := o.settled(ctx, want)
	if slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && vm.HasJoined() }) {
		return vms, err
	}
	for i, vm := range vms {
		if vm.Name.IsControlPlane() && vm.Status.Phase == machine.Joining && guest.Read(vm.Guestinfo).State == guest.Done {
			vms[i].Status.Phase = machine.Joined
		}
	}
	return vms, err
}

func (o *Operator) settled(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	vms, err := o.Fleet.List(ctx, want)
	for i, vm := range vms {
		vms[i] = settle(vm)
	}
	return slices.DeleteFunc(vms, o.goesAside), err
}

// live tells whether there is a cluster to talk to.
func (o *Operator) live(ctx context.Context) (bool, error) {
	if o.Cluster.IsHosted() {
		return true, nil
	}
	vms, err := o.observe(ctx, machine.Name.IsControlPlane)
	return slices.ContainsFunc(vms, machine.VM.HasJoined), err
}

func (o *Operator) inSlot(ctx context.Context, slot machine.Slot) ([]machine.VM, error) {
	return o.settled(ctx, func(name machine.Name) bool { return name.Slot == slot })
}

// get is for a VM that must exist.
func (o *Operator) get(ctx context.Context, name machine.Name) (machine.VM, error) {
	vm, found, err := o.Fleet.Get(ctx, name)
	if err == nil && !found {
		err = fmt.Errorf("the VM %s is gone; `pulumi up` makes another", name)
	}
	return vm, err
}

// afterwards returns a context for tidying up when the operation's own has ended.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
}
