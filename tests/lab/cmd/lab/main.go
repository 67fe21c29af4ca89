//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/guest"
	"github.com/slipway/slipway/tests/lab/internal/holder"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

// lab is the checkout's lab, running or not.
type lab struct {
	workshop tools.Workshop
	dir      rundir.Dir
}

// exitCode ends the program quietly with a command's own code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	l := new(lab)
	root := &cobra.Command{
		Use:               "lab",
		Short:             "A simulated vCenter whose VMs are real Kubernetes nodes",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Hidden || cmd.Name() == "help" {
				return nil
			}
			return l.locate()
		},
	}
	root.AddCommand(l.upCommand(), l.prepareCommand(), l.downCommand(), l.execCommand(), l.vmCommand(), l.vcenterCommand(), l.awsCommand(), l.extensionCommand())
	root.AddCommand(l.dnsCommand(), l.chartsCommand())
	root.AddCommand(l.listCommands()...)
	root.AddCommand(
		internalCommand(holder.HoldCommand, 1, func(args []string) error { return holder.Hold(rundir.Dir(args[0])) }),
		internalCommand(holder.ServeCommand, 1, func(args []string) error { return holder.Serve(rundir.Dir(args[0])) }),
		internalCommand(guest.BootCommand, 0, func([]string) error { return guest.Boot() }),
	)
	var code exitCode
	if err := root.Execute(); errors.As(err, &code) {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

// command returns a command that takes exactly n arguments.
func command(use, short string, n int, run func(args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(n),
		RunE: func(_ *cobra.Command, args []string) error { return run(args) },
	}
}

// group returns a command that only has subcommands, and fails on a misspelt one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// internalCommand is one that the lab runs itself, in new namespaces.
func internalCommand(name string, n int, run func(args []string) error) *cobra.Command {
	cmd := command(name, "", n, run)
	cmd.Hidden = true
	return cmd
}

func (l *lab) locate() (err error) {
	if syscall.Geteuid() != 0 {
		return errors.New(`the lab needs root to create namespaces; "go test -short ./..." runs without it`)
	}
	l.workshop.Checkout, err = findCheckout()
	if err != nil {
		return err
	}
	l.workshop.Cache, err = cache.Default()
	if err != nil {
		return err
	}
	l.dir, err = rundir.For(l.workshop.Checkout)
	return err
}

// findCheckout looks above this program, then above the working directory.
func findCheckout() (string, error) {
	for _, start := range []func() (string, error){os.Executable, os.Getwd} {
		dir, err := start()
		if err != nil {
			return "", err
		}
		for ; dir != "/"; dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, "tests", "lab", "go.mod")); err == nil {
				return filepath.EvalSymlinks(dir)
			}
		}
	}
	return "", errors.New("run this in a checkout of Slipway")
}
