package main

import (
	"github.com/spf13/cobra"
)

func newRestoreCommand() *cobra.Command {
	u := newUpdate(&cobra.Command{
		Use:     "restore FILE|URL",
		Short:   "Rebuild a control plane from a backup",
		Example: "  slipway restore prod.db --set-aside prod-cp-0-g1\n  slipway restore s3://backups/prod/NAME --identity backup.key",
		Args:    takes(1, "name the file that `slipway backup` wrote, or its URL"),
	}, &target{})
	u.cmd.Flags().StringSliceVar(&u.request.SetAside, "set-aside", nil,
		"the control plane VMs that are left, powered off; each is kept, with no network adapter")
	u.cmd.Flags().StringVar(&u.request.IdentityFile, "identity", "", "the file with the private key that opens an encrypted backup")
	u.cmd.PreRun = func(_ *cobra.Command, args []string) { u.request.Restore = args[0] }
	return u.cmd
}
