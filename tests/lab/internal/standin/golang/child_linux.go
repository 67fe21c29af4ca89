package golang

import "syscall"

// childAttributes has the kernel end a child even when the host itself is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
