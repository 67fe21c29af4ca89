package vcenter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/wait"
)

const taskInterval = 200 * time.Millisecond

// errUnsettled is an answer that another attempt may improve on.
var errUnsettled = errors.New("the inventory cannot be read just now")

// retrieveAll reads some properties of every object of some types, in one request.
func retrieveAll(ctx context.Context, client *vim25.Client, kinds, properties []string) (_ []types.ObjectContent, err error) {
	container, err := view.NewManager(client).CreateContainerView(ctx, client.ServiceContent.RootFolder, kinds, true)
	if err != nil {
		return nil, err
	}
	defer func() {
		// A view that cannot be destroyed goes with its session.
		_ = container.Destroy(ctx)
	}()
	var objects []types.ObjectContent
	if err := container.Retrieve(ctx, kinds, properties, &objects); isGone(err) {
		// Any VM that comes or goes at that moment fails the request, and so does a view lost with its session.
		return nil, fmt.Errorf("%w: %s", errUnsettled, err.Error())
	} else if err != nil {
		return nil, err
	}
	for _, found := range objects {
		if err := checkSession(found.MissingSet); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// checkSession is needed because vCenter answers a lost session with a fault on each property, which must not pass
// for an empty one.
func checkSession(missing []types.MissingProperty) error {
	for _, property := range missing {
		if _, lost := property.Fault.Fault.(*types.NotAuthenticated); lost {
			return task.Error{LocalizedMethodFault: &property.Fault}
		}
	}
	return nil
}

// valueOf returns one property of an object, or the zero value.
func valueOf[T any](object types.ObjectContent, name string) T {
	for _, p := range object.PropSet {
		if value, ok := p.Val.(T); ok && p.Name == name {
			return value
		}
	}
	var zero T
	return zero
}

func finish(ctx context.Context, start func(context.Context) (*object.Task, error)) error {
	_, err := resultOf(ctx, start)
	return err
}

// resultOf waits for a task. It polls, because waiters on a session's collector take each other's updates.
func resultOf(ctx context.Context, start func(context.Context) (*object.Task, error)) (types.AnyType, error) {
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
