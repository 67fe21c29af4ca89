//go:build linux

// Package enter runs commands in another process's namespaces.
package enter

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Target is a set of namespaces.
type Target struct {
	ProcDir    string   // of a process that is in them
	Namespaces []string // as named in its ns directory
}

// Start starts cmd in the namespaces. Its path and directory are looked up there.
func (t Target) Start(cmd *exec.Cmd) error {
	var files []*os.File
	defer func() {
		for _, file := range files {
			_ = file.Close()
		}
	}()
	for _, name := range t.Namespaces {
		file, err := os.Open(t.ProcDir + "/ns/" + name)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	started := make(chan error)
	go func() {
		// Namespaces belong to a thread. This one is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_FS) // threads that share a root cannot change mount namespace
		for _, file := range files {
			if err == nil {
				err = unix.Setns(int(file.Fd()), 0)
			}
		}
		if err != nil {
			started <- fmt.Errorf("enter the namespaces of %s: %w", t.ProcDir, err)
			return
		}
		started <- cmd.Start()
	}()
	return <-started
}

// Foreground runs cmd as if it were this process: with its standard files and its signals. It returns the
// exit code as a shell would report it.
func (t Target) Foreground(cmd *exec.Cmd) (int, error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	if err := t.Start(cmd); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			// The terminal has told the command itself, and Pulumi takes a second interrupt as "abandon".
			if typed := s == syscall.SIGINT || s == syscall.SIGQUIT; !typed || !ownsTerminal() {
				_ = cmd.Process.Signal(s) // it may have just ended
			}
		}
	}()
	var exit *exec.ExitError
	if err := cmd.Wait(); !errors.As(err, &exit) {
		return 0, err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

func ownsTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}
