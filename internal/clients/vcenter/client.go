// Package vcenter reads the inventory and looks after a cluster's VMs, through one session that it reopens when it is lost.
package vcenter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// operationTimeout is how long one operation may take, including any outage of vCenter.
	operationTimeout = 10 * time.Minute
	// transferTimeout is the same for an operation that moves a disk.
	transferTimeout = time.Hour
	// busyTimeout is how long vCenter may go on saying that a VM is in no state for a change.
	busyTimeout = 3 * time.Minute
	// requestTimeout ends a request on a connection that has gone silent.
	requestTimeout = 2 * time.Minute
	connectTimeout = 20 * time.Second
)

// Client is safe for concurrent use. It logs in when first needed.
type Client struct {
	settings    spec.VCenter
	watch       *watch
	busyTimeout time.Duration

	mu      sync.Mutex
	session *vim25.Client
	// rest is the session for libraries and tags, which most clusters never open.
	rest *rest.Client
	// known says that the server has answered before, so no answer means an outage and not a wrong name.
	known bool
	// refusal keeps a wrong password from being tried twice, which could lock the account.
	refusal error
}

// New returns a client. With known set, it waits for a server that does not answer even the first time.
func New(settings spec.VCenter, known bool) *Client {
	return &Client{settings: settings, watch: newWatch(), busyTimeout: busyTimeout, known: known}
}

// Close logs out. vCenter has few sessions and is slow to expire them.
func (c *Client) Close(ctx context.Context) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if c.rest != nil {
		err = c.rest.Logout(ctx)
	}
	if c.session != nil {
		err = errors.Join(err, session.NewManager(c.session).Logout(ctx))
	}
	c.session = nil
	c.rest = nil
	return err
}

// do repeats a whole operation through lost sessions, outages and busy VMs, so the operation must be idempotent.
func (c *Client) do(ctx context.Context, operation func(context.Context, *vim25.Client) error) error {
	return c.doWithin(ctx, operationTimeout, operation)
}

func (c *Client) doWithin(ctx context.Context, limit time.Duration, operation func(context.Context, *vim25.Client) error) error {
	var busySince time.Time
	return wait.For(ctx, limit, func(ctx context.Context) error {
		client, err := c.connect(ctx)
		if err != nil {
			return err
		}
		err = operation(ctx, client)
		switch {
		case err == nil:
			return nil
		case fault.Is(err, &types.NotAuthenticated{}):
			c.forget(client)
		case rest.IsStatusError(err, http.StatusUnauthorized):
			c.forgetREST()
		case isBusy(err) && busySince.IsZero():
			busySince = time.Now()
		case isBusy(err):
			if time.Since(busySince) > c.busyTimeout {
				return wait.Final(fmt.Errorf("%w (still so after %s; see the VM's and its host's tasks in vCenter)", err, c.busyTimeout))
			}
		case !transient(err):
			return wait.Final(err)
		}
		return fmt.Errorf("vCenter: %w", err)
	})
}

func (c *Client) forget(client *vim25.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == client {
		c.session = nil
	}
}

func (c *Client) forgetREST() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rest = nil
}

// connectREST is called within an operation, so the password is known to be right.
func (c *Client) connectREST(ctx context.Context, client *vim25.Client) (*rest.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rest != nil {
		return c.rest, nil
	}
	api := rest.NewClient(client)
	api.Timeout = requestTimeout
	if err := api.Login(ctx, url.UserPassword(c.settings.User, c.settings.Password)); rest.IsStatusError(err, http.StatusUnauthorized) {
		// The cause is not wrapped, so that the login is not retried.
		return nil, errors.New("vCenter's REST API refused the login of " + c.settings.String())
	} else if err != nil {
		return nil, err
	}
	c.rest = api
	return api, nil
}

func (c *Client) connect(ctx context.Context) (*vim25.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil || c.refusal != nil {
		return c.session, wait.Final(c.refusal)
	}
	client, err := c.login(ctx)
	problem, untrusted := certificateProblem(err)
	switch {
	case err == nil:
		c.session = client
		c.known = true
		return client, nil
	case fault.Is(err, &types.InvalidLogin{}):
		c.refusal = spec.Problem{Field: "vsphere:password", Message: "vCenter refused the login of " + c.settings.String(),
			Remedy: "correct vsphere:user and vsphere:password, or VSPHERE_USER and VSPHERE_PASSWORD"}
		return nil, wait.Final(c.refusal)
	case untrusted:
		return nil, wait.Final(problem)
	case c.known && transient(err):
		return nil, fmt.Errorf("vCenter: %w", err)
	}
	return nil, wait.Final(spec.Problem{Field: spec.ServerField, Message: "cannot log in: " + err.Error(),
		Remedy: "check the name, the port and the way there"})
}

func (c *Client) login(ctx context.Context) (*vim25.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	transport := newTransport(c.settings)
	transport.UserAgent = "slipway"
	transport.Timeout = requestTimeout
	client, err := vim25.NewClient(ctx, transport)
	if err != nil {
		return nil, err
	}
	return client, session.NewManager(client).Login(ctx, url.UserPassword(c.settings.User, c.settings.Password))
}
