package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/cli/doctor"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/policy"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a stack file from what vSphere holds",
		Long: `Write a stack file from what vSphere holds. On a terminal it asks for whatever no flag gives. The file is written
only if it passes the preflight. The password comes from VSPHERE_PASSWORD, or is asked for and stored as a secret.`,
		Args: takesNone,
	}
	addQuestionFlags(cmd)
	dir := cmd.Flags().String("stack-dir", "", "the directory of the stack files")
	cmd.Flags().String("thumbprint", "", "that of vCenter's certificate, if this machine does not trust it")
	cmd.Flags().String("ca", "", "a PEM file with vCenter's certificate authority, if this machine does not trust it")
	cmd.Flags().String("secrets-provider", "default",
		"what encrypts the stack's secrets: default, passphrase, or a key's URL, such as awskms://alias/NAME")
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("template", "ova")
	cmd.MarkFlagsMutuallyExclusive("thumbprint", "ca")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := automation.FindProject(*dir)
		if err != nil {
			return err
		}
		i := &interview{prompt: &prompt{cmd: cmd}}
		path, err := i.initialise(cmd.Context(), project)
		if err != nil && i.hasAnswers {
			return fmt.Errorf("%w\n\nNothing was written. This command has your answers, to correct and run again:\n  %s", err, i.commandLine())
		} else if err != nil {
			return err
		}
		return result(cmd, *asJSON, written{File: path}, "")
	}
	return cmd
}

func (i *interview) initialise(ctx context.Context, project automation.Project) (path string, err error) {
	name := i.answer("stack", "")
	path = project.File(name)
	if _, err := os.Stat(path); err == nil {
		return "", fmt.Errorf("%s exists; edit it, or choose another name", path)
	}
	var file draftFile
	if provider := i.given("secrets-provider"); provider != "default" {
		if err := automation.CheckSecretsProvider(provider); err != nil {
			return "", fmt.Errorf("--secrets-provider: %w", err)
		}
		file.SecretsProvider = provider
	}

	config, err := i.askAccount()
	if err != nil {
		return "", err
	}
	file.Config.Server, file.Config.User = config[spec.ServerField], config[spec.UserField]
	cluster := &file.Config.Cluster
	cluster.Name, cluster.Protected = name, policy.IsProductionName(name)
	if err := i.askSite(ctx, config, cluster); err != nil {
		return "", err
	}
	if err := i.askCluster(cluster); err != nil {
		return "", err
	}

	settings, err := toJSON(cluster)
	if err != nil {
		return "", err
	}
	config[stackfile.ClusterKey] = string(settings)
	report, err := doctor.Examine(ctx, config)
	if err := errors.Join(err, report.Problems.Err()); err != nil {
		return "", err
	}
	if err := file.write(path); err != nil {
		return "", err
	}
	for _, warning := range append(report.Warnings, makeStack(ctx, project, name, config[spec.PasswordField])...) {
		i.cmd.PrintErrln("warning:", warning)
	}
	i.cmd.PrintErrf("Wrote %s. Next: %s\n", path, commandLine([]string{"slipway", "up", "--stack", name}))
	return path, nil
}

// makeStack gives `pulumi config` what it needs: a project, and the stack in the backend. The stack file is of use without
// either, so it only warns.
func makeStack(ctx context.Context, project automation.Project, name, password string) (warnings []string) {
	if err := project.Write(); err != nil {
		warnings = append(warnings, fmt.Sprintf("Pulumi.yaml is not written, which only `pulumi` needs: %v", err))
	}
	stack, err := automation.Open(ctx, project, name, true)
	if err == nil && password != "" {
		err = stack.SetSecret(ctx, spec.PasswordField, password)
	}
	switch {
	case err == nil:
		return warnings
	case password != "":
		return append(warnings, fmt.Sprintf("the password is not stored, so set %s: %v", spec.PasswordVariable, err))
	}
	return append(warnings, fmt.Sprintf("the stack is not in a backend yet, and `slipway up` will make it: %v", err))
}
