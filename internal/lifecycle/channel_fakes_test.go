package lifecycle_test

import (
	"context"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
)

// agents stands in for the maintenance agents. Every verb succeeds and prints nothing.
type agents struct{}

func (*world) Channel(pki.Identity) lifecycle.Channel       { return agents{} }
func (*lockedWorld) Channel(pki.Identity) lifecycle.Channel { return agents{} }

func (agents) Ask(_ context.Context, vm machine.VM, _ maintenance.Request) ([]byte, error) {
	switch {
	case !vm.HasChannel():
		return nil, channel.ErrNoChannel
	case !vm.PoweredOn:
		return nil, channel.ErrNoAnswer
	}
	return nil, nil
}
