package guesttest

import (
	"bytes"
	"context"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/clients/wait"
)

const deadline = time.Minute

// Process is a running script.
type Process struct {
	// Wait returns the script's output and how it ended.
	Wait   func() (string, error)
	cancel context.CancelFunc
}

// Start runs a script in the directory work. It is killed at the deadline or the end of the test.
func (g *Guest) Start(script string, args ...string) *Process {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(g.t.Context(), deadline)
	command := exec.CommandContext(ctx, g.Path("bin/sh"), append([]string{g.Path(script)}, args...)...)
	command.Dir = g.Path("work")
	command.Env = []string{
		"GUEST=" + g.dir, "PATH=" + g.Path("bin"), "HOME=" + g.Path("root"),
		"STATE_DIRECTORY=" + g.Path("state"), "RUNTIME_DIRECTORY=" + g.Path("work"),
	}
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = deadline
	p := &Process{cancel: cancel, Wait: sync.OnceValues(func() (string, error) {
		err := command.Wait()
		return output.String(), err
	})}
	g.check(command.Start())
	g.t.Cleanup(p.Kill)
	return p
}

// Kill ends the script and its children as a power cut does.
func (p *Process) Kill() {
	p.cancel()
	// Being killed is the expected end.
	_, _ = p.Wait()
}

// Await returns the first report that passes a test.
func (g *Guest) Await(passes func(guest.Report) bool) guest.Report {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(g.t.Context(), deadline)
	defer cancel()
	for {
		report := g.Report()
		if passes(report) {
			return report
		}
		if wait.Pause(ctx, 20*time.Millisecond) != nil {
			g.t.Fatalf("the guest is stuck at %q %s %s\n%s", report.ID, report.State, report.Stage, report.Log)
		}
	}
}
