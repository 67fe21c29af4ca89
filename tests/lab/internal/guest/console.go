//go:build linux

package guest

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// attachConsole gives the guest a terminal, since systemd writes to nothing less, and copies its output to
// the log. It returns the terminal's path.
func (g *Guest) attachConsole() (string, error) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", fmt.Errorf("open a terminal: %w", err)
	}
	master := os.NewFile(uintptr(fd), "console")
	g.devices = append(g.devices, master)
	if err := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err != nil {
		return "", err
	}
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	if err != nil {
		return "", err
	}
	path := fmt.Sprintf("/dev/pts/%d", number)
	// Reading fails whenever nobody has the other end open, so it is held open here.
	other, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	g.devices = append(g.devices, other)
	go func() { _, _ = io.Copy(g.console, master) }()
	return path, nil
}
