//go:build unix

package main

import (
	"os"
	"syscall"
)

// become keeps the process, so that the engine's signals reach the provider.
func become(program string) error {
	return syscall.Exec(program, append([]string{program}, os.Args[1:]...), os.Environ())
}
