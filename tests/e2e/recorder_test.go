package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/testutil/must"
)

// The recorder is a provider that writes down each call that the engine makes. Pulumi starts this test binary under its name.
const (
	recorderPlugin   = "pulumi-resource-recorder"
	recorderVariable = "RECORDER_LOG"
)

func init() {
	if filepath.Base(os.Args[0]) != recorderPlugin {
		return
	}
	if err := p.RunProvider(context.Background(), "recorder", "1.0.0", recorder()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func recordCall(words ...string) error {
	log, err := os.OpenFile(os.Getenv(recorderVariable), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, strings.TrimSpace(strings.Join(words, " ")))
	return errors.Join(err, log.Close())
}

func textOf(properties property.Map, key string) string {
	switch value := properties.Get(key); {
	case value.IsComputed():
		return "unknown"
	case value.IsString():
		return value.AsString()
	}
	return "none"
}

// recorder's resources have a value, whose change replaces them. Check adds the input `checked`, which Diff and Create report.
// Each process has a number, which its function and its resources give out.
func recorder() p.Provider {
	process := property.New(fmt.Sprint(os.Getpid()))
	return p.Provider{
		CheckConfig: func(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
			return p.CheckResponse{Inputs: req.Inputs}, recordCall("CheckConfig", textOf(req.Inputs, "label"))
		},
		DiffConfig: func(context.Context, p.DiffRequest) (p.DiffResponse, error) { return p.DiffResponse{}, nil },
		Configure: func(_ context.Context, req p.ConfigureRequest) error {
			return recordCall("Configure", textOf(req.Args, "label"))
		},
		Invoke: func(context.Context, p.InvokeRequest) (p.InvokeResponse, error) {
			return p.InvokeResponse{Return: property.Map{}.Set("process", process)}, nil
		},
		Check: func(_ context.Context, req p.CheckRequest) (p.CheckResponse, error) {
			return p.CheckResponse{Inputs: req.Inputs.Set("checked", property.New("checked").WithSecret(true))},
				recordCall("Check", req.Urn.Name(), textOf(req.State, "value")+"->"+textOf(req.Inputs, "value"))
		},
		Diff: func(_ context.Context, req p.DiffRequest) (response p.DiffResponse, _ error) {
			if textOf(req.State, "value") != textOf(req.Inputs, "value") {
				response = p.DiffResponse{HasChanges: true, DetailedDiff: map[string]p.PropertyDiff{"value": {Kind: p.UpdateReplace}}}
			}
			return response, recordCall("Diff", req.Urn.Name(), textOf(req.Inputs, "checked"))
		},
		Create: func(_ context.Context, req p.CreateRequest) (p.CreateResponse, error) {
			return p.CreateResponse{ID: req.Urn.Name(), Properties: req.Properties.Set("process", process)},
				recordCall("Create", req.Urn.Name(), textOf(req.Properties, "checked"))
		},
		Read: func(_ context.Context, req p.ReadRequest) (p.ReadResponse, error) {
			return p.ReadResponse{ID: req.ID, Properties: req.Properties, Inputs: req.Inputs}, recordCall("Read", req.Urn.Name())
		},
		Delete: func(_ context.Context, req p.DeleteRequest) error {
			return recordCall("Delete", req.Urn.Name(), textOf(req.Properties, "value"))
		},
	}
}

// recordedStack is an empty stack whose programs can use the recorder.
type recordedStack struct {
	auto.Stack
	log string
}

func newRecordedStack(t *testing.T) *recordedStack {
	inBareProject(t, bareProject+"plugins:\n  providers:\n  - {name: recorder, path: .}\n", "")
	self, err := os.Executable()
	must.Succeed(t, err)
	must.Succeed(t, os.Symlink(self, recorderPlugin))
	s := &recordedStack{log: filepath.Join(t.TempDir(), "calls")}
	t.Setenv(recorderVariable, s.log)
	t.Setenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
	s.Stack, err = auto.NewStackLocalSource(t.Context(), "bare", ".")
	must.Succeed(t, err)
	return s
}

// calls returns what the recorder is asked during an operation.
func (s *recordedStack) calls(t *testing.T, program pulumi.RunFunc, operation func(context.Context) error) []string {
	t.Helper()
	must.Succeed(t, os.WriteFile(s.log, nil, 0o600))
	s.Workspace().SetProgram(program)
	must.Succeed(t, operation(t.Context()))
	return strings.Split(strings.TrimSpace(readText(t, s.log)), "\n")
}

type recorderProvider struct{ pulumi.ProviderResourceState }

type recordedResource struct {
	pulumi.CustomResourceState
	Process pulumi.StringOutput `pulumi:"process"`
}

const recordedType = "recorder:index:Thing"

// recordedPair is a program. It declares a provider and its resource a, and after them another provider and its resource b.
// An empty value leaves its resource out.
type recordedPair struct {
	a, b string
	// kind is a's type, if that is another than recordedType.
	kind string
}

func (r recordedPair) run(ctx *pulumi.Context) error {
	kind, alias := recordedType, pulumi.Composite()
	if r.kind != "" {
		kind, alias = r.kind, pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(recordedType)}})
	}
	a, _, err := declareRecorded(ctx, kind, "a", r.a, alias)
	if err != nil || r.b == "" {
		return err
	}
	_, _, err = declareRecorded(ctx, recordedType, "b", r.b, pulumi.Composite(), a)
	return err
}

func declareRecorded(ctx *pulumi.Context, kind, name, value string, option pulumi.ResourceOption, after ...pulumi.Resource,
) (*recordedResource, *recorderProvider, error) {
	provider, resource := &recorderProvider{}, &recordedResource{}
	err := ctx.RegisterResource("pulumi:providers:recorder", name, pulumi.Map{"label": pulumi.String(name)}, provider, pulumi.DependsOn(after))
	if err == nil {
		err = ctx.RegisterResource(kind, name, pulumi.Map{"value": pulumi.String(value)}, resource, pulumi.Provider(provider), option)
	}
	return resource, provider, err
}
