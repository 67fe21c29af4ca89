package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/cli/operations"
)

const clusterUsage = "the cluster's name, if the stack holds several"

// target is the flags that choose stacks and the form of a result.
type target struct {
	names  []string
	dir    string
	asJSON bool
	// several allows more than one stack, and create makes one that the backend lacks.
	several, create bool
}

func (t *target) addFlags(cmd *cobra.Command) {
	usage := "the stack (default: the selected one, or the only one that has a file)"
	if t.several {
		usage += "; repeat it for several, which go in order"
	}
	cmd.Flags().StringArrayVarP(&t.names, "stack", "s", nil, usage)
	cmd.Flags().StringVar(&t.dir, "stack-dir", "",
		"the directory of the stack files (default: as Pulumi.yaml says, or stacks, or the working directory)")
	cmd.Flags().BoolVar(&t.asJSON, "json", false, "print the result as JSON")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("stack", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		project, _ := automation.FindProject(t.dir)
		return project.Stacks(), cobra.ShellCompDirectiveNoFileComp
	})
}

// each opens all stacks before it works on any, so that a mistyped name is found first. It stops at the first error.
func (t *target) each(cmd *cobra.Command, work func(*operations.Stack, *display) error) error {
	names := t.names
	if len(names) == 0 {
		names = []string{""}
	} else if len(names) > 1 && !t.several {
		return errors.New("this command takes one --stack")
	}
	screen := newDisplay(cmd.ErrOrStderr())
	var stacks []*operations.Stack
	for _, name := range names {
		stack, err := operations.Open(cmd.Context(), name, operations.Options{StackDir: t.dir, Create: t.create, Progress: screen.show})
		if err != nil {
			return err
		}
		stacks = append(stacks, stack)
	}
	for i, stack := range stacks {
		err := work(stack, screen)
		screen.settle()
		if err != nil && i+1 < len(stacks) {
			return fmt.Errorf("%w\nStopped at %s, before %s", err, stack.Name(), stacks[i+1].Name())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// result prints one: as a line of JSON, or as the text.
func result[T any](cmd *cobra.Command, asJSON bool, value T, text string) error {
	if asJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}
