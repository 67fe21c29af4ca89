package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// watcherProcess is a running `slipway watch`.
type watcherProcess struct {
	cmd     *exec.Cmd
	logFile string
	// passed is how much of the log await has gone past.
	passed  int
	metrics string
}

// watcherLine is one of its log.
type watcherLine struct {
	Time    time.Time
	Address string
}

// startWatcher returns once it has read the state. It runs until the scenario ends, whose log then shows its own.
func startWatcher(t, scenario *testing.T, cli harness.CLI) *watcherProcess {
	w := &watcherProcess{cmd: cli.Command(scenario, "watch", "--listen", "127.0.0.1:0"), logFile: filepath.Join(scenario.TempDir(), "log")}
	log, err := os.Create(w.logFile)
	must.Succeed(t, err)
	w.cmd.Stdout, w.cmd.Stderr = log, log
	// A kill leaves temporary files.
	w.cmd.Env = append(w.cmd.Env, "TMPDIR="+filepath.Dir(w.logFile))
	must.Succeed(t, errors.Join(w.cmd.Start(), log.Close()))
	scenario.Cleanup(func() {
		if w.cmd.ProcessState == nil {
			w.kill(scenario)
		}
		scenario.Logf("the watcher %d has logged:\n%s", w.cmd.Process.Pid, w.log(scenario))
	})
	w.metrics = "http://" + w.await(t, time.Minute, `serving metrics`).Address
	w.await(t, time.Minute, `read the settings last applied`)
	return w
}

func (w *watcherProcess) log(t *testing.T) string {
	text, err := os.ReadFile(w.logFile)
	must.Succeed(t, err)
	return string(text)
}

// await returns the next line that matches.
func (w *watcherProcess) await(t *testing.T, timeout time.Duration, pattern string) (line watcherLine) {
	t.Helper()
	wanted := regexp.MustCompile(`(?m)^\{.*(?:` + pattern + `).*\n`)
	pause := func(ctx context.Context) error { return wait.Pause(ctx, 50*time.Millisecond) }
	must.Succeed(t, wait.Paced(t.Context(), timeout, pause, func(context.Context) error {
		rest := w.log(t)[w.passed:]
		at := wanted.FindStringIndex(rest)
		if at == nil {
			return fmt.Errorf("the watcher has not logged %s", pattern)
		}
		w.passed += at[1]
		return wait.Final(json.Unmarshal([]byte(rest[at[0]:at[1]]), &line))
	}))
	return line
}

// kill also kills what the watcher has started, as the loss of its container does.
func (w *watcherProcess) kill(t *testing.T) {
	pids := []int{w.cmd.Process.Pid}
	for i := 0; i < len(pids); i++ {
		// Stopped, it starts no other. One that has ended needs no signal.
		_ = syscall.Kill(pids[i], syscall.SIGSTOP)
		pids = append(pids, harness.ChildrenOf(t, pids[i])...)
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	if w.cmd.Wait() == nil {
		t.Error("the watcher had ended by itself")
	}
}

func (w *watcherProcess) stop(t *testing.T) {
	must.Succeed(t, errors.Join(w.cmd.Process.Signal(syscall.SIGTERM), w.cmd.Wait()))
}

func (w *watcherProcess) get(t *testing.T, path string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.metrics+path, nil)
	must.Succeed(t, err)
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	must.Succeed(t, err)
	body, err := io.ReadAll(response.Body)
	must.Succeed(t, errors.Join(err, response.Body.Close()))
	if response.StatusCode != http.StatusOK {
		t.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body)
}

func (w *watcherProcess) awaitMetric(t *testing.T, line string) {
	t.Helper()
	harness.Eventually(t, 2*time.Minute, func(context.Context) error {
		if text := w.get(t, "/metrics"); !strings.Contains(text, line+"\n") {
			return fmt.Errorf("the metrics lack %s:\n%s", line, text)
		}
		return nil
	})
}

// stat returns a field of /proc/PID/stat, by its number in proc(5).
func (w *watcherProcess) stat(t *testing.T, field int) int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", w.cmd.Process.Pid))
	must.Succeed(t, err)
	_, fromThird, _ := strings.Cut(string(text), ") ")
	value, err := strconv.Atoi(strings.Fields(fromThird)[field-3])
	must.Succeed(t, err)
	return value
}

// childFaults grows with every program that the watcher has run.
func (w *watcherProcess) childFaults(t *testing.T) int { return w.stat(t, 11) }

func (w *watcherProcess) residentMiB(t *testing.T) int { return w.stat(t, 24) * os.Getpagesize() >> 20 }

// awaitSessions counts Slipway's own at vCenter.
func awaitSessions(t *testing.T, want int) {
	t.Helper()
	client := harness.Administer(t).Client
	harness.Eventually(t, 40*time.Second, func(ctx context.Context) error {
		var manager mo.SessionManager
		err := property.DefaultCollector(client).RetrieveOne(ctx, *client.ServiceContent.SessionManager, []string{"sessionList"}, &manager)
		have := 0
		for _, session := range manager.SessionList {
			if session.UserAgent == "slipway" {
				have++
			}
		}
		if err == nil && have != want {
			return fmt.Errorf("vCenter has %d sessions of Slipway's, want %d: %+v", have, want, manager.SessionList)
		}
		return err
	})
}
