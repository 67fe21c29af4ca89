package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/slipway/slipway/internal/config/cmdline"
)

// Stack is one of a project's. It runs one operation at a time.
type Stack struct {
	Project Project
	Name    string
	// Report gets each event. Its calls do not overlap.
	Report func(Event)

	dir     string
	command *command
	auto    auto.Stack
	// onRecord is set for a stack from WithRecord.
	onRecord bool
}

// Open finds a stack in the backend, and with create makes it there if it has a file. An empty name is the one that is
// selected in the project, or else the only one that has a file.
func Open(ctx context.Context, project Project, name string, create bool) (*Stack, error) {
	// Without a checkout, a name such as acme/platform/prod says which project is meant.
	if parts := strings.Split(name, "/"); len(parts) == 3 && project.home == "" && !create {
		project.Name, project.own.Name = parts[1], tokens.PackageName(parts[1])
	}
	s, err := newStack(ctx, project, name)
	if err != nil {
		return nil, err
	}
	// A program of one's own may need no settings. Without a file its stack is not made, since the name may be mistyped.
	_, noFile := os.Stat(project.File(s.Name))
	if create && noFile != nil && !project.HasOwnProgram() {
		return nil, fmt.Errorf("the stack %s has no file %s; write one with `slipway init --stack %[1]s`", s.Name, project.File(s.Name))
	}
	workspace, err := s.workspace(ctx)
	if err != nil {
		return nil, err
	}
	s.auto, err = selectStack(ctx, s.Name, workspace)
	switch {
	case !auto.IsSelectStack404Error(err):
	case create && noFile == nil:
		err = s.create(ctx, workspace)
	case create:
		return nil, fmt.Errorf("the stack %s has no file, and the backend does not have it; make it with `pulumi stack init %[1]s`", s.Name)
	default:
		return nil, fmt.Errorf("the backend has no stack %s; check `pulumi whoami -v`. "+
			"If its state was lost, `slipway recover` makes it again; `slipway up` builds a new cluster", s.Name)
	}
	return s, plain(err)
}

func newStack(ctx context.Context, project Project, name string) (*Stack, error) {
	cli, err := findCLI()
	if err != nil {
		return nil, err
	}
	s := &Stack{Project: project, Name: name, Report: func(Event) {}, command: &command{PulumiCommand: cli, environment: newEnvironment()}}
	if s.Name == "" {
		s.Name, err = project.ChosenStack(ctx)
		if err != nil {
			return nil, err
		}
	}
	// Pulumi would read that file, while the command looks for its mistakes and its base files beside the usual one.
	if named := os.Getenv(cmdline.ConfigFileVariable); named != "" && named != project.File(s.Name) {
		return nil, fmt.Errorf("%s names another file than %s; unset it, and use --stack-dir", cmdline.ConfigFileVariable, project.File(s.Name))
	}
	return s, nil
}

func (s *Stack) workspace(ctx context.Context) (_ auto.Workspace, err error) {
	s.dir, err = s.Project.prepare(s.Name)
	if err != nil {
		return nil, err
	}
	s.command.own = s.Project.ownProgram(s.Name, s.dir)
	workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(s.dir), auto.Pulumi(s.command))
	return workspace, plain(err)
}

// create keeps the secrets provider that the stack's file states.
func (s *Stack) create(ctx context.Context, workspace auto.Workspace) error {
	file, err := s.file()
	if err != nil {
		return err
	}
	if _, err := s.run(ctx, nil, "stack", "init", "--secrets-provider", cmp.Or(secretsProviderOf(file), "default")); err != nil {
		return err
	}
	s.auto, err = auto.SelectStack(ctx, s.Name, workspace)
	return err
}

// ChosenStack names the stack that is selected in the project, or else the only one that has a file.
func (p Project) ChosenStack(ctx context.Context) (string, error) {
	if p.home != "" {
		// Any failure here is met again, with a name, in what follows.
		if workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(p.home)); err == nil {
			if selected, err := workspace.Stack(ctx); err == nil && selected != nil {
				return selected.Name, nil
			}
		}
	}
	switch names := p.Stacks(); len(names) {
	case 0:
		if p.HasOwnProgram() {
			return "", errors.New("no stack is selected; name one with --stack, or make one with `pulumi stack init`")
		}
		return "", errors.New("there is no stack file in " + p.StackDir + "; write one with `slipway init`")
	case 1:
		return names[0], nil
	default:
		return "", errors.New("name one of these with --stack: " + strings.Join(names, ", "))
	}
}

// SetSecret writes one to the stack file.
func (s *Stack) SetSecret(ctx context.Context, key, value string) error {
	// Through standard input, since any user can read a command line.
	_, err := s.run(ctx, strings.NewReader(value), "config", "set", "--secret", key)
	return s.configError(err)
}

func (s *Stack) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	stdout, _, _, err := s.command.Run(ctx, s.dir, stdin, nil, nil, nil, append(args, "--stack", s.Name)...)
	return stdout, plain(err)
}

// Export returns the state with its secrets.
func (s *Stack) Export(ctx context.Context) (json.RawMessage, error) {
	exported, err := s.auto.Export(ctx)
	return exported.Deployment, plain(err)
}
