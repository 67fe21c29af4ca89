//go:build linux

package holder

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"

	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/guest"
	"github.com/slipway/slipway/tests/lab/internal/light"
	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/site"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

// Hold is the lab's first process. It reaps orphans, such as the plugins of a killed Pulumi, and so leaves
// the real work to a child: a process that waits for any child cannot also wait for its own.
func Hold(dir rundir.Dir) error {
	if os.Getpid() != 1 {
		return errors.New(`only "lab up" may start the holder`)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_SLAVE, ""); err != nil {
		return err
	}
	if err := syscall.Mount("proc", "/proc", "proc", syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""); err != nil {
		return err
	}
	syscall.Umask(0o022)
	server, err := syscall.ForkExec("/proc/self/exe", []string{"lab", ServeCommand, string(dir)},
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return err
		}
		if pid == server {
			return fmt.Errorf("the lab's server ended with status %#x", status)
		}
	}
}

// Serve runs the network, vCenter and the guests, and takes commands.
func Serve(dir rundir.Dir) error {
	if os.Getppid() != 1 {
		return errors.New("only the holder may start the server")
	}
	h, err := load(dir)
	if err != nil {
		return err
	}
	segment, err := network.Start()
	if err != nil {
		return err
	}
	if err := useLabDNS(dir); err != nil {
		return err
	}
	if err := serveCharts(dir, &segment.Names); err != nil {
		return err
	}
	host := guest.NewHost(dir, segment, h.Cgroup)
	v, err := vcenter.Start(context.Background(), vcenter.Config{
		Listen:       netip.AddrPortFrom(site.VCenter, 443).String(),
		DatastoreDir: filepath.Join(dir.Datastore(), "vcenter"),
		Hypervisor:   light.Host{Hypervisor: host},
	})
	if err != nil {
		return err
	}
	esxi, err := vcenter.Start(context.Background(), vcenter.Config{
		Listen:       netip.AddrPortFrom(site.VCenter, site.HostPort).String(),
		DatastoreDir: filepath.Join(dir.Datastore(), "esxi"),
		Hypervisor:   host,
		Standalone:   true,
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", dir.Socket())
	if err != nil {
		return err
	}
	return control.Serve(listener, dir, segment, v, esxi, host)
}
