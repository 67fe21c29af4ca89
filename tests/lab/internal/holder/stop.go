//go:build linux

package holder

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

// Stop ends a lab, running or dead, and removes all that it made. Called inside the lab, it ends the caller too.
func Stop(dir rundir.Dir) error {
	h, err := load(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inside := h.Inside()
	if inside {
		err = powerOffAll(dir) // the holder must outlive the cleaning
	} else {
		err = h.kill()
	}
	if err != nil {
		return err
	}
	if err := h.Cgroup.Remove(); err != nil {
		return err
	}
	if err := dir.Remove(); err != nil || !inside {
		return err
	}
	return syscall.Kill(1, syscall.SIGTERM)
}

// kill ends the holder, upon which the kernel ends every process in its namespace and drops the mounts.
func (h Holder) kill() error {
	for deadline := time.Now().Add(patience); h.alive(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the holder, process %d, does not die", h.PID)
		}
		if err := syscall.Kill(h.PID, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
		h.Cgroup.Thaw()
	}
	return nil
}

func powerOffAll(dir rundir.Dir) error {
	vms, err := control.Ask[[]vcenter.VM](dir, "VMs", control.None{})
	for _, vm := range vms {
		err = errors.Join(err, control.Tell(dir, "PowerOff", vm.Name))
	}
	return err
}
