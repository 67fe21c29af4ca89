package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newStatusCommand() *cobra.Command {
	t := &target{several: true}
	cmd := &cobra.Command{Use: "status", Short: "Show nodes, versions, etcd and certificates; fail if a cluster is not healthy", Args: takesNone}
	t.addFlags(cmd)
	cluster := cmd.Flags().String("cluster", "", "show only this cluster or added pool")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var unhealthy []error
		separator := ""
		err := t.each(cmd, func(stack *operations.Stack, _ *display) error {
			all, err := stack.Statuses(cmd.Context(), *cluster)
			for _, status := range all {
				unhealthy = append(unhealthy, status.Err())
				err = errors.Join(err, result(cmd, t.asJSON, status, separator+status.Text()))
				separator = "\n"
			}
			return err
		})
		return errors.Join(append(unhealthy, err)...)
	}
	return cmd
}
