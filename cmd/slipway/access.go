package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/cli/operations"
)

func newAccessCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:     "access",
		Short:   "List the kubeconfigs that have rights, or revoke some",
		Example: "  slipway access\n  slipway access --revoke on-call\n  slipway access --revoke stack && slipway up",
		Args:    takes(0, "this command takes no argument; name what to revoke with --revoke"),
	}
	t.addFlags(cmd)
	cluster := cmd.Flags().String("cluster", "", clusterUsage)
	revoke := cmd.Flags().String("revoke", "", "a kubeconfig's ID, or a user for all of theirs; the user stack holds the stack's own")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return t.each(cmd, func(stack *operations.Stack, _ *display) error {
			if !cmd.Flags().Changed("revoke") {
				grants, err := stack.Credentials(cmd.Context(), *cluster)
				if err != nil {
					return err
				}
				return result(cmd, t.asJSON, append([]operations.Credential{}, grants...), grantTable(grants, time.Now()))
			}
			revoked, err := stack.Revoke(cmd.Context(), *cluster, *revoke)
			if err != nil {
				return err
			}
			text := "Revoked:\n" + grantTable(revoked, time.Now())
			if slices.ContainsFunc(revoked, func(grant operations.Credential) bool { return grant.User == pki.StackUser }) {
				text += "If the stack's output kubeconfig is among them, the next update issues another.\n"
			}
			return result(cmd, t.asJSON, revoked, text)
		})
	}
	return cmd
}

func grantTable(grants []operations.Credential, now time.Time) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "ID\tUser\tRights\tExpires") // A Builder takes everything.
	for _, grant := range grants {
		rights, expires := "role "+grant.Role, grant.Expires.Format(time.RFC3339)
		if grant.Group != "" {
			rights = "group " + grant.Group
		}
		if grant.Expires.IsZero() {
			expires = "not known"
		} else if grant.Expires.Before(now) {
			expires += " (expired)"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", grant.ID, grant.User, rights, expires)
	}
	_ = table.Flush()
	return text.String()
}
