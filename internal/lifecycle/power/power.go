// Package power takes clusters down and brings them up, in order. Its progress is in the VMs' marks and power states, so
// either can be killed, and be followed by itself or by the other.
package power

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	listTimeout = time.Minute
	// askTimeout is how long the API gets where its silence stops nothing.
	askTimeout = 10 * time.Second
	// cordonTimeout is enough for a thousand nodes.
	cordonTimeout = 2 * time.Minute
	pollInterval  = 2 * time.Second

	concurrentTasks = 16
	// mostNamed keeps a list of machines readable.
	mostNamed = 10
)

// VMs is a cluster's VMs. Package vcenter implements it, and documents the methods.
type VMs interface {
	List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error)
	MarkPower(ctx context.Context, vm machine.VM, power machine.Power) error
	ShutDownGuest(ctx context.Context, vm machine.VM) error
	PowerOff(ctx context.Context, vm machine.VM) error
	PowerOn(ctx context.Context, vm machine.VM) error
}

// API is a cluster's Kubernetes API. Package kube implements it, and documents the methods.
type API interface {
	Answering(ctx context.Context) ([]string, error)
	Nodes(ctx context.Context) (map[string]machine.Node, error)
	Heartbeats(ctx context.Context) (map[string]time.Time, error)
	CordonForStop(ctx context.Context, names []string) error
	UncordonStopped(ctx context.Context) error
}

// Etcd is a cluster's etcd. Package etcd implements it.
type Etcd interface {
	Members(ctx context.Context) (quorum.Members, error)
}

// Cluster is one cluster, or a set of workers whose control plane is external.
type Cluster struct {
	Name     string
	Settings spec.Cluster
	VMs      VMs
	// API is nil if no update has got as far as an endpoint, and Etcd also if the control plane is external.
	API  API
	Etcd Etcd
	// Owner is pki.Identity.Owner. AuthorityExpiry is zero if the control plane is external.
	Owner           string
	AuthorityExpiry time.Time
}

// needsVMs is false for the workers of an external control plane once they are scaled to zero.
func (c Cluster) needsVMs() bool {
	return !c.Settings.IsHosted() || slices.ContainsFunc(c.Settings.Workers(), func(pool spec.Pool) bool { return *pool.Replicas > 0 })
}

// Stack is the clusters that go down and come up together. One may be the control plane of another.
type Stack struct {
	Clusters []Cluster
	// Progress and Warn are called one at a time.
	Progress, Warn func(message string)
}

// role says when a VM's turn is.
type role string

const (
	workers       role = "workers"
	controlPlanes role = "control planes"
	balancers     role = "balancers"
)

// clusterVM is a VM with the way to it.
type clusterVM struct {
	machine.VM
	cluster *Cluster
}

func (vm clusterVM) role() role {
	switch {
	case vm.Name.IsControlPlane():
		return controlPlanes
	// A recovery may not know the settings.
	case len(vm.Mark.Backends) > 0, vm.cluster.Settings.IsBalancer(vm.Name.Pool):
		return balancers
	}
	return workers
}

// isNode tells whether the VM should have a Node that is Ready.
func (vm clusterVM) isNode() bool { return vm.Status.Phase == machine.Joined && vm.role() != balancers }

type vmList []clusterVM

func (l vmList) where(keep func(clusterVM) bool) vmList {
	return slices.DeleteFunc(slices.Clone(l), func(vm clusterVM) bool { return !keep(vm) })
}

func (l vmList) with(r role) vmList {
	return l.where(func(vm clusterVM) bool { return vm.role() == r })
}

func (l vmList) of(c *Cluster) vmList {
	return l.where(func(vm clusterVM) bool { return vm.cluster == c })
}

func (l vmList) reachable() vmList {
	return l.where(func(vm clusterVM) bool { return !vm.Disconnected })
}

func (l vmList) plain() (vms []machine.VM) {
	for _, vm := range l {
		vms = append(vms, vm.VM)
	}
	return vms
}

func (l vmList) names() []string {
	names := []string{}
	for _, vm := range l {
		names = append(names, vm.Name.String())
	}
	return names
}

func (l vmList) String() string { return listed(l.names()) }

func listed(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// each goes on after a failure, and returns them all.
func (l vmList) each(work func(i int, vm clusterVM) error) error {
	failures := make([]error, len(l))
	var group errgroup.Group
	group.SetLimit(concurrentTasks)
	for i, vm := range l {
		group.Go(func() error {
			failures[i] = work(i, vm)
			return nil
		})
	}
	_ = group.Wait() // The failures are collected above.
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(failures) > mostNamed {
		failures = append(failures[:mostNamed], fmt.Errorf("and %d more", len(failures)-mostNamed))
	}
	return errors.Join(failures...)
}

// list refuses a state from which a recovery has taken a cluster, since its lock keeps no update away.
func (s Stack) list(ctx context.Context) (all vmList, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	for i := range s.Clusters {
		c := &s.Clusters[i]
		vms, err := c.VMs.List(ctx, func(machine.Name) bool { return true })
		if err != nil {
			return nil, err
		}
		if err := machine.CheckOwner(vms, c.Owner); err != nil {
			return nil, err
		}
		for _, vm := range vms {
			all = append(all, clusterVM{vm, c})
		}
	}
	if len(all) == 0 && slices.ContainsFunc(s.Clusters, Cluster.needsVMs) {
		return nil, errors.New("vCenter shows none of the stack's VMs; see `slipway status`, and check that the account can see them")
	}
	return all, nil
}

// nextMark returns a time that outranks a cluster's marks, whatever this machine's clock says.
func nextMark(vms vmList) time.Time {
	now := time.Now().UTC().Truncate(time.Second)
	if latest := machine.LatestPower(vms.plain()).At; !now.After(latest) {
		return latest.Add(time.Second)
	}
	return now
}

// tryNodes returns nil if the API does not answer soon.
func (c *Cluster) tryNodes(ctx context.Context) map[string]machine.Node {
	if c.API == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if _, err := c.API.Answering(ctx); err != nil {
		return nil
	}
	nodes, _ := c.API.Nodes(ctx)
	return nodes
}
