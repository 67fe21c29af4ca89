package lifecycle_test

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// simAgent is what a maintenance agent has done to its guest.
type simAgent struct {
	// took has the files of the last request of each verb.
	took           map[maintenance.Verb]map[string][]byte
	removed, stuck bool
	asked          int
}

// obey lets a kill fall before a request's effect, or between that and its answer.
func (w *world) obey(name machine.Name, request maintenance.Request) error {
	if err := w.call(); err != nil {
		return err
	}
	vm := w.vm(name.String())
	vm.agent.asked++
	if vm.agent.removed || vm.agent.stuck {
		return fmt.Errorf("%s: %w", name, channel.ErrNoAnswer)
	}
	w.logf("%s runs %s", name, request.Verb)
	if vm.agent.took == nil {
		vm.agent.took = map[maintenance.Verb]map[string][]byte{}
	}
	vm.agent.took[request.Verb], vm.agent.removed = request.Files, request.Verb == maintenance.Remove
	return w.call()
}

// setKey leaves no key for 0, and setPassword no registry.
func (e *engine) setKey(n int) {
	e.cluster.SSHAuthorizedKeys = nil
	if n > 0 {
		e.cluster.SSHAuthorizedKeys = []string{fmt.Sprint("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB ", n)}
	}
}

func (e *engine) setPassword(n int) {
	e.cluster.Registries = nil
	if n > 0 {
		e.cluster.Registries = map[string]spec.Registry{"images.test": {Username: "ada", Password: spec.Text(fmt.Sprint(n))}}
	}
}

func (e *engine) changeCredentials() {
	key, password := e.random.IntN(3), e.random.IntN(3)
	e.setKey(key)
	e.setPassword(password)
	e.cluster.MaintenanceChannel.Disabled = e.random.IntN(4) == 0
	e.logf("key %d, password %d, channel %+v", key, password, e.cluster.MaintenanceChannel)
}

// lagOf lists the fields in which a VM is not as the spec says. It goes by what the guest was made with and what its agent has run,
// and not by the VM's status.
func (e *engine) lagOf(vm *simVM) []string {
	pool, _ := e.cluster.Pool(vm.Name.Pool)
	wanted := machine.ShapeOf(e.cluster, pool.At(vm.Name.Index), identity.DigestKey())
	registries, err := maintenance.RegistriesRequest(e.cluster, pool)
	must.Succeed(e.t, err)
	shape := maps.Clone(vm.Mark.Shape)
	for field, request := range map[string]maintenance.Request{
		machine.SSHKeysField: maintenance.SSHKeysRequest(e.cluster.SSHAuthorizedKeys, pool.Image.Format), machine.RegistriesField: registries,
	} {
		if files, asked := vm.agent.took[request.Verb]; asked && reflect.DeepEqual(files, request.Files) {
			shape[field] = wanted[field]
		} else if asked {
			shape[field] = "another"
		}
	}
	return wanted.Changes(shape)
}

func (e *engine) checkAgent(vm *simVM) {
	if vm.HasChannel() && (vm.agent.removed || e.cluster.MaintenanceChannel.Disabled) || vm.Status.ClosingChannel != "" {
		e.violate("%s has the status %+v with the agent %+v", vm.name, vm.Status, vm.agent)
	}
	if _, pinged := vm.agent.took[maintenance.Ping]; pinged && !vm.HasChannel() && !vm.agent.removed {
		e.violate("%s keeps its agent unrecorded", vm.name)
	}
}

func (e *engine) vmNames() (names []string) {
	for _, vm := range e.vms {
		names = append(names, vm.name)
	}
	return names
}

func (e *engine) mustConvergeInPlace() {
	before := e.vmNames()
	e.mustConverge()
	if after := e.vmNames(); !slices.Equal(before, after) {
		e.violate("%v became %v", before, after)
	}
}

