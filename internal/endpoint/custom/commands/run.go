package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
)

const (
	// maxOutput is far more than the list of the largest pool takes.
	maxOutput = 1 << 20
	// shownOutput is how much of the end of a failed command's messages its error has.
	shownOutput = 1000
)

// errCutShort marks a command that was ended with the step that it was a part of.
var errCutShort = errors.New("did not end in time")

// run returns a command's standard output. The address is zero for the List command.
func (c *Client) run(step context.Context, name string, args []string, pool string, address netip.Addr) (string, error) {
	c.running.Lock()
	defer c.running.Unlock()
	ctx, cancel := context.WithTimeout(step, c.settings.Timeout)
	defer cancel()

	var stdout, stderr cappedOutput
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = c.settings.Dir, c.environment(pool, address)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// A child that outlived the deadline could change the balancer behind the next command's back.
	cmdutil.RegisterProcessGroup(cmd)
	cmd.Cancel = func() error { return cmdutil.KillChildren(cmd.Process.Pid) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()

	switch {
	case stdout.overflowed || stderr.overflowed:
		return "", fmt.Errorf("the driver's %s command printed more than %d KiB", name, maxOutput>>10)
	// A command may leave a helper behind that keeps its output open, as ssh does.
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.text.String(), nil
	case step.Err() != nil:
		err = errCutShort
	case ctx.Err() != nil:
		err = fmt.Errorf("took longer than its Timeout of %s", c.settings.Timeout)
	default:
		err = fmt.Errorf("failed: %w", err)
	}
	return "", fmt.Errorf("the driver's %s command %w%s", name, err, c.excerpt(stderr.text.String()))
}

func (c *Client) environment(pool string, address netip.Addr) []string {
	env := os.Environ()
	for name, value := range c.settings.Env {
		env = append(env, name+"="+value)
	}
	// This cannot fail, and is empty for the zero address.
	text, _ := address.MarshalText()
	return append(env, "SLIPWAY_POOL="+pool, "SLIPWAY_ADDRESS="+string(text))
}

// excerpt is the end of a command's messages, with each value of Env replaced by its name.
func (c *Client) excerpt(messages string) string {
	env := c.settings.Env
	// The longest goes first, since one value may start with another.
	names := slices.SortedFunc(maps.Keys(env), func(a, b string) int { return cmp.Or(len(env[b])-len(env[a]), cmp.Compare(a, b)) })
	var pairs []string
	for _, name := range names {
		if value := strings.TrimSpace(env[name]); value != "" {
			pairs = append(pairs, value, "$"+name)
		}
	}
	messages = strings.TrimSpace(strings.NewReplacer(pairs...).Replace(messages))
	if messages == "" {
		return ""
	}
	return "\n" + strings.ToValidUTF8(messages[max(0, len(messages)-shownOutput):], "")
}

// cappedOutput fails at maxOutput, which closes the command's pipe.
type cappedOutput struct {
	text       strings.Builder
	overflowed bool
}

func (o *cappedOutput) Write(data []byte) (int, error) {
	if o.text.Len()+len(data) > maxOutput {
		o.overflowed = true
		return 0, errors.New("too much output")
	}
	return o.text.Write(data)
}
