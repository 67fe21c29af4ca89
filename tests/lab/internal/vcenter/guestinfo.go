package vcenter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	guestinfoPrefix = "guestinfo."
	defaultLag      = 300 * time.Millisecond
)

// Write is a value that a guestinfo key has had.
type Write struct {
	VM    string `json:"vm"`
	Key   string `json:"key"`
	Value string `json:"value"`
}

// History lists every distinct guestinfo value ever written, by the API or by a guest, oldest first.
func (v *VCenter) History() []Write {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.history)
}

// HideGuestKeys decides whether what guests write from now on is kept from the API, as at some sites.
func (v *VCenter) HideGuestKeys(hide bool) { v.hideGuestKeys.Store(hide) }

// SetLag says how long the API takes to show what a guest writes from now on.
func (v *VCenter) SetLag(d time.Duration) { v.lag.Store(int64(d)) }

func (v *VCenter) record(w Write) {
	if !strings.HasPrefix(w.Key, guestinfoPrefix) || w.Value == "" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.recorded[w] {
		v.recorded[w] = true
		v.history = append(v.history, w)
	}
}

// unseen is a value that a guest has written, and that the API does not show yet.
type unseen struct {
	key, value string
	due        time.Time
}

// forgetUnseen lets a write through the API win over what the guest wrote before it.
func (v *VCenter) forgetUnseen(ref types.ManagedObjectReference, key string) {
	v.withMachine(ref, func(m *machine) {
		delete(m.hidden, key)
		m.lagging = slices.DeleteFunc(m.lagging, func(u unseen) bool { return u.key == key })
	})
}

// noteWrite is told of every value that a key of a locked VM's extraConfig gets.
func (v *VCenter) noteWrite(vm *mo.VirtualMachine, option *types.OptionValue) {
	v.record(Write{VM: vm.Name, Key: option.Key, Value: text(option)})
	if isRunning(vm) && strings.HasPrefix(option.Key, guestinfoPrefix) {
		v.withMachine(vm.Self, func(m *machine) { m.volatile[option.Key] = true })
	}
}

// dropVolatile removes the guestinfo that was written while a locked VM ran. ESXi keeps it in the VM's process,
// so it outlives a reboot and not a power-off.
func (v *VCenter) dropVolatile(ctx *simulator.Context, vm *mo.VirtualMachine) {
	var keys []string
	v.withMachine(vm.Self, func(m *machine) {
		keys = slices.Sorted(maps.Keys(m.volatile))
		clear(m.volatile)
		clear(m.hidden)
		m.lagging = nil
	})
	for _, key := range keys {
		setOption(ctx, vm, key, "")
	}
}

// Guestinfo is one guest's view of its VM's guestinfo.
type Guestinfo struct {
	v   *VCenter
	ref types.ManagedObjectReference
}

// Get returns a key's value, or "" if it has none.
func (g Guestinfo) Get(key string) (value string) {
	g.v.withVM(g.ref, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
		value = options(vm.Config.ExtraConfig)[key]
		g.v.withMachine(g.ref, func(m *machine) {
			for _, u := range m.lagging {
				if u.key == key {
					value = u.value
				}
			}
			if hidden, ok := m.hidden[key]; ok {
				value = hidden
			}
		})
	})
	return value
}

// Set writes a key. An empty value removes it.
func (g Guestinfo) Set(key, value string) {
	v, lag := g.v, time.Duration(g.v.lag.Load())
	v.withVM(g.ref, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
		if !isRunning(&vm.VirtualMachine) {
			return // the write was on its way when the power went
		}
		v.record(Write{VM: vm.Name, Key: key, Value: value})
		v.withMachine(g.ref, func(m *machine) {
			if v.hideGuestKeys.Load() {
				m.hidden[key] = value
				return
			}
			delete(m.hidden, key)
			m.lagging = append(m.lagging, unseen{key, value, time.Now().Add(lag)})
		})
	})
	if lag == 0 {
		g.publish()
	} else {
		time.AfterFunc(lag, g.publish)
	}
}

// publish shows what is due, in the order in which it was written.
func (g Guestinfo) publish() {
	g.v.withVM(g.ref, func(ctx *simulator.Context, vm *simulator.VirtualMachine) {
		var due []unseen
		g.v.withMachine(g.ref, func(m *machine) {
			for len(m.lagging) > 0 && !m.lagging[0].due.After(time.Now()) {
				due, m.lagging = append(due, m.lagging[0]), m.lagging[1:]
			}
		})
		for _, u := range due {
			setOption(ctx, &vm.VirtualMachine, u.key, u.value)
		}
	})
}

// setOption changes the extraConfig of a locked VM, and tells the collectors.
func setOption(ctx *simulator.Context, vm *mo.VirtualMachine, key, value string) {
	option := &types.OptionValue{Key: key, Value: value}
	field := mo.Field{Path: "config.extraConfig", Key: key}
	keyed := types.PropertyChange{Name: field.String(), Val: option}
	if value == "" {
		keyed = types.PropertyChange{Name: field.String(), Op: types.PropertyChangeOpRemove}
	}
	// A new slice, because a collector may still be encoding the old one.
	all := mergeOptions(vm.Config.ExtraConfig, []types.BaseOptionValue{option})
	ctx.Update(vm, []types.PropertyChange{keyed, {Name: field.Path, Val: all}})
}

func options(list []types.BaseOptionValue) map[string]string {
	values := make(map[string]string, len(list))
	for _, o := range list {
		option := o.GetOptionValue()
		values[option.Key] = text(option)
	}
	return values
}

func text(option *types.OptionValue) string {
	switch value := option.Value.(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return fmt.Sprint(value)
	}
}
