//go:build linux

package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/tests/lab/internal/cgroup"
	"github.com/slipway/slipway/tests/lab/internal/image"
)

// bootSpec is what the host tells Boot.
type bootSpec struct {
	Disk    disk
	Layers  []string
	Console string
	UUID    string
	Cgroup  cgroup.Group // only its hierarchies matter to Boot
}

// Boot is a guest's firmware. As the first process of new namespaces it builds the root filesystem, then
// becomes systemd. It returns only on failure.
func Boot() error {
	if os.Getpid() != 1 {
		return errors.New("only the lab may boot a guest")
	}
	var spec bootSpec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return err
	}
	// The cgroup namespace and the capabilities belong to the thread that calls exec.
	runtime.LockOSThread()
	unix.Umask(0)
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return err
	}
	if err := buildRoot(spec); err != nil {
		return err
	}
	if err := enterRoot(spec.Disk.root()); err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	// The clock and the kernel's modules are the host's.
	for _, capability := range []uintptr{unix.CAP_SYS_TIME, unix.CAP_SYS_MODULE} {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return err
		}
	}
	unix.Umask(0o022)
	if _, err := os.Stat(image.Initrd); err == nil {
		return unix.Exec(image.Initrd, []string{image.Initrd}, nil)
	}
	return unix.Exec("/lib/systemd/systemd", []string{"/sbin/init"}, nil)
}

func enterRoot(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	if err := os.Chdir("/"); err != nil {
		return err
	}
	return unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "") // kubelet's volumes need it
}
