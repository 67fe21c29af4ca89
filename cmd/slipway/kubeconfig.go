package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newKubeconfigCommand() *cobra.Command {
	t, access := &target{}, operations.Access{}
	cmd := &cobra.Command{
		Use:     "kubeconfig FILE",
		Short:   "Write a short-lived kubeconfig for a person, which can be revoked",
		Example: "  slipway kubeconfig prod.kubeconfig --user on-call --role cluster-admin --life 1h",
		Args:    takes(1, "name the file to write, as in `slipway kubeconfig prod.kubeconfig --user NAME --role view`"),
		PreRunE: func(*cobra.Command, []string) error { return access.Check() },
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.each(cmd, func(stack *operations.Stack, _ *display) error {
				// The file comes first, so that no rights are given that nobody holds.
				file := args[0]
				if err := writeNew(file, nil); err != nil {
					return err
				}
				kubeconfig, grant, err := stack.Issue(cmd.Context(), access)
				if err == nil {
					err = os.WriteFile(file, kubeconfig, 0o600)
				}
				if err != nil {
					return errors.Join(err, os.Remove(file))
				}
				done := struct {
					written
					ID string `json:"id"`
				}{written{File: file, Expires: grant.Expires}, grant.ID}
				return result(cmd, t.asJSON, done,
					fmt.Sprintf("Wrote %s, valid until %s. `slipway access --revoke %s` ends it sooner.\n", file, grant.Expires.Format(time.RFC3339), grant.ID))
			})
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringVar(&access.User, "user", "", "the user's name")
	cmd.Flags().StringVar(&access.Role, "role", "", "the ClusterRole whose rights it has, such as view or cluster-admin")
	cmd.Flags().StringVar(&access.Group, "group", "", "instead of a role, a group that your own bindings give rights")
	cmd.Flags().DurationVar(&access.Life, "life", 8*time.Hour, "how long it is valid")
	cmd.Flags().StringVar(&access.Server, "server", "", "a URL with one of endpoint.extraNames (default: the endpoint)")
	cmd.Flags().StringVar(&access.Cluster, "cluster", "", clusterUsage)
	return cmd
}
