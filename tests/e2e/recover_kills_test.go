package e2e

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakRecoverKills kills the recovery of a lost state and control plane at each stage, and only ever runs it again.
func TestSoakRecoverKills(t *testing.T) {
	b, place := newBackedUp(t, "rekill"), newWorkplace(t, "new")
	harness.Lab(t, "vm", "delete", b.controlPlane)
	harness.Step(t, "the same command converges", func(t *testing.T) {
		cli := place.enter(t, b)
		holds := func(pattern, text string) func() bool {
			return func() bool {
				files, err := filepath.Glob(pattern)
				must.Succeed(t, err)
				return slices.ContainsFunc(files, func(file string) bool {
					content, _ := os.ReadFile(file)
					return bytes.Contains(content, []byte(text))
				})
			}
		}
		hasControlPlane := func(boots int) func() bool {
			return func() bool {
				return slices.ContainsFunc(harness.VMs(t), func(vm harness.VM) bool {
					return harness.PoolOf(b.Name, vm.Name) == spec.ControlPlanePool && vm.Boots >= boots
				})
			}
		}
		backend := filepath.Join(place.backend, ".pulumi")
		for _, stage := range []struct {
			name    string
			reached func() bool
		}{
			{"the stack is made", holds(filepath.Join(backend, "stacks", "slipway", "*.json"), "checkpoint")},
			{"its file is written", holds(cli.File, "config")},
			{"the keys are in state", holds(filepath.Join(backend, "stacks", "slipway", "*.json"), `"clusterId"`)},
			{"the control plane is cloned", hasControlPlane(0)},
			{"it is sent its payload", func() bool {
				return slices.ContainsFunc(harness.VMs(t), func(vm harness.VM) bool { return vm.Guestinfo["guestinfo.slipway.payload"] != "" })
			}},
			{"the restored API answers", func() bool { return answersTLS(b.Endpoint) }},
			{"the first update has ended", holds(filepath.Join(backend, "history", "slipway", "*", "*.history.json"), `"succeeded"`)},
		} {
			killCommandWhen(t, cli, b.recoverArgs, stage.name, stage.reached)
		}
		cli.Exits(t, 0, b.recoverArgs)
		b.mustBeBack(t, cli)
		cli.Destroy(t)
	})
}

func answersTLS(endpoint spec.Endpoint) bool {
	address := net.JoinHostPort(endpoint.Host, strconv.Itoa(endpoint.Port))
	// Nothing is sent.
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: time.Second}, "tcp", address, &tls.Config{InsecureSkipVerify: true})
	return err == nil && conn.Close() == nil
}

// killCommandWhen kills slipway and its Pulumi together, as the loss of their machine would.
func killCommandWhen(t *testing.T, cli harness.CLI, args, stage string, reached func() bool) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must.Succeed(t, err)
	defer func() {
		said, err := os.ReadFile(log.Name())
		must.Succeed(t, errors.Join(err, log.Close()))
		t.Logf("until %s:\n%s", stage, said)
	}()
	cmd := cli.Command(t, strings.Fields(args)...)
	cmd.Stdout, cmd.Stderr = log, log
	must.Succeed(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	// The command's own timeout ends this.
	for !reached() {
		select {
		case err := <-ended:
			t.Fatalf("the command ended with %v before %s", err, stage)
		case <-time.After(100 * time.Millisecond):
		}
	}
	// Stopped, it starts no process that this would miss.
	must.Succeed(t, cmd.Process.Signal(syscall.SIGSTOP))
	engines := harness.ChildrenOf(t, cmd.Process.Pid)
	ending := slices.Clone(engines)
	for _, engine := range engines {
		ending = append(ending, harness.OwnPluginsOf(t, engine)...)
		// It may have ended by itself.
		_ = syscall.Kill(engine, syscall.SIGKILL)
	}
	must.Succeed(t, cmd.Process.Kill())
	<-ended
	if len(ending) > 0 {
		harness.MustEnd(t, ending)
	}
}
