package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/provider/state"
)

// Run says how a preview or an update runs the program.
type Run struct {
	// Program runs in this process, unless the project has a program of its own.
	Program  pulumi.RunFunc
	Override override.Override
	Refresh  bool
	// RefreshApart has an update follow a refresh that is a run of its own. In one run, each plugin would be there twice.
	RefreshApart bool
	// NoPolicies leaves the policy pack out. PolicyConfig is the path of its settings.
	NoPolicies   bool
	PolicyConfig string
	Parallel     int
}

// prepared is what an operation has once its program is ready to run.
type prepared struct {
	// forecastFile does not exist yet.
	forecastFile               string
	policyPacks, policyConfigs []string
	// resources and records are the state before the operation, without its secrets.
	resources []apitype.ResourceV3
	records   state.Records
}

// CheckLayout finds what Pulumi would ignore in the stack's file, and so never pass on.
func (s *Stack) CheckLayout() error { return stackfile.CheckLayout(s.Project.File(s.Name)) }

// withProgram runs an operation of the program, and names a file of forecasts to the planners in a variable.
func (s *Stack) withProgram(ctx context.Context, run Run, variable string, operation func(prepared) error) (err error) {
	if err := s.CheckLayout(); err != nil {
		return err
	}
	p, err := s.checkState(ctx)
	if err != nil {
		return err
	}
	p.policyPacks, p.policyConfigs, err = s.policies(run)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	p.forecastFile = filepath.Join(dir, "forecasts")
	defer s.setVariable(variable, p.forecastFile)()

	if s.command.own == nil {
		s.auto.Workspace().SetProgram(func(ctx *pulumi.Context) error {
			return run.Program(ctx.WithValue(override.Key{}, run.Override).WithValue(stackfile.PathKey{}, s.Project.File(s.Name)))
		})
	} else {
		value, stop, exportErr := run.Override.Export(dir)
		if exportErr != nil {
			return exportErr
		}
		defer func() { err = errors.Join(err, stop()) }()
		defer s.setVariable(override.Variable, value)()
	}
	return s.withCluster(ctx, func(given settings, _ stackfile.Merged) error {
		if err := s.checkConfig(given); err != nil {
			return err
		}
		s.command.nodeTimeout = nodeTimeout(given.config[stackfile.ClusterKey], p.records)
		return plain(operation(p))
	})
}

// checkConfig does what an inline program cannot, which sees neither what keys there are nor which values were encrypted.
func (s *Stack) checkConfig(given settings) error {
	path, cluster := s.Project.File(s.Name), given.config[stackfile.ClusterKey]
	problems := stackfile.CheckEncrypted(path, cluster)
	if given.clusterIsSecret && given.opened != nil {
		problems = append(problems, stackfile.CheckEnvironment(path, string(s.Project.own.Name), cluster, given.opened)...)
	}
	// A program of one's own may read any key.
	if s.command.own == nil {
		problems = append(stackfile.CheckKeys(slices.Sorted(maps.Keys(given.config))), problems...)
	}
	return problems.Err()
}

// checkState fails if the program that is about to run would make the stack another than it is.
func (s *Stack) checkState(ctx context.Context) (p prepared, err error) {
	file, err := s.file()
	if err != nil {
		return p, err
	}
	exported, deployment, err := s.exportEncrypted(ctx)
	if err != nil {
		return p, err
	}
	if s.command.own == nil {
		if err := checkAuthor(s.Name, deployment.Resources); err != nil {
			return p, err
		}
	}
	p.resources = deployment.Resources
	p.records, err = state.Read(exported)
	return p, errors.Join(err, checkSameSecretsProvider(file, deployment))
}

// exportEncrypted needs no passphrase or key.
func (s *Stack) exportEncrypted(ctx context.Context) (_ json.RawMessage, deployment apitype.DeploymentV3, _ error) {
	text, err := s.run(ctx, nil, "stack", "export")
	if err != nil {
		return nil, deployment, err
	}
	var exported apitype.UntypedDeployment
	if err := errors.Join(json.Unmarshal([]byte(text), &exported), json.Unmarshal(exported.Deployment, &deployment)); err != nil {
		return nil, deployment, fmt.Errorf("reading the stack's state: %w", err)
	}
	return exported.Deployment, deployment, nil
}

func (s *Stack) policies(run Run) (packs, configs []string, err error) {
	if run.NoPolicies {
		return nil, nil, nil
	}
	packs = []string{program(s.dir, PolicyName)}
	if run.PolicyConfig == "" {
		return packs, nil, nil
	}
	config, err := filepath.Abs(run.PolicyConfig)
	return packs, []string{config}, errors.Join(err, policy.CheckConfig(run.PolicyConfig))
}
