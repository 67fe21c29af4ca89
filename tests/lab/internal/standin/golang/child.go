package golang

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"time"
)

// exitGrace is how long a child has between being told to stop and being killed.
const exitGrace = 5 * time.Second

func command(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.SysProcAttr = childAttributes()
	cmd.WaitDelay = exitGrace
	return cmd
}

// exitCode runs cmd and calls started in between. A child that a signal ended has the code -1.
func exitCode(cmd *exec.Cmd, started func()) (int, error) {
	// Linux sends the parent-death signal when the starting thread ends, so that thread must outlast the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := cmd.Start(); err != nil {
		return 0, err
	}
	started()
	err := cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
