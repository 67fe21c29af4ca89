package e2e

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

var question = regexp.MustCompile(`(password|to go on): $`)

// typist answers when it is asked.
type typist struct {
	screen   []byte
	keyboard io.Writer
	answer   string
}

func (t *typist) Write(text []byte) (int, error) {
	t.screen = append(t.screen, text...)
	if question.Match(t.screen) {
		_, err := io.WriteString(t.keyboard, t.answer+"\n")
		return len(text), err
	}
	return len(text), nil
}

// onTerminal runs a command that asks one question.
func onTerminal(t *testing.T, cli harness.CLI, args, answer string) (string, error) {
	plain := cli.Command(t)
	cmd := harness.Command(t, "script", "--quiet", "--return", "--command",
		`timeout --foreground 4m "$SLIPWAY" `+args+" --stack "+cli.StackName, os.DevNull)
	keyboard, err := cmd.StdinPipe()
	must.Succeed(t, err)
	user := &typist{keyboard: keyboard, answer: answer}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = plain.Dir, append(plain.Env, "SLIPWAY="+cli.Program, "TERM=screen"), user, user
	err = cmd.Run()
	return string(user.screen), err
}

// TestSoakOperator has the parts of the command that need a terminal, or a long wait.
func TestSoakOperator(t *testing.T) {
	s := harness.SoakStack(t, "operator", 1, 1)
	cli := harness.InstalledCLI(t, s)

	harness.Step(t, "init asks for the password, and stores it", func(t *testing.T) {
		password := os.Getenv(spec.PasswordVariable)
		t.Setenv(spec.PasswordVariable, "")
		dir := t.TempDir()
		out, err := onTerminal(t, cli, "init --stack-dir '"+dir+`' --cluster "Rack A" --datastore vsan-1 --network apps-seg --template `+harness.GoodTemplate+
			" --kubernetes-version v1.34.3 --subnet 10.20.0.0/24 --gateway 10.20.0.1 --dns 10.20.0.2 --addresses 10.20.0.20-10.20.0.49 --endpoint 10.20.0.10"+
			" --folder '' --endpoint-type keepalived --pod-network flannel --control-planes 1 --workers 1", password)
		text, readErr := os.ReadFile(filepath.Join(dir, "Pulumi.operator.yaml"))
		if err != nil || readErr != nil || !strings.Contains(string(text), "secure:") || strings.Contains(string(text), password) {
			t.Fatalf("%v, %v:\n%s\n%s", err, readErr, out, text)
		}
		cli.Exits(t, 0, "doctor --stack-dir "+dir)
	})
	created := harness.Step(t, "a terminal is asked, and sees each node's line rewritten", func(t *testing.T) {
		if out, err := onTerminal(t, cli, "up", "no"); err == nil || !strings.Contains(out, "Carry this out?") || len(harness.VMNames(t)) > 0 {
			t.Fatalf("after a no: %v, %v\n%s", err, harness.VMNames(t), out)
		}
		if out, err := onTerminal(t, cli, "up", "yes"); err != nil || !strings.Contains(out, "\x1b[1F\x1b[J") ||
			!strings.Contains(out, "running kubeadm") {
			t.Fatalf("after a yes: %v\n%q", err, out)
		}
		s.MustBeWhole(t)
	})
	harness.Step(t, "several stacks stop at the first that is not healthy", func(t *testing.T) {
		later := &harness.Stack{StackName: "later", Cluster: s.Cluster, File: filepath.Join(filepath.Dir(s.File), "Pulumi.later.yaml")}
		later.Name = later.StackName
		later.Init(t)
		later.Save(t)
		before := harness.VMNames(t)
		worker := harness.InPool(before, "general")[0]
		harness.Lab(t, "vm", "off", worker)
		harness.AwaitReadiness(t, s.Client(t), worker, false)
		harness.CLI{Stack: later, Program: cli.Program}.Exits(t, 1, "up --yes --stack operator", worker, "Stopped at operator, before later")
		harness.MustEqual(t, "VMs", harness.VMNames(t), before)
	}, created)
	harness.Step(t, "a destroy wants the stack's name", func(t *testing.T) {
		if out, err := onTerminal(t, cli, "destroy", "yes"); err == nil || len(harness.VMNames(t)) == 0 {
			t.Fatalf("a yes was enough:\n%s", out)
		}
		if out, err := onTerminal(t, cli, "destroy", "operator"); err != nil || len(harness.VMNames(t)) > 0 {
			t.Fatalf("%v, and %v are left:\n%s", err, harness.VMNames(t), out)
		}
	}, created)
}
