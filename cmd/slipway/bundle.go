package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newBundleCommand() *cobra.Command {
	t := &target{}
	var nodes []string
	cmd := &cobra.Command{
		Use:   "bundle FILE",
		Short: "Write an archive of settings, status, events and logs for whoever helps you, with secrets removed",
		Args:  takes(1, "name the file to write, as in `slipway bundle prod.tar.gz`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.each(cmd, func(stack *operations.Stack, _ *display) error {
				var archive bytes.Buffer
				err := stack.Bundle(cmd.Context(), &archive, nodes...)
				if err == nil {
					err = writeNew(args[0], archive.Bytes())
				}
				if err != nil {
					return err
				}
				return result(cmd, t.asJSON, written{File: args[0]},
					"Wrote "+args[0]+". It has names, addresses and logs, so read it before you share it.\n")
			})
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringArrayVar(&nodes, "node", nil, "add the logs of this node, beside those of control planes and unhealthy nodes; may be repeated")
	return cmd
}
