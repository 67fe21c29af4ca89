package automation

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// selfStopTimeout is for a process that ignores its interrupts. It is beyond the longest that a node may take to join and drain.
const selfStopTimeout = 9 * 24 * time.Hour

// ownExecutable keeps the path that this process first had. On Linux os.Executable follows a file that an upgrade moves aside.
var ownExecutable = sync.OnceValues(os.Executable)

// RunSelf runs this executable again in a directory, and returns what that has written to its standard error. It gets an interrupt
// when the context ends, and another when that is aborted. talk must read its standard output to the end.
func RunSelf(ctx context.Context, dir, command string, talk func(stdin io.Writer, stdout io.Reader)) (stderr string, err error) {
	executable, err := ownExecutable()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, executable, command)
	cmd.Dir = dir
	processVariables.RLock()
	cmd.Env = os.Environ()
	processVariables.RUnlock()
	// Apart from the terminal, so that it does not take one Ctrl-C for two.
	detach(cmd)
	cmd.Cancel, cmd.WaitDelay = func() error { return interrupt(cmd.Process) }, selfStopTimeout
	var complaints strings.Builder
	cmd.Stderr = &complaints
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	// An interrupt cannot fail but for a process that has ended.
	defer context.AfterFunc(abortOf(ctx), func() { _ = interrupt(cmd.Process) })()
	talk(stdin, stdout)
	err = cmd.Wait()
	return complaints.String(), err
}
