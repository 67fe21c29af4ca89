package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Command saves the settings and prepares `pulumi` for this stack.
func (s *Stack) Command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	s.Save(t)
	cmd := Command(t, "pulumi", append(args, "--stack", s.StackName, "--config-file", s.File, "--non-interactive")...)
	cmd.Dir = cmp.Or(s.ProjectDir, Root)
	if !s.UsesAWS() && !s.KeepAWS {
		cmd.Env = withoutAWS(t)
	}
	return cmd
}

// withoutAWS is an environment with no credentials of AWS's, and with a plugin that fails if it is started.
func withoutAWS(t *testing.T) []string {
	t.Helper()
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "pulumi-resource-aws"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AWS_") })
	return append(environment, "AWS_EC2_METADATA_DISABLED=true", "PATH="+dir+":"+os.Getenv("PATH"))
}

// TryPulumi runs `pulumi`, and returns all that it printed.
func (s *Stack) TryPulumi(t *testing.T, args ...string) (string, error) {
	t.Helper()
	start := time.Now()
	out, err := s.Command(t, args...).CombinedOutput()
	s.Log.Write(out)
	t.Logf("pulumi %.100s: %s", strings.Join(args, " "), time.Since(start).Round(time.Second))
	return string(out), err
}

// Pulumi is [Stack.TryPulumi] for a command that must succeed.
func (s *Stack) Pulumi(t *testing.T, args ...string) string {
	t.Helper()
	out, err := s.TryPulumi(t, args...)
	if err != nil {
		t.Fatalf("pulumi %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// UpArgs skip the preview, as the Automation API does, so that no guard can lean on it.
func UpArgs(extra ...string) []string {
	return append([]string{"up", "--yes", "--skip-preview"}, extra...)
}

// Up runs an update with no preview, which must succeed.
func (s *Stack) Up(t *testing.T, extra ...string) string {
	t.Helper()
	return s.Pulumi(t, UpArgs(extra...)...)
}

// MustFail runs a command that must fail and say all of want.
func (s *Stack) MustFail(t *testing.T, args []string, want ...string) string {
	t.Helper()
	out, err := s.TryPulumi(t, args...)
	if err == nil {
		t.Fatalf("pulumi %s succeeded:\n%s", strings.Join(args, " "), out)
	}
	for _, text := range want {
		if !strings.Contains(out, text) {
			t.Fatalf("pulumi %s does not say %q:\n%s", strings.Join(args, " "), text, out)
		}
	}
	return out
}

// MustRefuse applies an edit for one command, which must fail and leave every VM as it was.
func (s *Stack) MustRefuse(t *testing.T, edit func(), args []string, want ...string) {
	t.Helper()
	saved, err := json.Marshal(s.Cluster)
	must.Succeed(t, err)
	before := VMs(t)
	edit()
	s.MustFail(t, args, want...)
	s.Cluster = Decode[spec.Cluster](t, saved)
	MustBeUntouched(t, before)
	if after := VMs(t); len(after) != len(before) {
		t.Fatalf("the refused command made a VM: %v", VMNames(t))
	}
}

// MustBeSettled wants a preview with a refresh to be empty.
func (s *Stack) MustBeSettled(t *testing.T) {
	t.Helper()
	s.Pulumi(t, "preview", "--refresh", "--expect-no-changes")
}

// Destroy uses no flag beyond those that a script needs, and allows only the given files to remain.
func (s *Stack) Destroy(t *testing.T, survivors ...string) {
	t.Helper()
	s.Pulumi(t, "destroy", "--yes")
	MustEqual(t, "VMs after the destroy", VMNames(t), nil)
	left := slices.DeleteFunc(DatastoreFiles(t), func(file string) bool { return slices.Contains(s.FilesBefore, file) })
	for _, file := range survivors {
		if !slices.Contains(left, file) {
			t.Fatalf("the disk %s is gone; the datastore has %v", file, left)
		}
		// A disk is a descriptor and its data.
		left = slices.DeleteFunc(left, func(other string) bool { return strings.HasPrefix(other, strings.TrimSuffix(file, ".vmdk")) })
	}
	MustEqual(t, "files after the destroy", left, nil)
}
