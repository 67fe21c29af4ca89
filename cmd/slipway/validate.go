package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
)

func newValidateCommand() *cobra.Command {
	var printSpec, asJSON bool
	cmd := &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a stack file offline",
		Long: `Check a stack file with the code that the program uses, without vCenter or a passphrase. It adds the
settings of Pulumi.yaml, and those of the file's ESC environments if Pulumi can open them.

Problems and warnings go to standard error. The exit code is 1 if there is a problem, and otherwise 0.`,
		Example: "  slipway validate stacks/Pulumi.prod.yaml --print",
		Args:    takes(1, "validate takes one stack file, such as stacks/Pulumi.dev.yaml"),
		RunE:    func(cmd *cobra.Command, args []string) error { return validate(cmd, args[0], printSpec, asJSON) },
	}
	cmd.Flags().BoolVar(&printSpec, "print", false, "write the cluster, with its defaults, to standard output as JSON")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the problems and warnings as JSON")
	cmd.MarkFlagsMutuallyExclusive("print", "json")
	return cmd
}

type verdict struct {
	File     string        `json:"file"`
	Problems spec.Problems `json:"problems"`
	Warnings []string      `json:"warnings"`
}

func validate(cmd *cobra.Command, path string, printSpec, asJSON bool) error {
	project, err := automation.FindProject(filepath.Dir(path))
	if err != nil {
		return err
	}
	report, err := stackfile.CheckFileWith(path, func(file *workspace.ProjectStack) error {
		return project.Inherit(cmd.Context(), file, func(err error) { cmd.PrintErrln("warning:", err) })
	})
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	found := verdict{path, append(spec.Problems{}, report.Problems...), append([]string{}, report.Warnings...)}
	if err := errors.Join(result(cmd, asJSON, found, ""), report.Problems.Err()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !printSpec {
		cmd.PrintErrln(path, "is valid")
		return nil
	}
	enc := json.NewEncoder(cmd.OutOrStdout())
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(report.Cluster)
}
