// Package progress tells the user what the lab is doing, in lines that suit a terminal and a CI log alike.
package progress

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	quietStart = time.Second // a step that is done by then is not announced
	interval   = 20 * time.Second
	keptBytes  = 4096
)

// Step is a piece of work under way. What is written to it is its latest news.
type Step struct {
	mu   sync.Mutex
	tail []byte
}

// Do runs work, and reports on it until it ends.
func Do(title string, work func(*Step) error) error {
	step, began := new(Step), time.Now()
	say := func(mark, news string) {
		fmt.Fprintln(os.Stderr, strings.TrimSpace(fmt.Sprintf("%-4s %6s  %s  %s", mark, time.Since(began).Round(time.Second), title, news)))
	}
	result := make(chan error)
	go func() { result <- work(step) }()
	for wait := quietStart; ; wait = interval {
		select {
		case <-time.After(wait):
			say("...", step.news())
		case err := <-result:
			if err != nil {
				return fmt.Errorf("%s: %w", title, err)
			}
			say("done", "")
			return nil
		}
	}
}

func (s *Step) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail = append(s.tail, p...)
	s.tail = s.tail[max(0, len(s.tail)-keptBytes):]
	return len(p), nil
}

func (s *Step) output() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return bytes.Clone(bytes.TrimSpace(s.tail))
}

func (s *Step) news() string {
	output := s.output()
	if len(output) == 0 {
		return ""
	}
	return fmt.Sprintf("(%.70s)", output[bytes.LastIndexAny(output, "\r\n")+1:])
}

// Run runs a command as part of the step. A failure comes with the end of its output.
func (s *Step) Run(cmd *exec.Cmd) error {
	if cmd.Stdout == nil {
		cmd.Stdout = s
	}
	cmd.Stderr = s
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, s.output())
	}
	return nil
}

// Command returns a command that gets a moment to clean up when ctx ends.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	cmd.WaitDelay = 3 * time.Second
	return cmd
}
