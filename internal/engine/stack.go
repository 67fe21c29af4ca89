package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// Stack is one of a project's. It runs one operation at a time.
type Stack struct {
	Project Project
	Name    string
	// Report gets each event. Its calls do not overlap.
	Report func(Event)

	dir         string
	environment *environment
	auto        auto.Stack
}

// Open finds a stack in the backend, and with create makes it there if it has a file. An empty name is the one that is
// selected in the project, or else the only one that has a file.
func Open(ctx context.Context, project Project, name string, create bool) (*Stack, error) {
	cli, err := findCLI()
	if err != nil {
		return nil, err
	}
	s := &Stack{Project: project, Name: name, Report: func(Event) {}, environment: newEnvironment()}
	if s.Name == "" {
		if s.Name, err = project.chosen(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(project.File(s.Name)); create && err != nil {
		return nil, fmt.Errorf("the stack %s has no file %s; write one with `slipway init --stack %[1]s`", s.Name, project.File(s.Name))
	}
	if s.dir, err = project.prepare(s.Name); err != nil {
		return nil, err
	}
	workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(s.dir), auto.Pulumi(command{cli, s.environment}))
	if err != nil {
		return nil, plain(err)
	}
	s.auto, err = selectStack(ctx, s.Name, workspace)
	if missing := auto.IsSelectStack404Error(err); missing && create {
		s.auto, err = auto.NewStack(ctx, s.Name, workspace)
	} else if missing {
		return nil, fmt.Errorf("the backend has no stack %s; check `pulumi whoami -v`, or build it with `slipway up`", s.Name)
	}
	return s, plain(err)
}

func (p Project) chosen(ctx context.Context) (string, error) {
	if p.HasFile {
		// Any failure here is met again, with a name, in what follows.
		if workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(p.Root)); err == nil {
			if selected, err := workspace.Stack(ctx); err == nil && selected != nil {
				return selected.Name, nil
			}
		}
	}
	switch names := p.Stacks(); len(names) {
	case 0:
		return "", errors.New("there is no stack file in " + p.StackDir + "; write one with `slipway init`")
	case 1:
		return names[0], nil
	default:
		return "", errors.New("name one of these with --stack: " + strings.Join(names, ", "))
	}
}

// Config has the secrets too.
func (s *Stack) Config(ctx context.Context) (map[string]string, error) {
	values, err := s.auto.GetAllConfigWithOptions(ctx, &auto.GetAllConfigOptions{ShowSecrets: true})
	config := map[string]string{}
	for key, value := range values {
		config[key] = value.Value
	}
	return config, plain(err)
}

// SetSecret writes one to the stack file.
func (s *Stack) SetSecret(ctx context.Context, key, value string) error {
	// Through standard input, since any user can read a command line.
	_, err := s.run(ctx, strings.NewReader(value), "config", "set", "--secret", key)
	return err
}

// Outputs returns a JSON object, with the secrets.
func (s *Stack) Outputs(ctx context.Context) (json.RawMessage, error) {
	text, err := s.run(ctx, nil, "stack", "output", "--json", "--show-secrets")
	return json.RawMessage(text), err
}

func (s *Stack) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	stdout, _, _, err := s.auto.Workspace().PulumiCommand().Run(ctx, s.dir, stdin, nil, nil, nil, append(args, "--stack", s.Name)...)
	return stdout, plain(err)
}

// Export returns the state with its secrets.
func (s *Stack) Export(ctx context.Context) (json.RawMessage, error) {
	exported, err := s.auto.Export(ctx)
	return exported.Deployment, plain(err)
}
