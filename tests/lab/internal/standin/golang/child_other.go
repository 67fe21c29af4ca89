//go:build !linux

package golang

import "syscall"

func childAttributes() *syscall.SysProcAttr { return nil }
