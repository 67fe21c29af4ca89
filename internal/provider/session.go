package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/etcd"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/vcenter"
	"github.com/slipway/slipway/internal/wire"
)

// session is what one instance of the provider knows during one run of the engine.
type session struct {
	vcenter *vcenter.Client
	// cluster fails for the provider of the anchor and the ledger, which has none.
	cluster func() (*cluster, error)

	// programRuns is false in a plain destroy or refresh, whose settings come from state.
	programRuns atomic.Bool
	// declared holds the resources that the program still wants, by type and name.
	declared    sync.Map
	anyDeclared atomic.Bool

	interrupted context.Context
	interrupt   context.CancelFunc
}

// cluster is the way into one cluster.
type cluster struct {
	*lifecycle.Operator
	kube  *kube.Client
	fleet *vcenter.Fleet
}

func newSession() *session {
	s := &session{}
	s.interrupted, s.interrupt = context.WithCancel(context.Background())
	return s
}

func (s *session) configure(_ context.Context, req p.ConfigureRequest) error {
	config, err := decode[wire.Config](req.Args)
	if err != nil {
		return err
	}
	// By the time that a cluster's provider is used, the ledger has reached vCenter.
	s.vcenter = vcenter.New(credentials(config.VCenter, s.programRuns.Load(), os.Getenv), config.Cluster != nil)
	s.cluster = sync.OnceValues(func() (*cluster, error) {
		if config.Cluster == nil {
			return nil, errors.New("this provider has no cluster; declare resources through Slipway's components")
		}
		return s.open(*config.Cluster, config.Identity)
	})
	return nil
}

func (s *session) open(settings spec.Cluster, encodedIdentity string) (*cluster, error) {
	identity, err := pki.DecodeIdentity(encodedIdentity)
	if err != nil {
		return nil, err
	}
	api, err := kube.New(settings.Endpoint, identity)
	if err != nil {
		return nil, err
	}
	members, err := etcd.New(api, identity.Etcd)
	if err != nil {
		return nil, err
	}
	fleet := s.vcenter.Fleet(settings.Name, identity.ID)
	return &cluster{kube: api, fleet: fleet, Operator: &lifecycle.Operator{
		Cluster: settings, Identity: identity, Fleet: fleet, API: api, Etcd: members,
		Progress: func(ctx context.Context, message string) { p.GetLogger(ctx).InfoStatus(message) },
	}}, nil
}

// credentials lets the environment win over state, which may hold a password that has since been changed.
// It never wins over the program, and never lends a password to another server.
func credentials(config wire.VCenter, fromProgram bool, getenv func(string) string) spec.VCenter {
	settings := spec.VCenter(config)
	user, password := getenv(spec.UserVariable), getenv(spec.PasswordVariable)
	server, err := spec.ParseServer(cmp.Or(getenv(spec.ServerVariable), config.Server))
	if !fromProgram && (err != nil || server != config.Server) {
		return settings
	}
	if !fromProgram && password != "" {
		settings.User, settings.Password = cmp.Or(user, config.User), password
	}
	settings.User, settings.Password = cmp.Or(settings.User, user), cmp.Or(settings.Password, password)
	return settings
}

// cancel is called on an interrupt, and before the engine ends the provider.
func (s *session) cancel(ctx context.Context) error {
	s.interrupt()
	if s.vcenter != nil {
		// A session that cannot be ended expires by itself.
		_ = s.vcenter.Close(ctx)
	}
	return nil
}

func (s *session) declare(kind, name string) {
	s.declared.Store(kind+" "+name, true)
	s.anyDeclared.Store(true)
}

// isDeclared tells the Delete that follows a --replace from a real one: the same name is still wanted.
func (s *session) isDeclared(kind, name string) bool {
	_, ok := s.declared.Load(kind + " " + name)
	return ok
}

// machine opens the cluster and parses one of its names.
func (s *session) machine(text string) (*cluster, machine.Name, error) {
	c, err := s.cluster()
	if err != nil {
		return nil, machine.Name{}, err
	}
	name, err := c.parse(text)
	return c, name, err
}

func (c *cluster) parse(text string) (machine.Name, error) {
	name, ok := machine.ParseName(c.Cluster.Name, text)
	if !ok {
		return name, fmt.Errorf("%q is not the name of a machine of the cluster %s", text, c.Cluster.Name)
	}
	return name, nil
}
