package vcenter

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// Busy says how often a running VM cannot be reconfigured, as while DRS moves it.
type Busy struct {
	// Fraction is the share of reconfigurations that find their VM busy, and Spell is how long it stays so.
	Fraction float64
	Spell    time.Duration
}

var defaultBusy = Busy{Fraction: 0.05, Spell: time.Second}

type migrations struct {
	mu    sync.Mutex
	busy  Busy
	dice  *rand.Rand
	until map[types.ManagedObjectReference]time.Time
}

// SetBusy ends the spells under way, and starts the same sequence of chances again.
func (v *VCenter) SetBusy(busy Busy) {
	m := &v.migrations
	m.mu.Lock()
	defer m.mu.Unlock()
	m.busy, m.dice, m.until = busy, rand.New(rand.NewPCG(1, 1)), map[types.ManagedObjectReference]time.Time{}
}

// refuses lets the first attempt after a spell through, so that a client that tries again always gets there.
func (m *migrations) refuses(vm types.ManagedObjectReference) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	end, began := m.until[vm]
	switch {
	case began && time.Now().Before(end):
		return true
	case began:
		delete(m.until, vm)
	case m.dice.Float64() < m.busy.Fraction:
		m.until[vm] = time.Now().Add(m.busy.Spell)
		return true
	}
	return false
}

// isBusy spares the lab's own calls, which have no user.
func (v *VCenter) isBusy(ctx *simulator.Context, vm *simulator.VirtualMachine) bool {
	return ctx.Session.UserName != "" && isRunning(&vm.VirtualMachine) && v.migrations.refuses(vm.Self)
}

// ReconfigVMTask gets only the reconfigurations that are to fail. vCenter accepts such a call, and its task fails.
func (*overrides) ReconfigVMTask(ctx *simulator.Context, request *types.ReconfigVM_Task) soap.HasFault {
	task := simulator.CreateTask(request.This, "reconfigVm", func(*simulator.Task) (types.AnyType, types.BaseMethodFault) {
		return nil, new(types.InvalidState)
	})
	return &methods.ReconfigVM_TaskBody{Res: &types.ReconfigVM_TaskResponse{Returnval: task.Run(ctx)}}
}
