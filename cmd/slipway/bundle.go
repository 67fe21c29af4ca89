package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newBundleCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:   "bundle FILE",
		Short: "Write an archive for whoever helps you, with no secret in it",
		Args:  takes(1, "name the file to write, as in `slipway bundle prod.tar.gz`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.each(cmd, func(stack *operations.Stack, _ *display) error {
				var archive bytes.Buffer
				err := stack.Bundle(cmd.Context(), &archive)
				if err == nil {
					err = writeNew(args[0], archive.Bytes())
				}
				if err != nil {
					return err
				}
				return result(cmd, t.asJSON, written{File: args[0]}, "Wrote "+args[0]+". It has names and addresses, so read it before you share it.\n")
			})
		},
	}
	t.addFlags(cmd)
	return cmd
}
