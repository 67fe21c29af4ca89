// Package vcenter reads the inventory and looks after a cluster's VMs, through one session that mends itself.
package vcenter

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wait"
)

const (
	// patience is how long one operation may take, an absence of vCenter included.
	patience = 10 * time.Minute
	// requestTimeout ends a request on a connection that has gone silent.
	requestTimeout = 2 * time.Minute
	connectTimeout = 20 * time.Second
)

// Client is safe for concurrent use. It logs in when first needed.
type Client struct {
	settings spec.VCenter

	mu      sync.Mutex
	session *vim25.Client
	// known says that the server has answered before, so that silence is an outage and not a typing mistake.
	known bool
	// refusal keeps a wrong password from being tried twice, which could lock the account.
	refusal error
}

// New returns a client. With known set, it waits for a server that does not answer even the first time.
func New(settings spec.VCenter, known bool) *Client {
	return &Client{settings: settings, known: known}
}

// Close logs out. vCenter has few sessions and is slow to expire them.
func (c *Client) Close(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	manager := session.NewManager(c.session)
	c.session = nil
	return manager.Logout(ctx)
}

// do repeats a whole operation through lost sessions and outages, so the operation must be idempotent.
func (c *Client) do(ctx context.Context, operation func(context.Context, *vim25.Client) error) error {
	return wait.For(ctx, patience, func(ctx context.Context) error {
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

func (c *Client) connect(ctx context.Context) (*vim25.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil || c.refusal != nil {
		return c.session, wait.Final(c.refusal)
	}
	client, err := c.login(ctx)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		c.session, c.known = client, true
		return client, nil
	case fault.Is(err, &types.InvalidLogin{}):
		c.refusal = spec.Problem{Field: "vsphere:password", Message: "vCenter refused the login of " + c.settings.String(),
			Remedy: "correct vsphere:user and vsphere:password, or VSPHERE_USER and VSPHERE_PASSWORD"}
		return nil, wait.Final(c.refusal)
	case untrusted:
		return nil, wait.Final(spec.Problem{Field: spec.ServerField, Message: err.Error(),
			Remedy: "add vCenter's CA to this machine's trust store, or set vsphere:allowUnverifiedSsl"})
	case c.known && transient(err):
		return nil, fmt.Errorf("vCenter: %w", err)
	}
	return nil, wait.Final(spec.Problem{Field: spec.ServerField, Message: "cannot log in: " + err.Error(),
		Remedy: "check the name, the port and the way there"})
}

func (c *Client) login(ctx context.Context) (*vim25.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	transport := soap.NewClient(&url.URL{Scheme: "https", Host: c.settings.Server, Path: vim25.Path}, c.settings.Insecure)
	transport.UserAgent, transport.Timeout = "slipway", requestTimeout
	client, err := vim25.NewClient(ctx, transport)
	if err != nil {
		return nil, err
	}
	return client, session.NewManager(client).Login(ctx, url.UserPassword(c.settings.User, c.settings.Password))
}

// transient picks out failures of the connection, and a VM that another task holds.
func transient(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, errUnsettled) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		fault.Is(err, &types.TaskInProgress{}) || fault.Is(err, &types.ConcurrentAccess{}) ||
		fault.Is(err, &types.HostCommunication{})
}
