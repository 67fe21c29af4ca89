//go:build !darwin && !windows

package cmdline

import (
	"fmt"
	"os"
	"strings"
)

func commandOf(pid int) (Command, error) {
	args, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if err != nil {
		return Command{}, err
	}
	// Only the process's own user may read this link.
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return Command{Args: strings.Split(strings.TrimSuffix(string(args), "\x00"), "\x00"), Dir: dir}, nil
}
