package harness

import (
	"bufio"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// Watch runs an update and calls react at the first line that matches.
func (s *Stack) Watch(t *testing.T, pattern string, react func(*os.Process)) (string, error) {
	t.Helper()
	cmd := s.Command(t, UpArgs()...)
	reader, writer, err := os.Pipe()
	must.Succeed(t, err)
	cmd.Stdout, cmd.Stderr = writer, writer
	must.Succeed(t, errors.Join(cmd.Start(), writer.Close()))
	ended := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		ended <- errors.Join(err, reader.SetReadDeadline(time.Now().Add(time.Second)))
	}()

	var out strings.Builder
	stage, reached := regexp.MustCompile(pattern), false
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		out.WriteString(lines.Text() + "\n")
		if !reached && stage.MatchString(lines.Text()) {
			reached = true
			react(cmd.Process)
		}
	}
	err = errors.Join(<-ended, reader.Close())
	s.Log.WriteString(out.String())
	if !reached {
		t.Fatalf("the update never reached %q: %v\n%s", pattern, err, &out)
	}
	return out.String(), err
}

// KillAt kills an update at a stage, and then does the documented recovery's first step.
func (s *Stack) KillAt(t *testing.T, pattern string) {
	t.Helper()
	s.KillAfter(t, pattern, 0)
}

// KillAfter is [Stack.KillAt] with a delay between the stage and the kill.
func (s *Stack) KillAfter(t *testing.T, pattern string, delay time.Duration) {
	t.Helper()
	s.KillFollowing(t, pattern, func() { time.Sleep(delay) })
}

// KillFollowing is [Stack.KillAt] with work between the stage and the kill, during which the update goes on.
func (s *Stack) KillFollowing(t *testing.T, pattern string, work func()) {
	t.Helper()
	out, err := s.Watch(t, pattern, func(p *os.Process) {
		work()
		must.Succeed(t, p.Kill())
	})
	if err == nil {
		t.Fatalf("the update ended before it was killed at %q:\n%s", pattern, out)
	}
	t.Logf("killed at %q", pattern)
	// The manual's steps after a kill.
	if info, err := os.Stat(s.AttributesFile()); err == nil && info.Size() == 0 {
		t.Log("the kill has left the backend's attributes empty")
		must.Succeed(t, os.Remove(s.AttributesFile()))
	}
	Run(t, "pulumi", "cancel", "--yes", "--stack", s.StackName, "--non-interactive")
}