func TestCredentialsChangeInPlaceOnEveryKindOfCluster(t *testing.T) {
	for kind := range kinds {
		scenarioOf(t, kind, func(e *engine) {
			e.mustConvergeInPlace()
			if slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.agent.asked > 0 }) {
				e.violate("an update that changes nothing has asked a guest")
			}
			for _, n := range []int{1, 2, 0, 1} {
				e.setKey(n)
				e.setPassword(n)
				e.mustConvergeInPlace()
			}
			for _, disabled := range []bool{true, false} {
				e.cluster.MaintenanceChannel.Disabled = disabled
				e.mustConvergeInPlace()
			}
			// With the agents gone, only new machines can be rid of the key.
			e.setKey(0)
			e.mustConverge()
		})
	}
}

func TestAChangeInPlaceCanBeKilledAnywhereAndFinishedOrTakenBack(t *testing.T) {
	for name, set := range map[string]func(*engine, int){
		"key": (*engine).setKey, "password": (*engine).setPassword,
		"channel": func(e *engine, n int) { e.cluster.MaintenanceChannel.Disabled = n > 0 },
	} {
		t.Run(name, func(t *testing.T) {
			for fuse := 1; fuse < 24; fuse++ {
				for next := range 2 {
					scenario(t, func(e *engine) {
						set(e, 1)
						e.mustRefuse(e.up(fuse), "")
						set(e, next)
						e.mustConvergeInPlace()
					})
				}
			}
		})
	}
}

func TestASilentMachineFailsTheUpdateAndHoldsUpNothing(t *testing.T) {
	scenario(t, func(e *engine) {
		e.vm("m-cp-0-g1").agent.stuck = true
		e.pullPlug(e.vm("m-a-0-g1"))
		e.pullPlug(e.vm("m-a-1-g1"))
		e.setKey(1)
		e.cluster.Replace = []string{"m-a-1-g1"}
		e.cluster.Drain.Force = true
		err := e.up(0)
		e.mustRefuse(err, "m-cp-0-g1: its maintenance agent does not answer")
		e.mustRefuse(err, "m-a-0-g1: it is powered off")
		if strings.Contains(err.Error(), "m-a-1-g1") || !e.ready("m-a-1-g2") || e.vm("m-cp-2-g1").agent.asked != 1 {
			e.violate("the others have not gone on: %v", err)
		}
		e.cluster.Replace = []string{"m-a-0-g1", "m-cp-0-g1"}
		e.mustConverge()
	})
}

func TestAStuckAgentDoesNotPassForARemovedOne(t *testing.T) {
	scenario(t, func(e *engine) {
		e.vm("m-a-0-g1").agent.stuck, e.cluster.MaintenanceChannel.Disabled = true, true
		for range 2 {
			e.mustRefuse(e.up(0), "m-a-0-g1: its maintenance agent does not answer")
		}
		e.vm("m-a-0-g1").agent.stuck = false
		e.mustConvergeInPlace()
	})
}

// silentSite has any VM that it is asked for, and each takes a second to give no answer.
type silentSite struct{ lifecycle.ClusterVMs }

func (silentSite) Get(_ context.Context, name machine.Name) (machine.VM, bool, error) {
	return machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Channel: "open"}}, true, nil
}

func (silentSite) Ask(_ context.Context, vm machine.VM, _ maintenance.Request) ([]byte, error) {
	time.Sleep(time.Second)
	return nil, fmt.Errorf("%s: %w", vm.Name, channel.ErrNoAnswer)
}

func TestAThousandMachinesAreAskedAFewAtATime(t *testing.T) {
	lifecycle.SetConcurrentChanges(lifecycle.ConcurrentChanges)
	defer lifecycle.SetConcurrentChanges(1)
	synctest.Test(t, func(t *testing.T) {
		o := newEngine(t, 1, withStatedHost).operator()
		o.ClusterVMs, o.Channel, o.Cluster.MaintenanceChannel.Disabled = silentSite{}, silentSite{}, true
		names := make([]machine.Name, 1000)
		for i := range names {
			names[i] = machine.Name{Cluster: "m", Slot: machine.Slot{Pool: "a", Index: i}, Generation: 1}
		}
		start := time.Now()
		must.Fail(t, o.ChangeInPlace(t.Context(), names), "and 990 more")
		if took := time.Since(start); took != 32*time.Second {
			t.Errorf("1000 machines, 32 at a time, took %s", took)
		}
	})
}
