package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newEtcdCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "etcd",
		Short: "Look after a cluster's etcd",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newDefragCommand())
	return cmd
}

func newDefragCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:   "defrag",
		Short: "Shrink etcd's database member by member, and clear a NOSPACE alarm",
		Long: `Shrink etcd's database member by member, the leader last, and clear a NOSPACE alarm if there is room afterwards.
A member serves nothing while it is rewritten, so with a single control plane the API pauses.`,
		Args: takesNone,
	}
	t.addFlags(cmd)
	cluster := cmd.Flags().String("cluster", "", clusterUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return t.each(cmd, func(stack *operations.Stack, screen *display) error {
			done, err := stack.Defragment(cmd.Context(), *cluster)
			screen.settle()
			if len(done.Members) == 0 {
				return err
			}
			return errors.Join(err, result(cmd, t.asJSON, done, done.Text()))
		})
	}
	return cmd
}
