// Package escenv opens the Pulumi ESC environments that a stack file names.
package escenv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"
	"github.com/pulumi/pulumi/sdk/v3/go/common/esc/eval"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// Open evaluates a stack file's environment. Pulumi has no command for that. It can open each import, and its
// own evaluator merges those with what the file adds.
func Open(ctx context.Context, stated *workspace.Environment, open func(name string) (string, error)) (*esc.Environment, error) {
	definition, problems, err := eval.LoadYAMLBytes("environment", stated.Definition())
	if err != nil || problems.HasErrors() {
		return nil, errors.New("the stack file's environment is neither a list of names nor a definition; `pulumi config` says more")
	}
	variables, err := esc.NewExecContext(map[string]esc.Value{})
	if err != nil {
		return nil, err
	}
	imports := &imports{open: open}
	// What only Pulumi Cloud can evaluate stays unknown, and so unset. Pulumi reports real mistakes itself.
	opened, _ := eval.EvalEnvironment(ctx, "stack", definition, nil, imports, imports, variables, eval.EvalOptions{})
	if opened == nil {
		opened = &esc.Environment{}
	}
	return opened, imports.err
}

// imports is the evaluator's way out. It keeps the first error.
type imports struct {
	open func(name string) (string, error)
	err  error
}

func (i *imports) LoadEnvironment(_ context.Context, name string) (definition []byte, _ string, _ eval.Decrypter, err error) {
	var opened esc.Value
	text, err := i.open(name)
	if err == nil && json.Unmarshal([]byte(text), &opened) != nil {
		err = errors.New("`pulumi env open` has printed no JSON")
	}
	if err == nil {
		definition, err = json.Marshal(map[string]any{"values": literal(opened, false)})
	}
	if err != nil && i.err == nil {
		i.err = fmt.Errorf("opening the ESC environment %s: %w", name, err)
	}
	return definition, name, nil, err
}

func (*imports) AuthorizeImport(context.Context, string, string, bool) error { return nil }

func (*imports) LoadProvider(context.Context, string) (esc.Provider, error) {
	return nil, errors.ErrUnsupported
}

func (*imports) LoadRotator(context.Context, string) (esc.Rotator, error) {
	return nil, errors.ErrUnsupported
}

// literal is the expression that evaluates to a value.
func literal(value esc.Value, secret bool) any {
	secret = secret || value.Secret
	switch plain := value.Value.(type) {
	case string:
		escaped := strings.ReplaceAll(plain, "$", "$$")
		if secret {
			return map[string]string{"fn::secret": escaped}
		}
		return escaped
	case []esc.Value:
		list := make([]any, len(plain))
		for i, element := range plain {
			list[i] = literal(element, secret)
		}
		return list
	case map[string]esc.Value:
		fields := make(map[string]any, len(plain))
		for key, field := range plain {
			fields[key] = literal(field, secret)
		}
		return fields
	}
	return value.Value
}

// Arguments are those with which the CLI prints an environment, with each value's secrecy. Without an organization, it
// takes the login's default.
func Arguments(organization, name string) []string {
	if organization != "" {
		if !strings.Contains(name, "/") {
			name = "default/" + name
		}
		name = organization + "/" + name
	}
	return []string{"env", "open", "--format", "detailed", "--", name}
}

const openTimeout = 2 * time.Minute

// OpenInProgram is Open for a program that Pulumi has started in the project at dir. It uses the CLI on PATH.
func OpenInProgram(ctx context.Context, stated *workspace.Environment, dir, organization string) (*esc.Environment, error) {
	return Open(ctx, stated, func(name string) (string, error) { return runCLI(ctx, dir, Arguments(organization, name)...) })
}

// OfStack asks Pulumi for a stack's environments, which no file names if Pulumi Cloud keeps the stack's configuration.
// It returns nil if there are none.
func OfStack(ctx context.Context, dir, stack string) (*workspace.Environment, error) {
	text, err := runCLI(ctx, dir, "config", "env", "ls", "--json", "--stack", stack)
	if err != nil {
		return nil, fmt.Errorf("listing the stack's ESC environments: %w", err)
	}
	var names []string
	if json.Unmarshal([]byte(text), &names) != nil {
		return nil, errors.New("`pulumi config env ls` has printed no JSON")
	}
	if len(names) == 0 {
		return nil, nil
	}
	return workspace.NewEnvironment(names), nil
}

func runCLI(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "pulumi", append([]string{"--non-interactive"}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	text, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", cmp.Or(ctx.Err(), err), strings.TrimSpace(string(exit.Stderr)))
	}
	return string(text), err
}
