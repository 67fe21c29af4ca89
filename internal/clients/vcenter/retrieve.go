package vcenter

import (
	"context"
	"errors"
	"fmt"

	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"
)

// errTryAgain marks a failure that another attempt may not have.
var errTryAgain = errors.New("the inventory cannot be read just now")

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
		return nil, fmt.Errorf("%w: %s", errTryAgain, err.Error())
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

func reference(kind, id string) types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: kind, Value: id}
}
