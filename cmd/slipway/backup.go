package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/backup"
	"github.com/slipway/slipway/internal/etcd"
	"github.com/slipway/slipway/internal/kube"
	"github.com/slipway/slipway/internal/state"
)

func newBackupCommand() *cobra.Command {
	var dir, stack, name string
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a verified snapshot of a cluster's etcd",
		Long: "Write a verified snapshot of a cluster's etcd, fetched through its API.\n\n" +
			"A restore also needs the stack's state, which holds the cluster's keys. Back that up too.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name the file to write, as in `slipway backup prod.db`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := state.Load(cmd.Context(), dir, stack, name)
			if err != nil {
				return err
			}
			api, err := kube.New(cluster.Endpoint, cluster.Identity)
			if err != nil {
				return err
			}
			members, err := etcd.New(api, cluster.Identity.Etcd)
			if err != nil {
				return err
			}
			summary, err := backup.Save(cmd.Context(), members, cluster.Identity, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s: cluster %s at revision %d, %d bytes, verified.\n",
				args[0], cluster.Name, summary.Revision, summary.Bytes)
			return err
		},
	}
	command.Flags().StringVarP(&dir, "cwd", "C", ".", "the Pulumi project's directory")
	command.Flags().StringVarP(&stack, "stack", "s", "", "the stack (default: the selected one)")
	command.Flags().StringVar(&name, "cluster", "", "the cluster's name, if the stack holds several")
	return command
}
