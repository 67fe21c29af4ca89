package power_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/lifecycle/power"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	bootTime     = 30 * time.Second
	shutdownTime = 20 * time.Second
	leaseRenewal = 10 * time.Second
	year         = 365 * 24 * time.Hour
)

type fakeVM struct {
	machine.VM
	// booted and halts are when the guest is up, and when it will be down.
	booted, halts time.Time
	// These are faults.
	hangs, noTools, noKubelet, cannotPowerOn bool
	cordoned                                 bool
}

func (vm *fakeVM) isUp() bool {
	return vm.PoweredOn && vm.halts.IsZero() && !time.Now().Before(vm.booted)
}

// site is one control plane and the VMs of all that use it. Its Nodes always say Ready, as stale ones do.
type site struct {
	t  *testing.T
	mu sync.Mutex
	// vms are in the order of their making.
	vms []*fakeVM
	// events has each change of power, and warnings what the user was told.
	events, warnings []string
	// kill ends the command once changesLeft changes have been made.
	kill        context.CancelFunc
	changesLeft int
}

func newSite(t *testing.T) *site {
	s := &site{t: t}
	s.add("prod", "prod-cp-0-g1", "prod-cp-1-g1", "prod-cp-2-g1", "prod-general-0-g1", "prod-general-3-g1", "prod-lb-0-g1")
	s.vm("prod-lb-0-g1").Mark.Backends = append(s.vm("prod-lb-0-g1").Mark.Backends, s.vms[0].Mark.Address)
	return s
}

func (s *site) add(cluster string, names ...string) {
	for _, text := range names {
		name, _ := machine.ParseName(cluster, text)
		vm := machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Phase: machine.Joined, Channel: "open"}}
		vm.Status.KubeletExpiry = time.Now().Add(year)
		if name.IsControlPlane() {
			vm.Status.CertificateExpiry = time.Now().Add(year / 2)
		}
		s.vms = append(s.vms, &fakeVM{VM: vm})
	}
}

func (s *site) vm(name string) *fakeVM {
	return s.vms[slices.IndexFunc(s.vms, func(vm *fakeVM) bool { return vm.Name.String() == name })]
}

// stack has the cluster prod, and added pools of the given names.
func (s *site) stack(pools ...string) power.Stack {
	stack := power.Stack{Progress: func(string) {}, Warn: func(message string) { s.warnings = append(s.warnings, message) }}
	for _, name := range pools {
		stack.Clusters = append(stack.Clusters, power.Cluster{Name: name, VMs: view{s, name}, API: view{s, name}})
	}
	own := view{s, "prod"}
	stack.Clusters = append(stack.Clusters, power.Cluster{Name: "prod", VMs: own, API: own, Etcd: own})
	return stack
}

// view is the site as one cluster's clients have it.
type view struct {
	*site
	cluster string
}

