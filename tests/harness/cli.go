package harness

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// CLI is the command `slipway` as a user has it: in a directory with only a stack file, and with no Go.
type CLI struct {
	*Stack
	Program string
}

// InstalledCLI packs a release archive with `make dist`, and takes the command out of it.
func InstalledCLI(t *testing.T, s *Stack) CLI {
	dist := t.TempDir()
	Run(t, "make", "dist", "PLATFORMS=linux/amd64", "VERSION=v0.0.0-test", "DIST="+dist)
	Run(t, "sh", "-c", `cd "$0" && sha256sum --check --strict checksums.txt && tar -xzf slipway_v0.0.0-test_linux_amd64.tar.gz`, dist)
	return CLI{Stack: s, Program: filepath.Join(dist, "slipway")}
}

// BuiltCLI uses the command that the suite has built, with an empty cache.
func BuiltCLI(t *testing.T, s *Stack) CLI {
	program, err := exec.LookPath("slipway")
	must.Succeed(t, err)
	link := filepath.Join(t.TempDir(), "slipway")
	must.Succeed(t, os.Symlink(program, link))
	return CLI{Stack: s, Program: link}
}

// Command saves the settings and prepares `slipway` for this stack.
func (cli CLI) Command(t *testing.T, args ...string) *exec.Cmd {
	cli.Save(t)
	cmd := Command(t, cli.Program, append(args, "--stack", cli.StackName)...)
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "go"))
		return err == nil
	})
	cmd.Dir, cmd.Env = filepath.Dir(cli.File), append(os.Environ(), "PATH="+strings.Join(path, ":"), "XDG_CACHE_HOME="+cli.Program+".cache")
	return cmd
}

// Exits wants a code and some parts of standard error, and returns standard output.
func (cli CLI) Exits(t *testing.T, code int, args string, says ...string) []byte {
	t.Helper()
	cmd, start := cli.Command(t, strings.Fields(args)...), time.Now()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	cli.Log.Write(slices.Concat(out, stderr.Bytes()))
	t.Logf("slipway %s: %s", args, time.Since(start).Round(time.Second))
	if cmd.ProcessState.ExitCode() != code ||
		slices.ContainsFunc(says, func(part string) bool { return !strings.Contains(stderr.String(), part) }) {
		t.Fatalf("got %v, want the code %d and %q:\n%s%s", err, code, says, out, &stderr)
	}
	return out
}

// Shows wants a code and some parts of all that a command prints, in which any space is a single one. A miss ends no test.
func (cli CLI) Shows(t *testing.T, code int, args string, parts ...string) {
	t.Helper()
	cmd := cli.Command(t, strings.Fields(args)...)
	out, err := cmd.CombinedOutput()
	t.Logf("slipway %s:\n%s", args, out)
	if cmd.ProcessState.ExitCode() != code {
		t.Errorf("slipway %s: got %v, want the code %d", args, err, code)
	}
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), part) {
			t.Errorf("slipway %s does not say %q", args, part)
		}
	}
}

// During starts an update, and acts on its process at the first line of progress that has the text.
func (cli CLI) During(t *testing.T, text string, act func(*os.Process)) string {
	t.Helper()
	cmd := cli.Command(t, "up", "--yes")
	stderr, err := cmd.StderrPipe()
	must.Succeed(t, errors.Join(err, cmd.Start()))
	var out strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); out.WriteString(lines.Text() + "\n") {
		if strings.Contains(lines.Text(), text) && !strings.Contains(out.String(), text) {
			act(cmd.Process)
		}
	}
	if cmd.Wait() == nil || !strings.Contains(out.String(), text) {
		t.Fatalf("the update was not ended at %q:\n%s", text, &out)
	}
	return out.String()
}

// Slipway runs the suite's command in the checkout, and returns its standard output. It must succeed.
func (s *Stack) Slipway(t *testing.T, args ...string) string {
	t.Helper()
	s.Save(t)
	return string(Run(t, "slipway", append(args, "--stack", s.StackName, "--stack-dir", filepath.Dir(s.File))...))
}

// TrySlipway runs the command in the directory of the stack's file, and returns its standard output and error.
func (s *Stack) TrySlipway(t *testing.T, args ...string) (out []byte, complaints string, err error) {
	t.Helper()
	s.Save(t)
	cmd := Command(t, "slipway", append(args, "--stack", s.StackName)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = filepath.Dir(s.File), &stderr
	out, err = cmd.Output()
	return out, stderr.String(), err
}

// Backup takes a snapshot of etcd with `slipway backup`, and returns its file.
func (s *Stack) Backup(t *testing.T) string {
	t.Helper()
	file := filepath.Join(filepath.Dir(t.TempDir()), s.StackName+".db")
	t.Log(string(Run(t, "slipway", "backup", file, "--stack", s.StackName)))
	return file
}
