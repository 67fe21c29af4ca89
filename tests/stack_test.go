package tests

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
)

const localFile = "stacks/Pulumi.local.yaml"

// stack is a Pulumi stack, used through the command line alone.
type stack struct {
	name string
	// Cluster is written to file before each command.
	spec.Cluster
	// secrets are then set with `pulumi config set --secret`, by path.
	secrets map[string]spec.Text
	file    string
	// kept says that the file is tracked, and so is never written.
	kept bool
	// log has all that Pulumi has printed.
	log bytes.Buffer
	// filesBefore were on the datastore before the stack was made.
	filesBefore []string
}

// localStack is the stack local, from the tracked file.
func localStack(t *testing.T) *stack {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the lab")
	}
	if names := vmNames(t); len(names) > 0 {
		t.Fatalf("the lab is not empty: %v", names)
	}
	report, err := stackfile.CheckFile(filepath.Join(root, localFile))
	must.Succeed(t, errors.Join(err, report.Problems.Err()))
	s := &stack{name: "local", Cluster: report.Cluster, file: localFile, kept: true, filesBefore: datastoreFiles(t)}
	t.Cleanup(func() {
		for _, name := range vmNames(t) {
			if t.Failed() {
				// One that never booted has none.
				out, _ := command(t, "lab", "vm", "log", name).CombinedOutput()
				journal := strings.Split(string(out), "\n")
				t.Logf("the end of the journal of %s:\n%s", name, strings.Join(journal[max(0, len(journal)-15):], "\n"))
			}
			lab(t, "vm", "delete", name)
		}
	})
	return s
}

// newStack is a copy of local with other counts, under its own name.
func newStack(t *testing.T, name string, controlPlanes, workers int) *stack {
	t.Helper()
	s := localStack(t)
	s.name, s.Name, s.file = name, name, filepath.Join(t.TempDir(), "Pulumi."+name+".yaml")
	s.kept, s.Bootstrap.Timeout = false, spec.Duration(6*time.Minute)
	s.ControlPlane.Replicas, s.Addons = &controlPlanes, nil
	s.pool(func(p *spec.WorkerPool) { p.Replicas = &workers })
	s.initialise(t)
	return s
}

func (s *stack) initialise(t *testing.T) {
	t.Helper()
	name := s.name
	file := filepath.Join(root, "stacks", "Pulumi."+name+".yaml")
	if _, err := os.Stat(file); err == nil {
		t.Fatalf("the test would delete %s; give its stack another name", file)
	}
	run(t, "pulumi", "stack", "init", name, "--no-select", "--non-interactive")
	// The salt of local stands in for the one that init has just made.
	must.Succeed(t, os.Remove(file))
	t.Cleanup(func() { run(t, "pulumi", "stack", "rm", name, "--yes", "--force", "--non-interactive") })
}

// pool edits the pool general.
func (s *stack) pool(edit func(*spec.WorkerPool)) {
	pool := s.WorkerPools["general"]
	edit(&pool)
	s.WorkerPools["general"] = pool
}

var saltLine = regexp.MustCompile(`(?m)^encryptionsalt: .*\n`)

// save writes the stack's file.
func (s *stack) save(t *testing.T) {
	t.Helper()
	if !s.kept {
		local, err := os.ReadFile(filepath.Join(root, localFile))
		must.Succeed(t, err)
		config, err := json.Marshal(map[string]spec.Cluster{stackfile.ClusterKey: s.Cluster})
		must.Succeed(t, err)
		must.Succeed(t, os.WriteFile(s.file, slices.Concat(saltLine.Find(local), []byte("config: "), config), 0o600))
		for path, value := range s.secrets {
			run(t, "pulumi", "config", "set", "--stack", s.name, "--config-file", s.file, "--secret", "--path", "--", "cluster."+path, string(value))
		}
	}
}

