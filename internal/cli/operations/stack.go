// Package operations has what the slipway command does to a stack. Package pipeline offers a part of it to other programs.
package operations

import (
	"context"

	"github.com/slipway/slipway/internal/cli/automation"
)

// Event is news of an operation.
type Event = automation.Event

// Options say where a stack is, and who hears of it.
type Options struct {
	// StackDir holds the stack files. It defaults to what Pulumi.yaml says, then to stacks, then to the working directory.
	StackDir string
	// Create makes the stack in the backend if it is not there. It must have a file.
	Create bool
	// Progress gets each event, one at a time.
	Progress func(Event)
}

// Stack is one environment. It runs one operation at a time. An operation whose context ends stops cleanly.
type Stack struct{ engine *automation.Stack }

// Open finds a stack. An empty name is the selected one, or else the only one that has a file.
func Open(ctx context.Context, name string, options Options) (*Stack, error) {
	project, err := automation.FindProject(options.StackDir)
	if err != nil {
		return nil, err
	}
	opened, err := automation.Open(ctx, project, name, options.Create)
	if err != nil {
		return nil, err
	}
	if options.Progress != nil {
		opened.Report = options.Progress
	}
	return &Stack{opened}, nil
}

// Name is the name that Open was given, or has chosen.
func (s *Stack) Name() string { return s.engine.Name }

// Unlock releases the stack's lock, whoever holds it. Two updates at once can lose state, so be sure that its run has ended.
func (s *Stack) Unlock(ctx context.Context) error { return s.engine.Unlock(ctx) }
