package lifecycle_test

import (
	"context"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider"
)

// systems is the world, or the world behind a lock.
type systems interface {
	provider.ClusterVMs
	lifecycle.API
	lifecycle.Etcd
}

// outside connects the provider to the world.
type outside struct {
	engine  *engine
	systems systems
}

func (o outside) VCenter(spec.VCenter, bool) provider.VCenter   { return o }
func (o outside) ClusterVMs(string, string) provider.ClusterVMs { return o.systems }
func (o outside) Close(context.Context) error                   { return nil }

func (o outside) Preflight(context.Context, vcenter.Request) (vcenter.Report, error) {
	return vcenter.Report{}, nil
}

func (o outside) ControlPlane(endpoint spec.Endpoint, _ pki.Identity) (provider.Connection, error) {
	o.engine.direct = o.engine.kind == withHAProxy && endpoint.Host != o.engine.apiAddress.Host
	return provider.Connection{API: o.systems, Etcd: o.systems}, nil
}

func (o outside) ExternalControlPlane(string, string) (provider.Connection, error) {
	return provider.Connection{API: o.systems, APIAddress: o.engine.apiAddress, Authority: identity.Kubernetes.Certificate}, nil
}

func (o outside) TargetGroups(context.Context, balancer.AWS, []balancer.TargetGroup) (balancer.Balancer, error) {
	return simBalancer{o.engine.world}, nil
}

func (w *world) Survey(context.Context) (vmRefs []vcenter.VMRef, err error) {
	for _, vm := range w.vms {
		vmRefs = append(vmRefs, vcenter.VMRef{Name: vm.Name, Mark: vm.Mark})
	}
	return vmRefs, w.call()
}

func (w *world) SetOwner(_ context.Context, marked machine.VM, ownership machine.Ownership) error {
	err := w.call()
	vm := w.vm(marked.Ref)
	if err != nil || vm == nil {
		return err
	}
	if err := machine.CheckOwner([]machine.VM{vm.VM}, ownership.Owner); err != nil {
		return err
	}
	vm.Ownership = ownership
	return nil
}

// The world has no images to import, no tags and no hosts.

func (w *world) Expect(machine.Name) {}

func (w *world) StageImage(context.Context, spec.Cluster, machine.Name, machine.Staging) (string, error) {
	return "", nil
}

func (w *world) DeleteUnusedImages(context.Context, []spec.Pool, func(machine.Name) bool) error {
	return nil
}
func (w *world) Retag(context.Context, machine.VM, []string, []string) error { return nil }

func (w *world) SyncAntiAffinityRule(context.Context, string, []machine.VM, bool) (bool, error) {
	return false, nil
}
