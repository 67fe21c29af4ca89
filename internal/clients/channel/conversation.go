package channel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	// queueTimeout is how long other askers, or a VM that is busy in vCenter, may hold a request up.
	queueTimeout = 15 * time.Minute
	// cleanUpTimeout bounds what follows the answer. The agent cleans up by itself if it is not told to.
	cleanUpTimeout = 10 * time.Second
	// resendAfter is how long the agent gets to notice a message. It looks every two seconds.
	resendAfter = 5 * time.Second

	shortestPause = 200 * time.Millisecond
	longestPause  = 2 * time.Second
)

var (
	errLost = errors.New("it may have run the request, but its answer is lost; has the machine restarted?")
	errBusy = errors.New("its maintenance agent is busy with another request")
)

// conversation takes one exchange through guestinfo. Askers share one key and may overwrite each other's messages. So the agent
// says whom it serves, that asker repeats its message until it is heard, and the others keep still.
type conversation struct {
	*Client
	vm        machine.VM
	exchange  *maintenance.Exchange
	timeLimit time.Duration

	// status and request are what guestinfo was last seen to hold, and since when.
	status                    maintenance.Status
	request                   string
	statusSince, requestSince time.Time
	// sent is the last message written.
	sent string
	// challenge is the one that run names. The request is sealed to no other until the agent says that this one has expired.
	challenge maintenance.Challenge
	run       string
}

func (c *conversation) await(ctx context.Context) (answer []byte, err error) {
	err = wait.Paced(ctx, queueTimeout+c.timeLimit, c.pause, func(ctx context.Context) error {
		if err := c.read(ctx); err != nil {
			return wait.Final(err)
		}
		if c.status.State != maintenance.Answered || !c.isServed() {
			return c.step(ctx)
		}
		answer, err = c.exchange.Answer(c.status, c.vm.Guestinfo)
		if errors.Is(err, maintenance.ErrIncomplete) {
			return c.waitUpTo(c.patience, err)
		}
		return wait.Final(err)
	})
	return answer, err
}

// pause is longer, the longer nothing has happened.
func (c *conversation) pause(ctx context.Context) error {
	return wait.Pause(ctx, min(max(time.Since(c.statusSince)/10, shortestPause), longestPause))
}

func (c *conversation) read(ctx context.Context) error {
	vm, found, err := c.vms.Get(ctx, c.vm.Name)
	switch {
	case err != nil:
		return err
	case !found:
		return fmt.Errorf("%w: the VM is gone", ErrNoAnswer)
	case vm.Disconnected:
		return fmt.Errorf("%w: vCenter cannot reach the VM's host", ErrNoAnswer)
	case !vm.PoweredOn:
		return fmt.Errorf("%w: the VM is powered off", ErrNoAnswer)
	}
	c.vm = vm
	if status := c.exchange.Status(vm.Guestinfo); status != c.status || c.statusSince.IsZero() {
		c.status, c.statusSince = status, time.Now()
	}
	if request := vm.Guestinfo[maintenance.RequestKey]; request != c.request {
		c.request, c.requestSince = request, time.Now()
	}
	return nil
}

// isServed tells whether the agent's status is about the request that was sent.
func (c *conversation) isServed() bool { return c.status.Ours && c.status.Challenge == c.challenge }

// step sends what is due, and returns why there is no answer yet.
func (c *conversation) step(ctx context.Context) (err error) {
	if c.isServed() && c.status.State == maintenance.Expired {
		c.challenge = ""
	}
	if c.challenge == "" && c.status.Ours && c.status.State == maintenance.Ready {
		c.challenge = c.status.Challenge
		c.run, err = c.exchange.Run(c.challenge)
		if err != nil {
			return wait.Final(err)
		}
	}
	switch {
	case c.status.State == maintenance.Removed:
		return wait.Final(ErrNoChannel)
	case c.isServed() && c.status.State == maintenance.Running:
		return c.waitUpTo(c.timeLimit+c.patience, fmt.Errorf("%w: it has not finished the request", ErrNoAnswer))
	case c.isServed():
		if c.request != c.run {
			err = c.send(ctx, c.run)
		}
	case c.challenge != "":
		return c.waitUpTo(c.patience/3, errLost)
	case c.status.State == maintenance.Running:
		return errBusy
	case c.status.IsBusy():
		// An agent that runs gives up on an asker that has died.
	case c.request == "" || time.Since(c.requestSince) > resendAfter:
		err = c.send(ctx, c.exchange.Open(c.patience))
	}
	if err != nil {
		return wait.Final(err)
	}
	return c.waitUpTo(c.patience+2*resendAfter, fmt.Errorf("%w; the VM's console shows whether the guest runs", ErrNoAnswer))
}

// waitUpTo makes a reason final once the agent's status has been the same for so long.
func (c *conversation) waitUpTo(limit time.Duration, reason error) error {
	if time.Since(c.statusSince) > limit {
		return wait.Final(reason)
	}
	return reason
}

func (c *conversation) send(ctx context.Context, message string) error {
	began := time.Now()
	c.sent = message
	err := c.vms.SetGuestinfo(ctx, c.vm, map[string]string{maintenance.RequestKey: message})
	// The time for which the VM was busy, as in a vMotion, is not the agent's silence.
	c.statusSince = c.statusSince.Add(time.Since(began))
	return err
}

// cleanUp frees the agent and empties guestinfo. If the verb is still running, it leaves the message that frees the agent afterwards.
func (c *conversation) cleanUp(ctx context.Context) {
	if c.sent == "" {
		return
	}
	closing := c.exchange.Close()
	// What a failure leaves behind is sealed, expires, and is removed by the next asker.
	_ = wait.Paced(context.WithoutCancel(ctx), cleanUpTimeout, c.pause, func(ctx context.Context) (err error) {
		if err := c.read(ctx); err != nil {
			return wait.Final(err)
		}
		if !c.status.Ours {
			if c.request == c.sent {
				err = c.send(ctx, "")
			}
			return wait.Final(err)
		}
		if c.request != closing {
			err = c.send(ctx, closing)
		}
		if err != nil || c.status.State == maintenance.Running {
			return wait.Final(err)
		}
		return errBusy
	})
}
