package vcenter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const guestinfoPrefix = "guestinfo."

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

// forgetHidden lets a write through the API win over what the guest wrote unseen.
func (v *VCenter) forgetHidden(ref types.ManagedObjectReference, key string) {
	v.withMachine(ref, func(m *machine) { delete(m.hidden, key) })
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
			if hidden, ok := m.hidden[key]; ok {
				value = hidden
			}
		})
	})
	return value
}

// Set writes a key. An empty value removes it.
func (g Guestinfo) Set(key, value string) {
	v := g.v
	v.withVM(g.ref, func(ctx *simulator.Context, vm *simulator.VirtualMachine) {
		if v.hideGuestKeys.Load() {
			v.record(Write{VM: vm.Name, Key: key, Value: value})
			v.withMachine(g.ref, func(m *machine) { m.hidden[key] = value })
			return
		}
		v.forgetHidden(g.ref, key)
		option := &types.OptionValue{Key: key, Value: value}
		field := mo.Field{Path: "config.extraConfig", Key: key}
		keyed := types.PropertyChange{Name: field.String(), Val: option}
		if value == "" {
			keyed = types.PropertyChange{Name: field.String(), Op: types.PropertyChangeOpRemove}
		}
		// A new slice, because a collector may still be encoding the old one.
		all := mergeOptions(vm.Config.ExtraConfig, []types.BaseOptionValue{option})
		ctx.Update(vm, []types.PropertyChange{keyed, {Name: field.Path, Val: all}})
	})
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
