package main

import (
	"context"
	"os"
	"os/exec"
)

// become runs the provider as a child, which ends by itself when the engine does.
func become(program string) error {
	cmd := exec.CommandContext(context.Background(), program, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
