package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestARepairWithoutATerminalShowsItsPlanAndThenRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	if code, out := unattended(t, "repair", "--stack", "prod"); code != 1 || !strings.Contains(out, "cannot run Pulumi") {
		t.Errorf("it has not set out to plan; exit %d:\n%s", code, out)
	}

	nothing, err := os.Open(os.DevNull)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, nothing.Close()) }()
	var out strings.Builder
	cmd := &cobra.Command{}
	cmd.SetIn(nothing)
	cmd.SetOut(&out)
	r, plan := &repair{cmd: cmd, ask: addYesFlag(cmd)}, operations.Plan{}
	must.Fail(t, r.show(plan, "", nil), "pass --yes")
	if out.Len() == 0 || out.String() != plan.Text() {
		t.Errorf("it has shown %q", &out)
	}
	r.ask.yes = true
	must.Succeed(t, r.show(plan, "", nil))
}
