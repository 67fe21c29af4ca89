package vcenter

import (
	"context"
	"errors"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/wait"
)

const taskInterval = 200 * time.Millisecond

func runTask(ctx context.Context, start func(context.Context) (*object.Task, error)) error {
	_, err := taskResult(ctx, start)
	return err
}

// taskResult waits for a task. It polls, because waiters on a session's collector take each other's updates.
func taskResult(ctx context.Context, start func(context.Context) (*object.Task, error)) (types.AnyType, error) {
	started, err := start(ctx)
	if err != nil {
		return nil, err
	}
	for {
		var state mo.Task
		if err := property.DefaultCollector(started.Client()).RetrieveOne(ctx, started.Reference(), []string{"info"}, &state); err != nil {
			if isGone(err) {
				// The task is gone, which says nothing of the VM.
				return nil, errors.New("vCenter lost track of the task " + started.Reference().Value)
			}
			return nil, err
		}
		switch state.Info.State {
		case types.TaskInfoStateSuccess:
			return state.Info.Result, nil
		case types.TaskInfoStateError:
			return nil, task.Error{LocalizedMethodFault: state.Info.Error}
		}
		if err := wait.Pause(ctx, taskInterval); err != nil {
			return nil, err
		}
	}
}
