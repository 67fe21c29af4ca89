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

// fakeCLI puts a script on PATH in Pulumi's place.
func fakeCLI(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "pulumi"), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestARunLeavesNothingInTheTemporaryDirectory(t *testing.T) {
	fakeCLI(t, `echo key >"$TMPDIR/kubeconfig" && echo "$GREETING $(cat "$TRUSTED")"; exit "$2"`)
	shared := t.TempDir()
	t.Setenv("TMPDIR", shared)
	s := &Stack{environment: newEnvironment()}
	s.Setenv("GREETING", "hello")
	s.SetenvFile("TRUSTED", []byte("roots"))
	for _, code := range []string{"0", "1"} {
		out, _, _, err := command{environment: s.environment}.Run(t.Context(), ".", nil, nil, nil, nil, code)
		if out != "hello roots\n" || (err == nil) != (code == "0") {
			t.Errorf("exit %s: got %q and %v", code, out, err)
		}
		if left, err := filepath.Glob(filepath.Join(shared, "*")); err != nil || len(left) > 0 {
			t.Errorf("exit %s: left %v, %v", code, left, err)
		}
	}
}