func (s *stack) command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	s.save(t)
	cmd := command(t, "pulumi", append(args, "--stack", s.name, "--config-file", s.file, "--non-interactive")...)
	if !s.UsesAWS() {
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

func (s *stack) try(t *testing.T, args ...string) (string, error) {
	t.Helper()
	start := time.Now()
	out, err := s.command(t, args...).CombinedOutput()
	s.log.Write(out)
	t.Logf("pulumi %.100s: %s", strings.Join(args, " "), time.Since(start).Round(time.Second))
	return string(out), err
}

func (s *stack) must(t *testing.T, args ...string) string {
	t.Helper()
	out, err := s.try(t, args...)
	if err != nil {
		t.Fatalf("pulumi %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// upArgs skip the preview, as the Automation API does, so that no guard can lean on it.
func upArgs(extra ...string) []string {
	return append([]string{"up", "--yes", "--skip-preview"}, extra...)
}

func (s *stack) up(t *testing.T, extra ...string) string {
	t.Helper()
	return s.must(t, upArgs(extra...)...)
}

// fails runs a command that must fail and say all of want.
func (s *stack) fails(t *testing.T, args []string, want ...string) string {
	t.Helper()
	out, err := s.try(t, args...)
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

// refuses applies an edit for one command, which must fail and leave every VM as it was.
func (s *stack) refuses(t *testing.T, edit func(), args []string, want ...string) {
	t.Helper()
	saved, err := json.Marshal(s.Cluster)
	must.Succeed(t, err)
	before := vms(t)
	edit()
	s.fails(t, args, want...)
	s.Cluster = decode[spec.Cluster](t, saved)
	mustBeUntouched(t, before)
	if after := vms(t); len(after) != len(before) {
		t.Fatalf("the refused command made a VM: %v", vmNames(t))
	}
}

// mustBeUntouched fails unless each VM is still there and has neither stopped nor rebooted.
func mustBeUntouched(t *testing.T, before []vm) {
	t.Helper()
	after := vms(t)
	for _, old := range before {
		if !slices.ContainsFunc(after, func(now vm) bool {
			return now.UUID == old.UUID && now.Boots == old.Boots && now.PowerState == old.PowerState
		}) {
			t.Fatalf("%s was deleted, stopped or rebooted", old.Name)
		}
	}
}

// watch runs an update and calls react at the first line that matches.
func (s *stack) watch(t *testing.T, pattern string, react func(*os.Process)) (string, error) {
	t.Helper()
	cmd := s.command(t, upArgs()...)
	reader, writer, err := os.Pipe()
	must.Succeed(t, err)
	cmd.Stdout, cmd.Stderr = writer, writer
	must.Succeed(t, errors.Join(cmd.Start(), writer.Close()))
	ended := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		ended <- errors.Join(err, reader.SetReadDeadline(time.Now().Add(time.Second)))
	}()

	var out strings.Builder
	stage, reached := regexp.MustCompile(pattern), false
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		out.WriteString(lines.Text() + "\n")
		if !reached && stage.MatchString(lines.Text()) {
			reached = true
			react(cmd.Process)
		}
	}
	err = errors.Join(<-ended, reader.Close())
	s.log.WriteString(out.String())
	if !reached {
		t.Fatalf("the update never reached %q: %v\n%s", pattern, err, &out)
	}
	return out.String(), err
}

// killAt kills an update at a stage, and then does the documented recovery's first step.
func (s *stack) killAt(t *testing.T, pattern string) {
	t.Helper()
	s.killAfter(t, pattern, 0)
}

func (s *stack) killAfter(t *testing.T, pattern string, delay time.Duration) {
	t.Helper()
	out, err := s.watch(t, pattern, func(p *os.Process) {
		time.Sleep(delay)
		must.Succeed(t, p.Kill())
	})
	if err == nil {
		t.Fatalf("the update ended before it was killed at %q:\n%s", pattern, out)
	}
	t.Logf("killed at %q", pattern)
	// The manual's steps after a kill.
	if info, err := os.Stat(s.sidecar()); err == nil && info.Size() == 0 {
		t.Log("the kill has left the backend's attributes empty")
		must.Succeed(t, os.Remove(s.sidecar()))
	}
	run(t, "pulumi", "cancel", "--yes", "--stack", s.name, "--non-interactive")
}

func backendDir() string { return strings.TrimPrefix(os.Getenv("PULUMI_BACKEND_URL"), "file://") }

// sidecar is the file of attributes that the backend keeps beside the state.
func (s *stack) sidecar() string {
	return filepath.Join(backendDir(), ".pulumi", "stacks", "slipway", s.name+".json.attrs")
}

func (s *stack) mustBeSettled(t *testing.T) {
	t.Helper()
	s.must(t, "preview", "--refresh", "--expect-no-changes")
}

// destroy uses no flag beyond those that a script needs, and allows only the given files to remain.
func (s *stack) destroy(t *testing.T, survivors ...string) {
	t.Helper()
	s.must(t, "destroy", "--yes")
	mustEqual(t, "VMs after the destroy", vmNames(t), nil)
	left := slices.DeleteFunc(datastoreFiles(t), func(file string) bool { return slices.Contains(s.filesBefore, file) })
	for _, file := range survivors {
		if !slices.Contains(left, file) {
			t.Fatalf("the disk %s is gone; the datastore has %v", file, left)
		}
		// A disk is a descriptor and its data.
		left = slices.DeleteFunc(left, func(other string) bool { return strings.HasPrefix(other, strings.TrimSuffix(file, ".vmdk")) })
	}
	mustEqual(t, "files after the destroy", left, nil)
}

type nodeOutput struct{ Name, Role, Pool, Address, ProviderID string }

type outputs struct {
	Kubeconfig, Endpoint string
	EndpointBackends     []string
	Nodes                []nodeOutput
	CertificateExpiry    map[string]time.Time
	IAMRoles             map[string]string
	ServiceAccountIssuer string
}

func (s *stack) outputs(t *testing.T) outputs {
	t.Helper()
	return decode[outputs](t, run(t, "pulumi", "stack", "output", "--json", "--show-secrets", "--stack", s.name))
}

func (s *stack) export(t *testing.T, flags ...string) []byte {
	t.Helper()
	return run(t, "pulumi", append([]string{"stack", "export", "--stack", s.name}, flags...)...)
}

// urn finds a resource by the end of its type and by its logical name.
func (s *stack) urn(t *testing.T, kind, name string) string {
	t.Helper()
	urn := regexp.MustCompile(`urn:pulumi:[^"]*:` + regexp.QuoteMeta(kind+"::"+name) + `"`).Find(s.export(t))
	if urn == nil {
		t.Fatalf("the state has no %s named %s", kind, name)
	}
	return strings.TrimSuffix(string(urn), `"`)
}

func (s *stack) backup(t *testing.T) string {
	t.Helper()
	file := filepath.Join(filepath.Dir(t.TempDir()), s.name+".db")
	t.Log(string(run(t, "slipway", "backup", file, "--stack", s.name)))
	return file
}
