package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/doctor"
	"github.com/slipway/slipway/internal/state"
	"github.com/slipway/slipway/internal/vcenter"
)

func newDoctorCommand() *cobra.Command {
	var dir, stack, file string
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check a stack against vSphere, and print the least role that it needs",
		Long: `Run the preflight of a preview alone: names, images, room, licence and privileges. It changes nothing.

The role goes to standard output, and problems and warnings to standard error. The exit code is 1 if there is a problem.`,
		Example: "  slipway doctor --stack prod",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("doctor takes no argument; name the stack with --stack")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Paths in a stack file start at the project.
			if err := os.Chdir(dir); err != nil {
				return err
			}
			config, err := state.Config(cmd.Context(), ".", stack, file)
			if err != nil {
				return err
			}
			report, err := doctor.Examine(cmd.Context(), config)
			if err != nil {
				return err
			}
			for _, warning := range report.Warnings {
				cmd.PrintErrln("warning:", warning)
			}
			if err := errors.Join(printRole(cmd.OutOrStdout(), report.Role, asJSON), report.Problems.Err()); err != nil {
				return err
			}
			cmd.PrintErrln("vSphere is ready for this stack.")
			return nil
		},
	}
	command.Flags().StringVarP(&dir, "cwd", "C", ".", "the Pulumi project's directory")
	command.Flags().StringVarP(&stack, "stack", "s", "", "the stack (default: the selected one)")
	command.Flags().StringVar(&file, "config-file", "", "a stack file to use in place of the stack's own")
	command.Flags().BoolVar(&asJSON, "json", false, "print the role as JSON")
	return command
}

func printRole(w io.Writer, role []vcenter.Grant, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(struct {
			Role []vcenter.Grant `json:"role"`
		}{role})
	}
	var text strings.Builder
	text.WriteString("The least role, beside Read-only on these objects, on the hosts, and on all above them:\n")
	for _, grant := range role {
		optional := ""
		if grant.Optional {
			optional = " (optional)"
		}
		fmt.Fprintf(&text, "\n%s %s%s\n  %s\n", grant.Kind, grant.Path, optional, strings.Join(grant.Privileges, "\n  "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
