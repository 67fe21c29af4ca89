//go:build unix

package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/must"
)

func TestAnOldCLIIsRefusedPlainly(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	install := func(version string) error {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, "pulumi"), []byte("#!/bin/sh\necho "+version+"\n"), 0o700))
		_, err := findCLI()
		return err
	}
	_, err := findCLI()
	must.Fail(t, err, "install its CLI, 3.255.0 or later")
	must.Fail(t, install("v3.254.9"), "is 3.254.9, and Slipway needs 3.255.0 or later")
	must.Succeed(t, install("v3.255.0"))
}
