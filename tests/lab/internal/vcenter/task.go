package vcenter

import (
	"context"
	"fmt"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25/types"
)

// patience bounds every wait inside the simulator.
const patience = 10 * time.Minute

// poll waits until done says so, and reports whether it did in time.
func poll(ctx context.Context, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(10 * time.Millisecond):
		}
	}
	return true
}

// await waits for a task without a property collector, so that it cannot disturb a client's.
func (v *VCenter) await(ctx context.Context, ref types.ManagedObjectReference) (types.AnyType, types.BaseMethodFault) {
	t, ok := v.registry.Get(ref).(*simulator.Task)
	if !ok {
		return nil, &types.ManagedObjectNotFound{Obj: ref}
	}
	var info types.TaskInfo
	ended := poll(ctx, func() bool {
		v.context().WithLock(t, func() { info = t.Info })
		return info.State == types.TaskInfoStateSuccess || info.State == types.TaskInfoStateError
	})
	switch {
	case !ended:
		return nil, new(types.Timedout)
	case info.Error != nil:
		return nil, info.Error.Fault
	}
	return info.Result, nil
}

// finish returns a function that waits for the task that a client call has started.
func (v *VCenter) finish(ctx context.Context) func(*object.Task, error) error {
	return func(t *object.Task, err error) error {
		if err != nil {
			return err
		}
		if _, fault := v.await(ctx, t.Reference()); fault != nil {
			return task.Error{LocalizedMethodFault: &types.LocalizedMethodFault{
				Fault: fault, LocalizedMessage: fmt.Sprintf("%T", fault),
			}}
		}
		return nil
	}
}
