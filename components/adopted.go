package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
)

// slotVM is a slot's VM, whether or not it has a resource of the vSphere plugin's.
type slotVM struct {
	// uuid is the BIOS UUID.
	uuid pulumi.StringOutput

	declared chan struct{}
	resource pulumi.Resource
}

// made returns the resource after which the VM exists. It waits for the plan.
func (v *slotVM) made() pulumi.Resource {
	<-v.declared
	return v.resource
}

// declareUnlessAdopted declares a slot's VM, unless the plan keeps one that state has lost. That is not done in an
// Apply, which would leave the VM out of a preview whose plan is unknown, and so show it as deleted.
func (m *machines) declareUnlessAdopted(slot int, owner *machineResource) *slotVM {
	uuid, resolve, reject := m.ctx.NewOutput()
	v := &slotVM{uuid: uuid.ApplyT(func(text any) string { return text.(string) }).(pulumi.StringOutput), declared: make(chan struct{}), resource: owner}
	go func() {
		defer close(v.declared)
		// A plan that has failed fails the VM too.
		result, _ := inputs.Settle(m.ctx.Context(), m.plan(slot))
		if plan, _ := result.Value.(planned); plan.Adopted != "" {
			// So the node still waits for its machine.
			resolve(owner.Prepared.ApplyT(func(string) string { return plan.Adopted }))
			return
		}
		vm, err := m.declareVM(slot, owner)
		if err != nil {
			reject(err)
			return
		}
		v.resource = vm
		resolve(vm.Uuid)
	}()
	return v
}
