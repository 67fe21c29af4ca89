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

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/forecast"
)

// Run is how a program is run.
type Run struct {
	Program pulumi.RunFunc
	Refresh bool
	// NoPolicies leaves the policy pack out. PolicyConfig is the path of its settings.
	NoPolicies   bool
	PolicyConfig string
	Parallel     int
}

func (s *Stack) policies(run Run) (packs, configs []string, err error) {
	if run.NoPolicies {
		return nil, nil, nil
	}
	if run.PolicyConfig != "" {
		configs = []string{""}
		configs[0], err = filepath.Abs(run.PolicyConfig)
	}
	return []string{program(s.dir, PolicyName)}, configs, err
}

// with runs an operation of the program, and gives the planner a file by a variable.
func (s *Stack) with(ctx context.Context, run Run, variable string, operation func(file string) error) error {
	if err := s.CheckLayout(); err != nil {
		return err
	}
	if err := s.checkOwn(ctx); err != nil {
		return err
	}
	return s.WithSettings(ctx, func(config map[string]string) error {
		// An inline program cannot see what keys there are, nor which values were encrypted.
		problems := stackfile.CheckKeys(slices.Sorted(maps.Keys(config)))
		if err := append(problems, stackfile.CheckEncrypted(s.Project.File(s.Name), config[stackfile.ClusterKey])...).Err(); err != nil {
			return err
		}
		s.command.nodeTimeout = nodeTimeout(config[stackfile.ClusterKey])
		return s.withProgram(run.Program, variable, operation)
	})
}

// CheckLayout finds what Pulumi would ignore in the stack's file, and so never pass on.
func (s *Stack) CheckLayout() error { return stackfile.CheckLayout(s.Project.File(s.Name)) }

// checkOwn fails unless Slipway's own program can update the stack, and leave it the stack that it is.
func (s *Stack) checkOwn(ctx context.Context) error {
	if s.Project.Name != ProjectName {
		return fmt.Errorf("the project %s has a program of its own, which slipway cannot run; use `pulumi up`", s.Project.Name)
	}
	file, err := s.file()
	if err != nil {
		return err
	}
	text, err := s.run(ctx, nil, "stack", "export")
	if err != nil {
		return err
	}
	var exported struct{ Deployment apitype.DeploymentV3 }
	if err := json.Unmarshal([]byte(text), &exported); err != nil {
		return fmt.Errorf("reading the stack's state: %w", err)
	}
	return errors.Join(checkAuthor(s.Name, exported.Deployment.Resources), checkSameSecretsProvider(file, exported.Deployment))
}

func (s *Stack) withProgram(program pulumi.RunFunc, variable string, operation func(file string) error) error {
	dir, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return err
	}
	workspace, file := s.auto.Workspace(), filepath.Join(dir, "forecast.json")
	workspace.SetProgram(program)
	workspace.SetEnvVar(variable, file)
	defer workspace.UnsetEnvVar(variable)
	return errors.Join(plain(operation(file)), os.RemoveAll(dir))
}

// skipCheckpoints is for previews alone. With a file or a bucket for its backend, the engine would serialise the whole
// state at each step and throw it away, which takes minutes for a large cluster.
func (s *Stack) skipCheckpoints() (restore func()) {
	const variable = "PULUMI_SKIP_CHECKPOINTS"
	s.auto.Workspace().SetEnvVar(variable, "true")
	return func() { s.auto.Workspace().UnsetEnvVar(variable) }
}

// Preview returns what an update would do.
func (s *Stack) Preview(ctx context.Context, run Run) (f forecast.Forecast, steps []Step, err error) {
	packs, configs, err := s.policies(run)
	if err != nil {
		return f, nil, err
	}
	defer s.skipCheckpoints()()
	err = s.with(ctx, run, forecast.OutputVariable, func(file string) (err error) {
		f, err = s.previewDespiteCharts(file, func(excluded []string) (err error) {
			steps, err = record(ctx, s.Report, func() {}, func(stream chan<- events.EngineEvent) error {
				options := []optpreview.Option{optpreview.EventStreams(stream), optpreview.PolicyPacks(packs...), optpreview.PolicyPackConfigs(configs...), optpreview.Parallel(run.Parallel)}
				if run.Refresh {
					options = append(options, optpreview.Refresh())
				}
				_, err := s.auto.Preview(ctx, append(options, optpreview.Exclude(excluded))...)
				return err
			})
			return err
		})
		if errors.Is(err, os.ErrNotExist) {
			return errors.New("the machines cannot be planned, because a value that they depend on is not known yet; use `pulumi up`")
		}
		return err
	})
	return f, steps, err
}

// Up runs an update, which may retire only the machines that the forecast does.
func (s *Stack) Up(ctx context.Context, run Run, approved forecast.Forecast) error {
	packs, configs, err := s.policies(run)
	if err != nil {
		return err
	}
	return s.with(ctx, run, forecast.ApprovedVariable, func(file string) error {
		if err := approved.Write(file); err != nil {
			return err
		}
		return s.change(ctx, func(stream chan<- events.EngineEvent) error {
			options := []optup.Option{optup.EventStreams(stream), optup.PolicyPacks(packs...), optup.PolicyPackConfigs(configs...), optup.Parallel(run.Parallel)}
			if run.Refresh {
				options = append(options, optup.Refresh())
			}
			_, err := s.auto.Up(ctx, append(options, optup.Exclude(approved.Excluded()))...)
			return err
		})
	})
}

// PreviewDestroy returns what Destroy would do.
func (s *Stack) PreviewDestroy(ctx context.Context) ([]Step, error) {
	s.auto.Workspace().SetProgram(nil)
	defer s.skipCheckpoints()()
	steps, err := record(ctx, s.Report, func() {}, func(stream chan<- events.EngineEvent) error {
		_, err := s.auto.PreviewDestroy(ctx, optdestroy.EventStreams(stream))
		return err
	})
	return steps, plain(err)
}

// Destroy runs no program, so the stack file may be in any state.
func (s *Stack) Destroy(ctx context.Context) error {
	s.auto.Workspace().SetProgram(nil)
	return plain(s.change(ctx, func(stream chan<- events.EngineEvent) error {
		_, err := s.auto.Destroy(ctx, optdestroy.EventStreams(stream))
		return err
	}))
}

func (s *Stack) change(ctx context.Context, operation func(chan<- events.EngineEvent) error) error {
	return s.unlocked(ctx, func(locked func()) error {
		_, err := record(ctx, s.Report, locked, operation)
		return err
	})
}
