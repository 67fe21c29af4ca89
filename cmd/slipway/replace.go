package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newReplaceCommand() *cobra.Command {
	u := newUpdate(&cobra.Command{
		Use:   "replace NODE...",
		Short: "Update a cluster, and give some of its nodes new machines",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the nodes to replace; `slipway status` lists them")
			}
			return nil
		},
	}, &target{})
	u.cmd.PreRun = func(_ *cobra.Command, nodes []string) { u.request.Replace = nodes }
	return u.cmd
}
