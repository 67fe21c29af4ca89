package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/pipeline"
)

// These commands each write one new file, which only its owner can read.

// errDash keeps a habit of other programs from leaving a file that is hard to name and holds a secret.
var errDash = errors.New("this command works on a file, and - does not stand for standard input or output; name a file")

func writeNew(path string, content []byte) error {
	if path == "-" {
		return errDash
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; remove it, or choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

type written struct {
	File    string    `json:"file"`
	Expires time.Time `json:"expires,omitzero"`
}

func newBackupCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a verified snapshot of a cluster's etcd, or verify one",
		Long: "Write a verified snapshot of a cluster's etcd, fetched through its API or, if that fails, from a member's own address.\n\n" +
			"A restore also needs the stack's state, which holds the cluster's keys. Back that up too.",
		Example: "  slipway backup prod.db\n  slipway backup --verify prod.db",
		Args:    takes(1, "name the file, as in `slipway backup prod.db`"),
	}
	t.addFlags(cmd)
	cluster := cmd.Flags().String("cluster", "", "the cluster's name, if the stack holds several")
	verify := cmd.Flags().Bool("verify", false, "write nothing, and check that FILE is whole and is this cluster's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "-" {
			return errDash
		}
		return t.each(cmd, func(stack *pipeline.Stack, _ *display) error {
			work, verb := stack.Backup, "Wrote"
			if *verify {
				work, verb = stack.VerifyBackup, "Read"
			}
			s, err := work(cmd.Context(), *cluster, args[0])
			if err != nil {
				return err
			}
			return result(cmd, t.asJSON, s, verb+" "+describeSnapshot(s))
		})
	}
	return cmd
}

func describeSnapshot(s pipeline.Snapshot) string {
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

func newBundleCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{
		Use:   "bundle FILE",
		Short: "Write an archive for whoever helps you, with no secret in it",
		Args:  takes(1, "name the file to write, as in `slipway bundle prod.tar.gz`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.each(cmd, func(stack *pipeline.Stack, _ *display) error {
				var archive bytes.Buffer
				err := stack.Bundle(cmd.Context(), &archive)
				if err == nil {
					err = writeNew(args[0], archive.Bytes())
				}
				if err != nil {
					return err
				}
				return result(cmd, t.asJSON, written{File: args[0]}, "Wrote "+args[0]+". It has names and addresses, so read it before you share it.\n")
			})
		},
	}
	t.addFlags(cmd)
	return cmd
}
