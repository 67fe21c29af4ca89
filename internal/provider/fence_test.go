package provider

import (
	"context"
	"testing"

	"github.com/slipway/slipway/internal/plan/machine"
)

type listedVMs struct {
	ClusterVMs
	vms []machine.VM
}

func (l listedVMs) List(_ context.Context, want func(machine.Name) bool) (vms []machine.VM, err error) {
	for _, vm := range l.vms {
		if want(vm.Name) {
			vms = append(vms, vm)
		}
	}
	return vms, nil
}

func TestTheFenceOfAPoolWithoutItsFirstSlotIsOneRead(t *testing.T) {
	var pool listedVMs
	for _, text := range []string{"vision-gpu-3-g1", "vision-gpu-1-g1", "vision-gpu-2-g1"} {
		name, _ := machine.ParseName("vision", text)
		pool.vms = append(pool.vms, machine.VM{Name: name})
	}
	if vms, err := readFence(t.Context(), pool); err != nil || len(vms) != 1 || vms[0].Name.Index != 1 {
		t.Errorf("got %v, and %v", vms, err)
	}
	pool.vms[1].Disconnected = true
	if vms, err := readFence(t.Context(), pool); err != nil || len(vms) != 3 {
		t.Errorf("with the lowest out of reach, got %v, and %v", vms, err)
	}
}
