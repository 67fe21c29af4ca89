// Package maintenancetest runs the maintenance agent, or one of its verbs, in a guest of package guesttest.
package maintenancetest

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
)

// Run runs a request's script as the agent would, with no protocol around it. A failure is a *maintenance.VerbError.
func Run(t *testing.T, g *guesttest.Guest, request maintenance.Request) ([]byte, error) {
	t.Helper()
	script, err := request.Verb.Script()
	if err == nil {
		err = errors.Join(os.RemoveAll(g.Path("work/files")), os.Mkdir(g.Path("work/files"), 0o700))
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range request.Files {
		g.Write("work/files/"+name, string(content))
	}
	g.Write("verb", string(script))
	g.Write("run-verb", `umask 077; cd files && sh "$GUEST/verb" >"$GUEST/answer"`)
	stderr, err := g.Start("run-verb").Wait()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, &maintenance.VerbError{Status: exit.ExitCode(), Stderr: strings.TrimSpace(stderr)}
	}
	return []byte(g.Read("answer")), err
}
