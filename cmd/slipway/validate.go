package main

import (
	"context"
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
	t := &target{}
	cmd := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check a stack's file offline",
		Long: `Check a stack's file with the code that the program uses, without vCenter or a passphrase. It adds the
settings of Pulumi.yaml, and those of the file's ESC environments if Pulumi can open them.

Problems and warnings go to standard error. The exit code is 1 if there is a problem, and otherwise 0.`,
		Example: "  slipway validate --stack prod\n  slipway validate stacks/Pulumi.prod.yaml --print",
	}
	t.addFlags(cmd)
	printSpec := cmd.Flags().Bool("print", false, "write the cluster, with its defaults, to standard output as JSON")
	cmd.MarkFlagsMutuallyExclusive("print", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project, path, err := fileToValidate(cmd.Context(), t, args)
		if err != nil {
			return err
		}
		report, err := checkFile(cmd, project, path)
		if err != nil {
			return err
		}
		for _, warning := range report.Warnings {
			cmd.PrintErrln("warning:", warning)
		}
		found := verdict{path, append(spec.Problems{}, report.Problems...), append([]string{}, report.Warnings...)}
		if err := errors.Join(result(cmd, t.asJSON, found, ""), report.Problems.Err()); err != nil {
			if project.HasOwnProgram() {
				return fmt.Errorf("%s: %w\nThe program may add to these settings; `slipway plan` checks them together", path, err)
			}
			return fmt.Errorf("%s: %w", path, err)
		}
		if !*printSpec {
			cmd.PrintErrln(path, "is valid")
			return nil
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report.Cluster)
	}
	return cmd
}

type verdict struct {
	File     string        `json:"file"`
	Problems spec.Problems `json:"problems"`
	Warnings []string      `json:"warnings"`
}

func fileToValidate(ctx context.Context, t *target, args []string) (project automation.Project, path string, err error) {
	if len(args)+len(t.names) > 1 {
		return project, "", errors.New("validate takes one stack file, or one --stack")
	}
	if len(args) == 1 {
		project, err = automation.FindProject(filepath.Dir(args[0]))
		return project, args[0], err
	}
	project, err = automation.FindProject(t.dir)
	if err != nil {
		return project, "", err
	}
	if len(t.names) == 1 {
		return project, project.File(t.names[0]), nil
	}
	name, err := project.ChosenStack(ctx)
	return project, project.File(name), err
}

var errSettingsInCode = errors.New("the stack has no " + stackfile.ClusterKey + ", so the cluster's settings are in the program; " +
	"`slipway plan` runs that, and checks them")

func checkFile(cmd *cobra.Command, project automation.Project, path string) (stackfile.Report, error) {
	lacksCluster := false
	report, err := stackfile.CheckFileWith(path, func(file *workspace.ProjectStack) error {
		err := project.Inherit(cmd.Context(), file, func(err error) { cmd.PrintErrln("warning:", err) })
		lacksCluster = true
		for key := range file.Config {
			lacksCluster = lacksCluster && key.String() != stackfile.ClusterKey
		}
		return err
	})
	if lacksCluster && project.HasOwnProgram() {
		return report, errSettingsInCode
	}
	return report, err
}
