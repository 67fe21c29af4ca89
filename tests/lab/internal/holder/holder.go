//go:build linux

// Package holder starts and ends the process that owns the lab's network, mount and PID namespaces. Everything
// of the lab runs in them, so nothing outlives it.
package holder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/cgroup"
	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
)

// The subcommands of this program that must call Hold and Serve.
const (
	HoldCommand  = "hold"
	ServeCommand = "serve"
)

const (
	patience  = 2 * time.Minute
	cpuWeight = 8
)

// Holder is the record of a lab's first process.
type Holder struct {
	PID       int    // outside the lab
	Identity  string // tells it from a later process with the same PID
	Namespace string
	Cgroup    cgroup.Group
}

func load(dir rundir.Dir) (Holder, error) {
	var h Holder
	content, err := os.ReadFile(dir.Record())
	if err == nil {
		err = json.Unmarshal(content, &h)
	}
	return h, err
}

func (h Holder) save(dir rundir.Dir) error {
	content, err := json.Marshal(h)
	if err != nil {
		return err
	}
	if err := os.WriteFile(dir.Record()+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(dir.Record()+".new", dir.Record())
}

// Find returns the holder of a running lab.
func Find(dir rundir.Dir) (Holder, error) {
	h, err := load(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !h.alive() {
		err = control.ErrNotRunning
	}
	return h, err
}

// identity is a live process's boot and start time, or "".
func identity(procDir string) string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, _ := os.ReadFile(procDir + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, startTime = 0, 19
	if len(fields) <= startTime || fields[state] == "Z" {
		return ""
	}
	return strings.TrimSpace(string(boot)) + "/" + fields[startTime]
}

// Inside tells whether this process runs in the lab.
func (h Holder) Inside() bool {
	own, err := os.Readlink("/proc/self/ns/pid")
	return err == nil && own == h.Namespace && identity("/proc/1") == h.Identity
}

func (h Holder) alive() bool {
	return h.Identity != "" && identity(h.ProcDir(1)) == h.Identity
}

// ProcDir returns the /proc directory of a process, given the number that it has in the lab.
func (h Holder) ProcDir(pid int) string {
	switch {
	case h.Inside():
		return fmt.Sprintf("/proc/%d", pid)
	case pid == 1:
		return fmt.Sprintf("/proc/%d", h.PID)
	}
	return fmt.Sprintf("/proc/%d/root/proc/%d", h.PID, pid)
}

// Start starts an empty lab in place of whatever a dead one has left.
func Start(ctx context.Context, dir rundir.Dir) (err error) {
	if err := Stop(dir); err != nil {
		return err
	}
	if err := loadModules(ctx); err != nil {
		return err
	}
	if err := dir.Create(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			output, _ := os.ReadFile(dir.Log())
			err = errors.Join(fmt.Errorf("%w\n%s", err, output), Stop(dir))
		}
	}()
	var h Holder
	h.Cgroup, err = cgroup.Plan("slipway-lab-" + dir.ID())
	if err != nil {
		return err
	}
	// The record comes before what it names, so that Stop finds all of it after an interruption.
	if err := h.save(dir); err != nil {
		return err
	}
	if err := h.Cgroup.Create(); err != nil {
		return err
	}
	if err := h.Cgroup.Weigh(cpuWeight); err != nil {
		return err
	}
	if err := h.spawn(dir); err != nil {
		return err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if _, err := control.Ask[[]string](dir, "Versions", control.None{}); err == nil {
			return nil
		}
		if !h.alive() || ctx.Err() != nil || time.Now().After(deadline) {
			return errors.New("the lab did not start")
		}
	}
}

func (h *Holder) spawn(dir rundir.Dir) error {
	output, err := os.OpenFile(dir.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	cmd := exec.Command("/proc/self/exe", HoldCommand, string(dir))
	cmd.Args[0] = "lab"
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", output, output
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR=" + dir.Temp()}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET,
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("create the namespaces: %w", err)
	}
	h.PID = cmd.Process.Pid
	procDir := fmt.Sprintf("/proc/%d", h.PID)
	h.Identity = identity(procDir)
	h.Namespace, err = os.Readlink(procDir + "/ns/pid")
	if err == nil {
		err = h.save(dir)
	}
	if err != nil {
		_ = cmd.Process.Kill()
	}
	return err
}

// loadModules loads what guests need and cannot load themselves.
func loadModules(ctx context.Context) error {
	if _, err := os.Stat("/proc/sys/net/bridge"); err == nil {
		return nil
	}
	if out, err := exec.CommandContext(ctx, "modprobe", "br_netfilter").CombinedOutput(); err != nil {
		return fmt.Errorf("the lab needs the kernel module br_netfilter: %w: %s", err, out)
	}
	return nil
}
