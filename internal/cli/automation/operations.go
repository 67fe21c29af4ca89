package automation

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"

	"github.com/slipway/slipway/internal/plan/forecast"
)

// Preview is what an update would do.
type Preview struct {
	// Forecasts has one for each cluster and added pool, sorted by name.
	Forecasts []forecast.Forecast
	Steps     []Step
}

// Preview runs the program, and changes nothing.
func (s *Stack) Preview(ctx context.Context, run Run) (preview Preview, err error) {
	defer s.skipCheckpoints()()
	err = s.withProgram(ctx, run, forecast.OutputVariable, func(p prepared) error {
		var seen *recorder
		published, err := s.previewDespiteCharts(p, func(excluded []string) (err error) {
			seen, err = record(ctx, s.Report, func() {}, func(stream chan<- events.EngineEvent) error {
				options := []optpreview.Option{
					optpreview.EventStreams(stream), optpreview.Parallel(run.Parallel), optpreview.Exclude(excluded),
					optpreview.PolicyPacks(p.policyPacks...), optpreview.PolicyPackConfigs(p.policyConfigs...),
				}
				if run.Refresh {
					options = append(options, optpreview.Refresh())
				}
				_, err := s.auto.Preview(ctx, options...)
				return err
			})
			return err
		})
		if err != nil {
			return err
		}
		preview = Preview{Forecasts: seen.clusters.complete(published, p.records), Steps: withoutRecords(seen.steps)}
		if s.onRecord {
			return checkRemovesOnlyMachines(preview.Steps)
		}
		return seen.clusters.checkNames()
	})
	return preview, err
}

// Up runs an update, which may retire only the machines that the forecasts do.
func (s *Stack) Up(ctx context.Context, run Run, approved ...forecast.Forecast) error {
	return s.withProgram(ctx, run, forecast.ApprovedVariable, func(p prepared) error {
		if err := forecast.Append(p.forecastFile, approved...); err != nil {
			return err
		}
		excluded := excludedReleases(approved, p.resources)
		if run.RefreshApart {
			if err := s.refresh(ctx, run.Parallel, excluded); err != nil {
				return err
			}
		}
		return s.change(ctx, func(stream chan<- events.EngineEvent) error {
			options := []optup.Option{
				optup.EventStreams(stream), optup.Parallel(run.Parallel), optup.Exclude(excluded),
				optup.PolicyPacks(p.policyPacks...), optup.PolicyPackConfigs(p.policyConfigs...),
			}
			if run.Refresh {
				options = append(options, optup.Refresh())
			}
			_, err := s.auto.Up(ctx, options...)
			return err
		})
	})
}

func (s *Stack) refresh(ctx context.Context, parallel int, excluded []string) error {
	return s.change(ctx, func(stream chan<- events.EngineEvent) error {
		_, err := s.auto.Refresh(ctx,
			optrefresh.EventStreams(stream), optrefresh.Parallel(parallel), optrefresh.Exclude(excluded), optrefresh.RunProgram(false))
		return err
	})
}

// PreviewDestroy returns what Destroy would do.
func (s *Stack) PreviewDestroy(ctx context.Context) ([]Step, error) {
	s.auto.Workspace().SetProgram(nil)
	defer s.skipCheckpoints()()
	seen, err := record(ctx, s.Report, func() {}, func(stream chan<- events.EngineEvent) error {
		_, err := s.auto.PreviewDestroy(ctx, optdestroy.EventStreams(stream))
		return err
	})
	return seen.steps, s.configError(err)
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

// skipCheckpoints is for previews alone. With a file or a bucket for its backend, the engine would serialise the whole
// state at each step and throw it away, which takes minutes for a large cluster.
func (s *Stack) skipCheckpoints() (restore func()) {
	return s.setVariable("PULUMI_SKIP_CHECKPOINTS", "true")
}

// setVariable sets one for Pulumi, which passes it on to the program and the plugins.
func (s *Stack) setVariable(name, value string) (restore func()) {
	s.auto.Workspace().SetEnvVar(name, value)
	return func() { s.auto.Workspace().UnsetEnvVar(name) }
}
