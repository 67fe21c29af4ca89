package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newLogsCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:   "logs NODE [UNIT or COMPONENT]",
		Short: "Show a node's log, even when its network or the API is down",
		Long: "Show the end of a node's log. It comes through vCenter, and needs neither SSH, the API nor the node's network.\n\n" +
			"NODE is a machine's name, or its slot, such as cp-0. The log is that of a systemd unit or a static pod, or one of:\n" +
			"  join      what kubeadm printed\n" +
			"  commands  what preKubeadmCommands and postKubeadmCommands printed\n" +
			"  kernel    the kernel's messages\n" +
			"  journal   all of the journal\n\n" +
			"The default is kubelet; on a balancer it is haproxy, and on a machine that has not joined it is join.",
		Example: "  slipway logs general-2\n  slipway logs cp-0 etcd --lines 1000\n  slipway logs prod-general-2-g4 containerd",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return errors.New("name a node and at most one log, as in `slipway logs cp-0 etcd`")
			}
			return nil
		},
	}
	t.addFlags(cmd)
	var want operations.LogRequest
	cmd.Flags().StringVar(&want.Cluster, "cluster", "", clusterUsage)
	cmd.Flags().IntVarP(&want.Lines, "lines", "n", 200, "how many of the last lines to show")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		want.Node = args[0]
		if len(args) > 1 {
			want.Log = args[1]
		}
		return t.each(cmd, func(stack *operations.Stack, _ *display) error {
			log, err := stack.Log(cmd.Context(), want)
			if err != nil {
				return err
			}
			if log.Shortened {
				cmd.PrintErrln("warning: the earlier lines are left out, since guestinfo carries no more")
			}
			return result(cmd, t.asJSON, log, log.Text)
		})
	}
	return cmd
}
