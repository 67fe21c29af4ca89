package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newBackupCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a verified snapshot of a cluster's etcd, or verify one",
		Long: "Write a verified snapshot of a cluster's etcd, fetched through its API or, if that fails, from a member's own address. " +
			"With - for the file, it goes to standard output.\n\n" +
			"A restore also needs the stack's state, which holds the cluster's keys. Back that up too.",
		Example: "  slipway backup prod.db\n  slipway backup - | gzip > prod.db.gz\n  slipway backup --verify prod.db",
		Args:    takes(1, "name the file, as in `slipway backup prod.db`"),
	}
	t.addFlags(cmd)
	cluster := cmd.Flags().String("cluster", "", clusterUsage)
	verify := cmd.Flags().Bool("verify", false, "write nothing, and check that FILE is whole and is this cluster's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case args[0] != "-":
		case *verify:
			return errors.New("--verify reads a file, and not standard input; name the file")
		default:
			return backUpToOutput(cmd, t, *cluster)
		}
		return t.each(cmd, func(stack *operations.Stack, _ *display) error {
			work, verb := stack.Backup, "Wrote"
			if *verify {
				work, verb = stack.VerifyBackup, "Read"
			}
			snapshot, err := work(cmd.Context(), *cluster, args[0])
			if err != nil {
				return err
			}
			return result(cmd, t.asJSON, snapshot, verb+" "+describeSnapshot(snapshot))
		})
	}
	return cmd
}

func backUpToOutput(cmd *cobra.Command, t *target, cluster string) error {
	if t.asJSON {
		return errors.New("--json and the snapshot cannot both go to standard output; name a file")
	}
	if file, isFile := cmd.OutOrStdout().(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return errors.New("a snapshot is not for a terminal; redirect standard output, or name a file")
	}
	// If the reader goes away, the write must fail and not end the process, which has a temporary copy to remove.
	survivePipe()
	return t.each(cmd, func(stack *operations.Stack, _ *display) error {
		snapshot, err := stack.BackupTo(cmd.Context(), cluster, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		snapshot.File = "standard output"
		cmd.PrintErr("Wrote to " + describeSnapshot(snapshot))
		return nil
	})
}

func describeSnapshot(s operations.Snapshot) string {
	text := fmt.Sprintf("%s: cluster %s at revision %d, %d bytes, verified.\n", s.File, s.Cluster, s.Revision, s.Bytes)
	if s.Survivor != "" {
		text += "It comes from " + s.Survivor + ", which has no quorum, so it lacks what the others have written without that member.\n"
	}
	if s.Raw {
		text += "It is a member's database, which has no checksum, so only its structure could be checked.\n"
	}
	if s.Alarmed {
		text += "etcd had raised an alarm, as it does when it is full. A restore clears that.\n"
	}
	return text
}
