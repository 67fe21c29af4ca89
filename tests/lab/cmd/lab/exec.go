//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/enter"
	"github.com/slipway/slipway/tests/lab/internal/environ"
)

// env looks a command up on the PATH, and in the filesystem, that it will run with.
const env = "/usr/bin/env"

func (l *lab) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec -- COMMAND...",
		Short: "Run a command inside the lab",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			inside, err := environ.Open(cmd.Context(), l.workshop, l.dir)
			if err != nil {
				return err
			}
			// The command may be the very one that repairs the stack.
			if err := inside.SyncStack(cmd.Context()); err != nil {
				fmt.Fprintln(os.Stderr, "lab: warning:", err)
			}
			if len(inside.Target.Namespaces) == 0 {
				// Already inside. Becoming the command lets a test kill it by this process's ID.
				return syscall.Exec(env, append([]string{env}, args...), inside.Variables)
			}
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			return foreground(inside.Target, dir, inside.Variables, args)
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func foreground(target enter.Target, dir string, variables, args []string) error {
	cmd := exec.Command(env, args...)
	cmd.Dir, cmd.Env = dir, variables
	code, err := target.Foreground(cmd)
	if code != 0 {
		return exitCode(code)
	}
	return err
}
