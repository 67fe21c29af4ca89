//go:build unix

package automation

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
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
	fakeCLI(t, `echo key >"$TMPDIR/kubeconfig" && echo written; exit "$2"`)
	shared := t.TempDir()
	t.Setenv("TMPDIR", shared)
	for _, code := range []string{"0", "1"} {
		out, _, _, err := (&command{environment: newEnvironment()}).Run(t.Context(), ".", nil, nil, nil, nil, code)
		if out != "written\n" || (err == nil) != (code == "0") {
			t.Errorf("exit %s: got %q and %v", code, out, err)
		}
		if left, err := filepath.Glob(filepath.Join(shared, "*")); err != nil || len(left) > 0 {
			t.Errorf("exit %s: left %v, %v", code, left, err)
		}
	}
}

// ready says when a script has printed something.
type ready chan struct{}

func (r ready) Write(text []byte) (int, error) {
	r <- struct{}{}
	return len(text), nil
}

func TestAnInterruptIsPassedOnAndAnAbortEndsEvenADeafRun(t *testing.T) {
	fakeCLI(t, `trap 'echo interrupted' INT; echo started; while :; do sleep 0.05; done`)
	ctx, stop := context.WithCancel(t.Context())
	ctx, abort := WithAbort(ctx)
	printed, ended := make(ready, 8), make(chan error)
	go func() {
		_, _, _, err := (&command{environment: newEnvironment()}).Run(ctx, ".", nil, []io.Writer{printed}, nil, nil, "up")
		ended <- err
	}()
	<-printed
	stop()
	<-printed
	select {
	case err := <-ended:
		t.Fatalf("the interrupt has ended it: %v", err)
	case <-time.After(200 * time.Millisecond):
	}
	abort()
	must.Fail(t, <-ended, "killed")
}

func TestAWitnessIsHeldForAsLongAsPulumiLives(t *testing.T) {
	fakeCLI(t, `echo started; exec sleep 60`)
	file := filepath.Join(t.TempDir(), "run")
	w, err := openWitness(t.Context(), file)
	must.Succeed(t, err)
	ctx, stop := context.WithCancel(t.Context())
	printed, ended := make(ready, 1), make(chan error)
	go func() {
		_, _, _, err := (&command{environment: newEnvironment(), witness: w}).Run(ctx, ".", nil, []io.Writer{printed}, nil, nil, "up")
		ended <- err
	}()
	<-printed
	// As when the command is killed, and Pulumi is not.
	w.dismiss()
	if _, err := openWitness(t.Context(), file); !errors.Is(err, errHeld) {
		t.Errorf("got %v", err)
	}
	stop()
	<-ended
	w, err = openWitness(t.Context(), file)
	must.Succeed(t, err)
	w.dismiss()
}
