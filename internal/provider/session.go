package provider

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// session is what one instance of the provider knows during one run of the engine.
type session struct {
	outside Outside
	vcenter VCenter
	config  wire.Config
	// identity and fleet are not set in the provider of the ClusterIdentity and the planner.
	identity pki.Identity
	fleet    Fleet

	mu     sync.Mutex
	opened *cluster
	// apiEndpoint is what the program has declared in this run.
	apiEndpoint *wire.APIEndpointInputs
	edits       edits

	// programRuns is false in a plain destroy or refresh, whose settings come from state.
	programRuns atomic.Bool
	// checked holds the URNs that the program has declared in this run.
	checked sync.Map
	// declared holds the resources that the program still wants, by type and name.
	declared    sync.Map
	anyDeclared atomic.Bool
	swept       sync.Once

	interruption *interruption
}

func (s *session) configure(_ context.Context, req p.ConfigureRequest) error {
	config, err := decode[wire.Config](req.Args)
	if err != nil {
		return err
	}
	// By the time that a cluster's provider is used, the planner has reached vCenter.
	s.vcenter = s.outside.VCenter(credentials(config.VCenter, s.programRuns.Load(), os.Getenv), config.Cluster != nil)
	s.config = config
	if config.Cluster != nil && config.Identity != "" {
		if s.identity, err = pki.DecodeIdentity(config.Identity); err != nil {
			return err
		}
		s.fleet = s.vcenter.Fleet(config.Cluster.Name, s.identity.ID)
	}
	return nil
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

func (s *session) declare(kind, name string) {
	s.declared.Store(kind+" "+name, true)
	s.anyDeclared.Store(true)
}

// isDeclared tells the Delete that follows a --replace from a real one: the same name is still wanted.
func (s *session) isDeclared(kind, name string) bool {
	_, ok := s.declared.Load(kind + " " + name)
	return ok
}
