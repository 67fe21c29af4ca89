package vcenter

import (
	"errors"
	"io"
	"net"
	"slices"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/types"
)

// isAny compares exact types, since govmomi does not match a fault with its base type.
func isAny(err error, faults ...types.BaseMethodFault) bool {
	return slices.ContainsFunc(faults, func(f types.BaseMethodFault) bool { return fault.Is(err, f) })
}

// transient picks out failures of the connection, and a VM that another task holds.
func transient(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, errTryAgain) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		isAny(err, &types.TaskInProgress{}, &types.VAppTaskInProgress{}, &types.ConcurrentAccess{}, &types.HostCommunication{})
}

// isBusy picks out what vCenter answers while a VM is migrated or backed up, or its host reconnects. It answers the
// same for a VM that is broken for good, so these are not waited for as long as an outage.
func isBusy(err error) bool {
	return isAny(err, &types.InvalidState{}, &types.InvalidVmState{}, &types.InvalidPowerState{}, &types.QuestionPending{},
		&types.MethodDisabled{}, &types.ResourceInUse{}, &types.Timedout{},
		&types.InvalidHostState{}, &types.InvalidHostConnectionState{}, &types.HostNotConnected{}, &types.HostNotReachable{})
}

func isGone(err error) bool { return fault.Is(err, &types.ManagedObjectNotFound{}) }

func isDenied(err error) bool { return fault.Is(err, &types.NoPermission{}) }
