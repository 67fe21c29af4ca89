package lifecycle_test

import (
	"context"
	"sync"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// A control plane that something else runs, and the nodes that others have joined to it.

func (w *world) Version(context.Context) (spec.Version, error) { return w.server, w.request() }
func (w *world) CheckJoinable(context.Context) error           { return w.request() }

func (w *world) addForeign(name string, ready bool) {
	w.logf("%s is somebody else's node", name)
	w.foreign[name] = machine.Node{Name: name, ProviderID: "vsphere://elsewhere", Foreign: true, Ready: ready}
}

// host starts an external control plane. One that comes late is not there for the first plan, which then
// cannot know that a name is taken.
func (w *world) host(late bool) {
	w.initialized, w.server = true, w.cluster.KubernetesVersion
	w.foreign["m-cp-0-g1"] = machine.Node{Name: "m-cp-0-g1", Foreign: true, Ready: true, ControlPlane: true}
	w.addForeign("m-a-0-g1", w.random.IntN(3) > 0)
	if late {
		w.logf("the control plane is late")
		w.awayUntil = time.Now().Add(20 * time.Second)
	}
}

// hasRoomForPods tells whether pods have anywhere to go once all of our nodes leave.
func (w *world) hasRoomForPods() bool {
	for _, node := range w.foreign {
		if node.Ready && !node.ControlPlane {
			return true
		}
	}
	return false
}

// vacate deletes the ClusterIdentity, killed after so many calls unless that is 0.
func (e *engine) vacate(fuse int) error {
	e.vacating, e.gentle = true, false
	return e.run("vacate", fuse, func(ctx context.Context) error {
		fixed := map[string]string{wire.ModeField: wire.ExternalMode}
		clusterIdentity := wire.IdentityState{
			IdentityInputs: wire.IdentityInputs{Name: e.cluster.Name, Fixed: fixed},
			Format:         wire.Format, ClusterID: identity.ID, Identity: e.keys, Owner: e.owner(),
		}
		planner := e.start(outside{e, &lockedWorld{world: e.world}}, e.plannerConfig(), false)
		return planner.Delete(ctx, p.DeleteRequest{Urn: resourceKey{kind: wire.IdentityType}.urn(), Properties: encode(e.t, clusterIdentity)})
	})
}

// leaveHost destroys a hosted stack, which may have lost VMs since its last update.
func (e *engine) leaveHost() {
	// A destroy reads no stack file, so the operator moves the data.
	e.cluster.AllowVolumeLoss = nil
	for range e.random.IntN(3) {
		e.injectFault()
	}
	if e.vacate(e.random.IntN(30)) != nil {
		e.unblock()
		clear(e.volumes)
		if err := e.vacate(0); err != nil {
			e.violate("with every fault fixed, the nodes cannot leave: %v", err)
		}
	} else if time.Now().Before(e.awayUntil) {
		// With no VM left, a destroy does not wait for the control plane.
		clear(e.nodes)
	}
	if len(e.nodes) > 0 || len(e.tokens) > 0 {
		e.violate("the control plane is left with the nodes %v and the tokens %v", e.nodeNames(), e.tokens)
	}
	for _, vm := range e.vms {
		if vm.Mark.ClusterID != "" {
			e.violate("%s is left", vm.name)
		}
	}
}

// lockedWorld takes, one at a time, the calls that a destroy makes concurrently.
type lockedWorld struct {
	*world
	mu sync.Mutex
}

func (l *lockedWorld) lock() (unlock func()) {
	l.mu.Lock()
	return l.mu.Unlock
}

func (l *lockedWorld) Node(ctx context.Context, name string) (machine.Node, bool, error) {
	defer l.lock()()
	return l.world.Node(ctx, name)
}

func (l *lockedWorld) Cordon(ctx context.Context, name string) error {
	defer l.lock()()
	return l.world.Cordon(ctx, name)
}

func (l *lockedWorld) Drain(ctx context.Context, name string, settings spec.Drain, report func(string)) error {
	defer l.lock()()
	return l.world.Drain(ctx, name, settings, report)
}

func (l *lockedWorld) DeleteNode(ctx context.Context, name string) error {
	defer l.lock()()
	return l.world.DeleteNode(ctx, name)
}

func (l *lockedWorld) RevokeToken(ctx context.Context, name string) error {
	defer l.lock()()
	return l.world.RevokeToken(ctx, name)
}

func (l *lockedWorld) PowerOff(ctx context.Context, vm machine.VM) error {
	defer l.lock()()
	return l.world.PowerOff(ctx, vm)
}

func (l *lockedWorld) Save(ctx context.Context, vm machine.VM, guestinfo map[string]string) error {
	defer l.lock()()
	return l.world.Save(ctx, vm, guestinfo)
}

func (l *lockedWorld) Destroy(ctx context.Context, vm machine.VM) error {
	defer l.lock()()
	return l.world.Destroy(ctx, vm)
}

func (l *lockedWorld) VolumesOnlyOn(ctx context.Context, nodes []string) ([]machine.Volume, error) {
	defer l.lock()()
	return l.world.VolumesOnlyOn(ctx, nodes)
}

func (l *lockedWorld) Readmit(ctx context.Context, name string) error {
	defer l.lock()()
	return l.world.Readmit(ctx, name)
}