func (s *site) locked(ctx context.Context, work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, vm := range s.vms {
		if vm.PoweredOn && !vm.halts.IsZero() && !time.Now().Before(vm.halts) {
			vm.PoweredOn, vm.halts = false, time.Time{}
			s.events = append(s.events, "halted "+vm.Name.Pool)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return work()
}

func (s *site) change(ctx context.Context, vm machine.VM, change func(*fakeVM) error) error {
	return s.locked(ctx, func() error {
		target := s.vm(vm.Name.String())
		if target.Disconnected {
			s.t.Errorf("%s is out of reach, and was to be changed", vm.Name)
		}
		s.changesLeft--
		if s.changesLeft == 0 {
			s.kill()
		}
		return change(target)
	})
}

func (v view) List(ctx context.Context, want func(machine.Name) bool) (vms []machine.VM, err error) {
	err = v.locked(ctx, func() error {
		for _, vm := range v.vms {
			if vm.Name.Cluster == v.cluster && want(vm.Name) {
				vms = append(vms, vm.VM)
			}
		}
		return nil
	})
	machine.SettleStopped(vms)
	return vms, err
}

func (s *site) MarkPower(ctx context.Context, vm machine.VM, mark machine.Power) error {
	return s.change(ctx, vm, func(vm *fakeVM) error {
		vm.Power = mark
		return nil
	})
}

func (s *site) checkAllMarked() {
	for _, vm := range s.vms {
		if !vm.Power.Stopped && !vm.Disconnected {
			s.t.Errorf("a VM goes down while %s has no mark", vm.Name)
		}
	}
}

func (s *site) ShutDownGuest(ctx context.Context, vm machine.VM) error {
	return s.change(ctx, vm, func(vm *fakeVM) error {
		s.checkAllMarked()
		if !vm.isUp() || vm.noTools {
			return errors.New("VMware Tools is not running")
		}
		s.events = append(s.events, "asked "+vm.Name.Pool)
		if !vm.hangs {
			vm.halts = time.Now().Add(shutdownTime)
		}
		return nil
	})
}

func (s *site) PowerOff(ctx context.Context, vm machine.VM) error {
	return s.change(ctx, vm, func(vm *fakeVM) error {
		vm.PoweredOn, vm.halts = false, time.Time{}
		s.events = append(s.events, "cut "+vm.Name.Pool)
		return nil
	})
}

func (s *site) PowerOn(ctx context.Context, vm machine.VM) error {
	return s.change(ctx, vm, func(vm *fakeVM) error {
		if vm.PoweredOn {
			return nil
		}
		if vm.cannotPowerOn {
			return errors.New("no host is compatible with " + vm.Name.String())
		}
		event := "on " + vm.Name.Pool
		if s.serves() {
			event += ", API up"
		}
		vm.PoweredOn, vm.booted = true, time.Now().Add(bootTime)
		s.events = append(s.events, event)
		return nil
	})
}

func (s *site) serves() bool {
	members := 0
	for _, vm := range s.vms {
		if vm.Name.IsControlPlane() && vm.isUp() && !vm.noKubelet && time.Now().Before(vm.Status.CertificateExpiry) {
			members++
		}
	}
	return members >= 2 && s.vm("prod-lb-0-g1").isUp()
}

// ask does some work for each node of a control plane that serves.
func (s *site) ask(ctx context.Context, work func(*fakeVM)) error {
	return s.locked(ctx, func() error {
		if !s.serves() {
			return errors.New("no route to host")
		}
		for _, vm := range s.vms {
			if vm.Name.Pool != "lb" {
				work(vm)
			}
		}
		return nil
	})
}

func (s *site) Answering(ctx context.Context) ([]string, error) {
	return nil, s.ask(ctx, func(*fakeVM) {})
}

func (s *site) Members(ctx context.Context) (quorum.Members, error) {
	return quorum.Members{{ID: 1, Name: "prod-cp-0-g1"}}, s.ask(ctx, func(*fakeVM) {})
}

func (s *site) Nodes(ctx context.Context) (map[string]machine.Node, error) {
	nodes := map[string]machine.Node{}
	return nodes, s.ask(ctx, func(vm *fakeVM) { nodes[vm.Name.String()] = machine.Node{Ready: true} })
}

func (s *site) Heartbeats(ctx context.Context) (map[string]time.Time, error) {
	renewed := map[string]time.Time{}
	return renewed, s.ask(ctx, func(vm *fakeVM) {
		renewed[vm.Name.String()] = time.Unix(0, 0)
		if vm.isUp() && !vm.noKubelet {
			renewed[vm.Name.String()] = time.Now().Truncate(leaseRenewal)
		}
	})
}

func (s *site) CordonForStop(ctx context.Context, names []string) error {
	return s.ask(ctx, func(vm *fakeVM) { vm.cordoned = vm.cordoned || slices.Contains(names, vm.Name.String()) })
}

func (v view) UncordonStopped(ctx context.Context) error {
	return v.ask(ctx, func(vm *fakeVM) { vm.cordoned = vm.cordoned && vm.Name.Cluster != v.cluster })
}

func (s *site) isStopped() bool {
	vms, _ := view{s, "prod"}.List(s.t.Context(), func(machine.Name) bool { return true })
	return machine.IsStopped(vms)
}

func (s *site) count(matches func(*fakeVM) bool) int {
	return len(slices.DeleteFunc(slices.Clone(s.vms), func(vm *fakeVM) bool { return !matches(vm) }))
}

func isOn(vm *fakeVM) bool       { return vm.PoweredOn }
func isCordoned(vm *fakeVM) bool { return vm.cordoned }

func (s *site) want(stopped bool, on, cordoned int) {
	s.t.Helper()
	if s.isStopped() != stopped || s.count(isOn) != on || s.count(isCordoned) != cordoned {
		s.t.Errorf("stopped is %t, with %d VMs on and %d nodes cordoned; want %t, %d and %d",
			s.isStopped(), s.count(isOn), s.count(isCordoned), stopped, on, cordoned)
	}
}

// wantEvents forgets them afterwards.
func (s *site) wantEvents(want string) {
	s.t.Helper()
	if got := strings.Join(slices.Compact(s.events), "; "); got != want {
		s.t.Errorf("got  %s\nwant %s", got, want)
	}
	s.events = nil
}
