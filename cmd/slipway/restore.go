package main

import (
	"github.com/spf13/cobra"
)

func newRestoreCommand() *cobra.Command {
	u := newUpdate(&cobra.Command{
		Use:     "restore FILE",
		Short:   "Rebuild a control plane from a backup",
		Example: "  slipway restore prod.db --set-aside prod-cp-0-g1",
		Args:    takes(1, "name the file that `slipway backup` wrote"),
	}, &target{})
	u.cmd.Flags().StringSliceVar(&u.request.SetAside, "set-aside", nil,
		"the control plane VMs that are left, powered off; each is kept, with no network adapter")
	u.cmd.PreRun = func(_ *cobra.Command, args []string) { u.request.Restore = args[0] }
	return u.cmd
}
