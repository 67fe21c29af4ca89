package lifecycle_test

import (
	"context"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
)

// agents stands in for the maintenance agents. Every verb succeeds and prints nothing.
type agents struct {
	// world is nil where calls come concurrently.
	world *world
}

func (w *world) Channel(pki.Identity) lifecycle.Channel     { return agents{w} }
func (*lockedWorld) Channel(pki.Identity) lifecycle.Channel { return agents{} }

func (a agents) Ask(_ context.Context, vm machine.VM, request maintenance.Request) ([]byte, error) {
	switch {
	case !vm.HasChannel():
		return nil, channel.ErrNoChannel
	case !vm.PoweredOn:
		return nil, channel.ErrNoAnswer
	// The kubelet's certificate stands in for the API server's.
	case request.Verb == maintenance.RenewCertificates && request.Files["kubeadm.yaml"] != nil:
		return slices.Repeat(request.Files["kubelet.pem"], 2), nil
	case request.Verb == maintenance.RenewCertificates:
		return request.Files["kubelet.pem"], nil
	case a.world != nil:
		return nil, a.world.obey(vm.Name, request)
	}
	return nil, nil
}
