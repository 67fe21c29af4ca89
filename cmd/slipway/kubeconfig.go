package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/pipeline"
)

func newKubeconfigCommand() *cobra.Command {
	t, access := &target{}, pipeline.Access{}
	cmd := &cobra.Command{
		Use:     "kubeconfig FILE",
		Short:   "Write a short-lived kubeconfig for a user and a group",
		Example: "  slipway kubeconfig prod.kubeconfig --user on-call --group kubeadm:cluster-admins --life 1h",
		Args:    takes(1, "name the file to write, as in `slipway kubeconfig prod.kubeconfig --user NAME --group GROUP`"),
		PreRunE: func(*cobra.Command, []string) error { return access.Check() },
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.each(cmd, func(stack *pipeline.Stack, _ *display) error {
				done := written{args[0], time.Now().Add(access.Life).Truncate(time.Second)}
				kubeconfig, err := stack.Kubeconfig(cmd.Context(), access)
				if err == nil {
					err = writeNew(done.File, kubeconfig)
				}
				if err != nil {
					return err
				}
				return result(cmd, t.asJSON, done, fmt.Sprintf("Wrote %s, valid until %s.\n", done.File, done.Expires.Format(time.RFC3339)))
			})
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringVar(&access.User, "user", "", "the user's name")
	cmd.Flags().StringVar(&access.Group, "group", "", "the user's group, from which role bindings give rights")
	cmd.Flags().DurationVar(&access.Life, "life", 8*time.Hour, "how long it is valid; it cannot be revoked")
	return cmd
}
