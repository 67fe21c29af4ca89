package cmdline

import (
	"encoding/binary"
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// commandOf reads the count of the arguments, the executable's path, padding, the arguments and then the environment.
func commandOf(pid int) (Command, error) {
	const countSize = 4
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return Command{}, err
	}
	if len(data) < countSize {
		return Command{}, errors.New("the process has no arguments")
	}
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	args := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return Command{Args: args[:min(len(args), int(binary.NativeEndian.Uint32(data)))]}, nil
}
