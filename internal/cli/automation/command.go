package automation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// oldestCLI is the first that takes an executable as a policy pack, which the command is.
var oldestCLI = semver.Version{Major: 3, Minor: 255}

func findCLI() (auto.PulumiCommand, error) {
	cli, err := auto.NewPulumiCommand(nil)
	if err != nil {
		return nil, fmt.Errorf("cannot run Pulumi; install its CLI, %s or later, and put it on PATH: %w", oldestCLI, err)
	}
	// The version is zero if Pulumi's own variable has turned its check off, as for a CLI that was built from source.
	if have := cli.Version(); have.Major > 0 && have.LT(oldestCLI) {
		return nil, fmt.Errorf("the Pulumi CLI on PATH is %s, and Slipway needs %s or later; upgrade it", have, oldestCLI)
	}
	return cli, nil
}

// command runs the Pulumi CLI. It has its version from the one that it wraps.
type command struct {
	auto.PulumiCommand
	environment environment
	// own is nil where the command runs Slipway's own program.
	own *ownProgram
	// nodeTimeout is how long the nodes in hand may delay an interrupt.
	nodeTimeout time.Duration
	// witness is set during an operation that takes the stack's lock.
	witness *witness
	// languageHost is the address of the one that a refresh is to use. Hold sets it.
	languageHost string
}

// failure is what a command that failed has printed as its errors.
type failure string

func (f failure) Error() string { return string(f) }

func (c *command) Run(
	ctx context.Context, dir string, stdin io.Reader, outs, errs []io.Writer, env []string, args ...string,
) (_, _ string, _ int, err error) {
	private, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return "", "", -1, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(private)) }()

	locks := slices.Contains([]string{"up", "refresh", "destroy"}, args[0])
	switch {
	case args[0] == "refresh" && c.languageHost != "":
		args = slices.Concat(args, []string{"--client", c.languageHost})
	case c.own != nil && (locks || args[0] == "preview"):
		dir, env, args = c.own.dir, slices.Concat(env, c.own.env), slices.Concat(args, c.own.args)
	}
	cmd := exec.CommandContext(ctx, "pulumi", append([]string{"--non-interactive"}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env = dir, append(c.environment.in(private), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, io.MultiWriter(append(outs, &stdout)...), io.MultiWriter(append(errs, &stderr)...)
	// Apart from the terminal, so that it gets one interrupt and not two, the second of which would kill it.
	detach(cmd)
	cmd.Cancel, cmd.WaitDelay = func() error { return interrupt(cmd.Process) }, c.nodeTimeout+stopTimeout
	err = c.run(ctx, cmd, locks)
	if err != nil && stderr.Len() > 0 {
		err = fmt.Errorf("%w: %w", err, failure(strings.TrimPrefix(strings.TrimSpace(stderr.String()), "error: ")))
	}
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), err
}

func (c *command) run(ctx context.Context, cmd *exec.Cmd, locks bool) error {
	witnessed := locks && c.witness != nil
	if witnessed {
		cmd.Stdin = c.witness.file
		c.witness.starting()
		defer func() { c.witness.ended(cmd.ProcessState) }()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if witnessed {
		c.witness.began(cmd.Process.Pid)
	}
	defer context.AfterFunc(abortOf(ctx), func() { abort(cmd.Process) })()
	return cmd.Wait()
}

// plain drops the Automation API's transcript from an error.
func plain(err error) error {
	if text, ok := errors.AsType[failure](err); ok {
		return text
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("pulumi ended with %w", exit)
	}
	return err
}
