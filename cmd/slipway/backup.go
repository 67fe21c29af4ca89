package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/slipway/slipway/internal/cli/operations"
)

// backupFlags are those of `slipway backup`.
type backupFlags struct {
	target
	cluster, identity string
	list, verify      bool
}

func newBackupCommand() *cobra.Command {
	f := &backupFlags{}
	cmd := &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Take a backup of a cluster, list its backups, or verify one",
		Long: "Write an encrypted backup to backups.url, with etcd's snapshot and the cluster's keys and settings, and delete the backups " +
			"that are no longer kept. The snapshot comes through the API or, if that fails, from a member's own address.\n\n" +
			"With a file, or - for standard output, write a plain snapshot instead. A restore of that also needs the stack's state, " +
			"which holds the cluster's keys.",
		Example: "  slipway backup\n  slipway backup --list\n  slipway backup --verify --identity backup.key\n" +
			"  slipway backup prod.db\n  slipway backup - | gzip > prod.db.gz\n  slipway backup --verify prod.db",
		Args: func(_ *cobra.Command, args []string) error { return f.check(args) },
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&f.cluster, "cluster", "", clusterUsage)
	cmd.Flags().BoolVar(&f.list, "list", false, "list the backups in backups.url, or in the directory or URL that is given")
	cmd.Flags().BoolVar(&f.verify, "verify", false,
		"check that a backup is whole and is this cluster's: a file, a URL, a name in the list, or else the newest")
	cmd.Flags().StringVar(&f.identity, "identity", "", "the file of the age or SSH key that opens the backup to verify")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file := strings.Join(args, "")
		switch {
		case f.list:
			return f.listBackups(cmd, file)
		case f.verify:
			return f.verifyBackup(cmd, file)
		case file == "-":
			return f.backUpToOutput(cmd)
		}
		return f.backUp(cmd, file)
	}
	return cmd
}

func (f *backupFlags) check(args []string) error {
	switch {
	case len(args) > 1:
		return errors.New("name one file at most, as in `slipway backup prod.db`")
	case f.list && f.verify:
		return errors.New("--list and --verify exclude each other; run them one after the other")
	case f.identity != "" && !f.verify:
		return errors.New("--identity is for --verify; taking and listing backups need no private key")
	case len(args) == 0:
	case args[0] == "":
		return errors.New("the file's name is empty; name one, or leave it out to use backups.url")
	case args[0] == "-" && (f.verify || f.list):
		return errors.New("standard input cannot be verified or listed; name the file")
	case strings.Contains(args[0], "://") && !f.verify && !f.list:
		return errors.New("a plain snapshot goes to a file; for a bucket, set backups.url and name no file")
	}
	return nil
}

func (f *backupFlags) backUp(cmd *cobra.Command, file string) error {
	return f.each(cmd, func(stack *operations.Stack, _ *display) (err error) {
		var snapshot operations.Snapshot
		if file == "" {
			snapshot, err = stack.StoreBackup(cmd.Context(), f.cluster)
		} else {
			snapshot, err = stack.Backup(cmd.Context(), f.cluster, file)
		}
		if err != nil {
			return err
		}
		return result(cmd, f.asJSON, snapshot, "Wrote "+describeSnapshot(snapshot))
	})
}

func (f *backupFlags) backUpToOutput(cmd *cobra.Command) error {
	if f.asJSON {
		return errors.New("--json and the snapshot cannot both go to standard output; name a file")
	}
	if file, isFile := cmd.OutOrStdout().(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return errors.New("a snapshot is not for a terminal; redirect standard output, or name a file")
	}
	// If the reader goes away, the write must fail with a message, and not end the process in silence.
	survivePipe()
	return f.each(cmd, func(stack *operations.Stack, _ *display) error {
		snapshot, err := stack.BackupTo(cmd.Context(), f.cluster, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		snapshot.File = "standard output"
		cmd.PrintErr("Wrote to " + describeSnapshot(snapshot))
		return nil
	})
}

// withOrWithoutStack does without a stack if there is a place to read, none was asked for, and none can be opened.
func (f *backupFlags) withOrWithoutStack(cmd *cobra.Command, place string, with func(*operations.Stack) error, without func() error) error {
	opened := false
	noStack := f.each(cmd, func(stack *operations.Stack, _ *display) error {
		opened = true
		return with(stack)
	})
	if opened || place == "" || len(f.names) > 0 || f.cluster != "" {
		return noStack
	}
	err := without()
	if errors.Is(err, operations.ErrNeedsStack) {
		return errors.Join(err, noStack)
	}
	return err
}

func (f *backupFlags) listBackups(cmd *cobra.Command, place string) error {
	show := func(list operations.BackupList, err error) error {
		if err != nil {
			return err
		}
		return result(cmd, f.asJSON, list, list.Text(time.Now()))
	}
	return f.withOrWithoutStack(cmd, place,
		func(stack *operations.Stack) error { return show(stack.Backups(cmd.Context(), f.cluster, place)) },
		func() error { return show(operations.BackupsAt(cmd.Context(), place)) })
}

func (f *backupFlags) verifyBackup(cmd *cobra.Command, place string) error {
	v := operations.Verification{Backup: place, IdentityFile: f.identity, Cluster: f.cluster}
	show := func(snapshot operations.Snapshot, err error) error {
		if err != nil {
			return err
		}
		return result(cmd, f.asJSON, snapshot, "Read "+describeSnapshot(snapshot))
	}
	return f.withOrWithoutStack(cmd, place,
		func(stack *operations.Stack) error { return show(stack.Verify(cmd.Context(), v)) },
		func() error { return show(operations.VerifyAlone(cmd.Context(), v)) })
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
	if s.NoStack {
		text += "No stack here holds a cluster, so the backup was not compared with one.\n"
	}
	for _, name := range s.Deleted {
		text += "Deleted " + name + ".\n"
	}
	return text
}
