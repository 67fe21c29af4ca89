package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	var dir string
	root := &cobra.Command{
		Use:           "slipway",
		Short:         "Kubernetes clusters on vSphere, with Pulumi",
		SilenceErrors: true,
		SilenceUsage:  true,
		// Paths in a stack file start at the project's root.
		PersistentPreRunE: func(*cobra.Command, []string) error { return os.Chdir(dir) },
	}
	root.PersistentFlags().StringVarP(&dir, "cwd", "C", ".", "run in this directory, which is the project's root")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newInitCommand(), newValidateCommand(), newDoctorCommand(), newPlanCommand(), newUpCommand(), newReplaceCommand(),
		newRepairCommand(), newRestoreCommand(),
		newRemoveCommand(), newStopCommand(), newStartCommand(), newWatchCommand(), newWatchActionCommand(),
		newDestroyCommand(), newUnlockCommand(), newStatusCommand(), newDriftCommand(), newKubeconfigCommand(), newAccessCommand(),
		newBackupCommand(), newRecoverCommand(), newEtcdCommand(), newLogsCommand(), newBundleCommand(), newVersionCommand())
	return root
}

// run returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case errors.Is(err, errChanges):
		return 2
	case err != nil:
		root.PrintErrln("error:", err)
		return 1
	}
	return 0
}

// takes wants so many arguments, and says how otherwise.
func takes(n int, how string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return errors.New(how)
		}
		return nil
	}
}

var takesNone = takes(0, "this command takes no argument; name a stack with --stack")
