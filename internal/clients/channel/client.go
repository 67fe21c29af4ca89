// Package channel asks machines through the maintenance channel, which needs nothing but vCenter.
package channel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
)

var (
	// ErrNoChannel is for a machine that joined without the agent, or whose agent has been removed.
	ErrNoChannel = errors.New("it has no maintenance channel; a machine gets one at its next roll, " +
		"unless maintenanceChannel.disabled is set or bootstrap.delivery is plain")
	// ErrNoAnswer is for a machine that is off, out of vCenter's reach or silent.
	ErrNoAnswer = errors.New("its maintenance agent does not answer")
)

// VMs is one cluster's VMs. Package vcenter implements it, and documents the methods.
type VMs interface {
	Get(ctx context.Context, name machine.Name) (machine.VM, bool, error)
	SetGuestinfo(ctx context.Context, vm machine.VM, guestinfo map[string]string) error
}

// Client asks the machines of one cluster. Its methods may run concurrently.
type Client struct {
	vms      VMs
	identity pki.Identity
	// patience is how long either side waits for the other's next step. vCenter's copy of guestinfo may lag by a third of it.
	patience time.Duration
}

// New returns a client that signs with a key derived from the cluster's identity.
func New(vms VMs, identity pki.Identity) *Client {
	return &Client{vms: vms, identity: identity, patience: time.Minute}
}

// Ask has a machine run a verb, at most once, and returns what that printed. Its errors start with the machine's name, and may
// wrap ErrNoChannel, ErrNoAnswer, maintenance.ErrUnknownVerb or a *maintenance.VerbError. It never writes the VM's status.
func (c *Client) Ask(ctx context.Context, vm machine.VM, request maintenance.Request) ([]byte, error) {
	answer, err := c.ask(ctx, vm, request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vm.Name, err)
	}
	return answer, nil
}

func (c *Client) ask(ctx context.Context, vm machine.VM, request maintenance.Request) ([]byte, error) {
	if !vm.HasChannel() {
		return nil, ErrNoChannel
	}
	agent, err := maintenance.NewAgent(c.identity, vm.Name.String(), vm.Status.Channel)
	if err != nil {
		return nil, err
	}
	exchange, err := agent.NewExchange(request)
	if err != nil {
		return nil, err
	}
	talk := &conversation{Client: c, vm: vm, exchange: exchange, timeLimit: request.TimeLimit()}
	defer talk.cleanUp(ctx)
	return talk.await(ctx)
}
