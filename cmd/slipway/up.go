package main

import (
	"github.com/spf13/cobra"
)

func newUpCommand() *cobra.Command {
	u := newUpdate(&cobra.Command{
		Use:   "up",
		Short: "Build or update clusters, after showing the plan",
		Long: "Build or update clusters, after showing the plan. " +
			"Several stacks go in order, and it stops at the first that is not healthy afterwards.",
		Example: "  slipway up --stack staging --stack prod --yes --max-replacements 8\n  slipway up --pool general --nodes 1",
		Args:    takesNone,
	}, &target{several: true, create: true})
	addReplaceFlag(u.cmd, &u.request)
	addScopeFlags(u.cmd, &u.request)
	return u.cmd
}
