package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// These tests pin what Slipway relies on in Pulumi's engine, and Pulumi does not promise. They need the CLI, and no node.
// If one fails with a new CLI, that CLI is not safe to use until the code that the test names has been changed.

const urnOfA = "urn:pulumi:bare::slipway::" + recordedType + "::a"

func (s *recordedStack) up(options ...optup.Option) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := s.Up(ctx, options...)
		return err
	}
}

func (s *recordedStack) preview(ctx context.Context) error {
	_, err := s.Preview(ctx)
	return err
}

func (s *recordedStack) refresh(ctx context.Context) error {
	_, err := s.Refresh(ctx)
	return err
}

func (s *recordedStack) destroy(options ...optdestroy.Option) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := s.Destroy(ctx, options...)
		return err
	}
}

// builtPair is a stack after the first update of the program that it returns.
func builtPair(t *testing.T) (*recordedStack, pulumi.RunFunc) {
	s, program := newRecordedStack(t), recordedPair{a: "1", b: "1"}.run
	s.calls(t, program, s.up())
	return s, program
}

// wantCalls compares the calls of the named kinds, in their order.
func wantCalls(t *testing.T, calls []string, kinds string, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Clone(calls), func(call string) bool {
		kind, _, _ := strings.Cut(call, " ")
		return !slices.Contains(strings.Fields(kinds), kind)
	})
	if !slices.Equal(got, want) {
		t.Errorf("of %s the engine called\n%q, want\n%q\nIn all it called %q", kinds, got, want, calls)
	}
}

const everyCall = "CheckConfig Configure Check Diff Create Read Delete"

// The machine plan is made in Check, which must see the last inputs and whose result must reach Diff. CheckConfig is how a
// provider knows that its credentials come from a program.
func TestPulumiChecksAllThatAProgramDeclares(t *testing.T) {
	s, program := builtPair(t)
	wantCalls(t, s.calls(t, program, s.up()), everyCall,
		"CheckConfig a", "Configure a", "Check a 1->1", "Diff a checked", "CheckConfig b", "Configure b", "Check b 1->1", "Diff b checked")
	wantCalls(t, s.calls(t, program, s.up(optup.Target([]string{urnOfA}))), "Check Diff", "Check a 1->1", "Diff a checked")
}

// The provider answers a Diff only after a Check, and takes a Delete with no Check at all for a destroy. The relay and the
// check of vCenter's certificate need the providers to start in the state's order, before any resource is touched.
func TestPulumiChecksNoResourceInARefreshOrADestroy(t *testing.T) {
	s, program := builtPair(t)
	refresh := s.calls(t, program, s.refresh)
	wantCalls(t, refresh, "CheckConfig Check")
	wantCalls(t, refresh[:min(2, len(refresh))], everyCall, "Configure a", "Configure b")
	wantCalls(t, s.calls(t, program, s.destroy()), everyCall, "Configure a", "Configure b", "Delete b 1", "Delete a 1")

	s.calls(t, program, s.up())
	wantCalls(t, s.calls(t, program, s.destroy(optdestroy.RunProgram(true))), "CheckConfig Check Diff Delete",
		"CheckConfig a", "CheckConfig b", "Delete b 1", "Delete a 1")
}

// A Machine's Delete destroys its VM unless a Check has seen the same name.
func TestPulumiChecksWhatItReplacesAndNotWhatItDeletes(t *testing.T) {
	s, program := builtPair(t)
	const kinds = "Check Diff Create Delete"
	wantCalls(t, s.calls(t, program, s.up(optup.Replace([]string{urnOfA}))), kinds,
		"Check a none->1", "Create a checked", "Check b 1->1", "Diff b checked", "Delete a 1")
	wantCalls(t, s.calls(t, recordedPair{a: "1"}.run, s.up()), kinds, "Check a 1->1", "Diff a checked", "Delete b 1")
}

// This is why a Node retires its predecessor itself, and why a Delete can rely on every Check having happened.
func TestPulumiDeletesOnlyAtTheEnd(t *testing.T) {
	s, _ := builtPair(t)
	calls := s.calls(t, recordedPair{a: "2", b: "2"}.run, s.up())
	// The last two come in any order.
	slices.Sort(calls[max(0, len(calls)-2):])
	wantCalls(t, calls, "Create Delete", "Create a checked", "Create b checked", "Delete a 1", "Delete b 1")
}

// The first release stored its resources under other types.
func TestPulumiReplacesNothingForAnAliasedType(t *testing.T) {
	s, _ := builtPair(t)
	renamed := recordedPair{a: "1", b: "1", kind: "recorder:index:Renamed"}
	wantCalls(t, s.calls(t, renamed.run, s.up()), "Check Create Delete", "Check a 1->1", "Check b 1->1")
}

// A preview passes spec.Unknown on in the place of a setting that it lacks. It must not plan with such a provider.
func TestPulumiTakesItsMarkForAnUnknownValue(t *testing.T) {
	s := newRecordedStack(t)
	wantCalls(t, s.calls(t, recordedPair{a: spec.Unknown}.run, s.preview), "Check", "Check a none->unknown")

	wantCalls(t, s.calls(t, func(ctx *pulumi.Context) error {
		provider := &recorderProvider{}
		if err := ctx.RegisterResource("pulumi:providers:recorder", "a", pulumi.Map{"label": pulumi.String(spec.Unknown)}, provider); err != nil {
			return err
		}
		return ctx.RegisterResource(recordedType, "a", nil, &recordedResource{}, pulumi.Provider(provider))
	}, s.preview), everyCall, "CheckConfig unknown")
}

// The components read the last plan and the add-ons in this way.
func TestPulumiShowsAProgramItsStacksState(t *testing.T) {
	s, _ := builtPair(t)
	for _, operation := range []func(context.Context) error{s.preview, s.up()} {
		var answer struct {
			Resources map[string]struct {
				Outputs map[string]any `pulumi:"outputs"`
			} `pulumi:"outputs"`
		}
		s.calls(t, func(ctx *pulumi.Context) error {
			question := map[string]any{"stackName": ctx.Organization() + "/" + ctx.Project() + "/" + ctx.Stack()}
			_, err := ctx.InvokePackageRaw("pulumi:pulumi:readStackResourceOutputs", question, &answer, "")
			return err
		}, operation)
		if outputs := answer.Resources[urnOfA].Outputs; outputs["value"] != "1" || outputs["checked"] != "checked" {
			t.Errorf("of a resource that the program has dropped, it got %v", outputs)
		}
	}
}

// A VM is cloned only if its Machine has the ID that the provider's function gives for this run.
func TestPulumiCallsAFunctionInTheProcessThatMakesTheResources(t *testing.T) {
	s := newRecordedStack(t)
	for _, madeNow := range []bool{true, false} {
		s.calls(t, func(ctx *pulumi.Context) error {
			resource, provider, err := declareRecorded(ctx, recordedType, "a", "1", pulumi.Composite())
			if err != nil {
				return err
			}
			ctx.Export("same", resource.Process.ApplyT(func(maker string) (bool, error) {
				var answer struct {
					Process string `pulumi:"process"`
				}
				err := ctx.Invoke("recorder:index:getProcess", &struct{}{}, &answer, pulumi.Provider(provider))
				return answer.Process == maker, err
			}))
			return nil
		}, s.up())
		if outputs, err := s.Outputs(t.Context()); err != nil || outputs["same"].Value != madeNow {
			t.Errorf("got %v and %v, want %t", outputs, err, madeNow)
		}
	}
}
