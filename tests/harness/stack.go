package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Stack is a Pulumi stack, used through the command line alone. A test edits its settings and then runs a command.
type Stack struct {
	StackName string
	// Cluster is written to File before each command.
	spec.Cluster
	// Secrets are then set with `pulumi config set --secret`, by path.
	Secrets map[string]spec.Text
	File    string
	// KeepFile says that File is never written from Cluster, because it is tracked or the test writes it.
	KeepFile bool
	// ProjectDir has the Pulumi.yaml of the program to run. The default is the checkout.
	ProjectDir string
	// KeepAWS gives the lab's AWS account to a program whose settings do not ask for it.
	KeepAWS bool
	// Log has all that Pulumi has printed.
	Log bytes.Buffer
	// FilesBefore were on the datastore before the stack was made.
	FilesBefore []string
	// broken says that a failed [Stack.Change] could not be taken back.
	broken bool
}

// LocalStack is the stack local, from the tracked file. The lab must be empty, and is emptied when the test ends.
func LocalStack(t *testing.T) *Stack {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the lab")
	}
	if names := VMNames(t); len(names) > 0 {
		t.Fatalf("the lab is not empty: %v", names)
	}
	report, err := stackfile.CheckFile(filepath.Join(Root, LocalFile))
	must.Succeed(t, errors.Join(err, report.Problems.Err()))
	s := &Stack{StackName: "local", Cluster: report.Cluster, File: LocalFile, KeepFile: true, FilesBefore: DatastoreFiles(t)}
	t.Cleanup(func() {
		for _, name := range VMNames(t) {
			if t.Failed() {
				// One that never booted has none.
				out, _ := Command(t, "lab", "vm", "log", name).CombinedOutput()
				journal := strings.Split(string(out), "\n")
				t.Logf("the end of the journal of %s:\n%s", name, strings.Join(journal[max(0, len(journal)-15):], "\n"))
			}
			Lab(t, "vm", "delete", name)
		}
	})
	return s
}

// NewStack is a copy of local with other counts, under its own name.
func NewStack(t *testing.T, name string, controlPlanes, workers int) *Stack {
	t.Helper()
	s := LocalStack(t)
	s.StackName, s.Name, s.File = name, name, filepath.Join(t.TempDir(), "Pulumi."+name+".yaml")
	s.KeepFile, s.Bootstrap.Timeout = false, spec.Duration(6*time.Minute)
	s.ControlPlane.Replicas, s.Addons = &controlPlanes, nil
	s.EditPool(func(p *spec.WorkerPool) { p.Replicas = &workers })
	s.Init(t)
	return s
}

// SoakStack is [NewStack] for a scenario that runs only with -soak.
func SoakStack(t *testing.T, name string, controlPlanes, workers int) *Stack {
	t.Helper()
	OnlyInSoak(t)
	return NewStack(t, name, controlPlanes, workers)
}

// LightStack has one real control plane, and workers that are goroutines of the lab's.
func LightStack(t *testing.T, workers int) *Stack {
	t.Helper()
	s := NewStack(t, "light"+strconv.Itoa(workers), 1, workers)
	s.PodSubnet = netip.MustParsePrefix("10.240.0.0/13")
	// They run no pod: neither a probe, nor CoreDNS.
	s.Bootstrap.SkipNetworkCheck = true
	s.EditPool(func(p *spec.WorkerPool) {
		p.Image = spec.Image{Template: "light-kube-v1.34.3"}
		p.Taints = []spec.Taint{{Key: "example.test/light", Effect: "NoSchedule"}}
		// They have no card, so their subnet need not exist.
		p.Network = Decode[spec.Network](t, []byte(`{"name": "apps-seg-b", "subnet": "10.24.0.0/22", "gateway": "10.24.0.1", "addresses": ["10.24.0.10-10.24.3.250"]}`))
	})
	return s
}

// Init makes the stack in the lab's backend, and removes it when the test ends.
func (s *Stack) Init(t *testing.T) {
	t.Helper()
	name := s.StackName
	file := filepath.Join(Root, "stacks", "Pulumi."+name+".yaml")
	if _, err := os.Stat(file); err == nil {
		t.Fatalf("the test would delete %s; give its stack another name", file)
	}
	Run(t, "pulumi", "stack", "init", name, "--no-select", "--non-interactive")
	// The salt of local stands in for the one that init has just made.
	must.Succeed(t, os.Remove(file))
	t.Cleanup(func() { Run(t, "pulumi", "stack", "rm", name, "--yes", "--force", "--non-interactive") })
}

// EditPool edits the worker pool general.
func (s *Stack) EditPool(edit func(*spec.WorkerPool)) {
	pool := s.WorkerPools["general"]
	edit(&pool)
	s.WorkerPools["general"] = pool
}

// UseVersion sets the version of Kubernetes, and the lab's template for it.
func (s *Stack) UseVersion(version string) {
	s.KubernetesVersion, s.Image.Template = spec.MustVersion(version), "debian-kube-"+version
}

// RememberSettings returns a function that puts the settings back as they are now.
func (s *Stack) RememberSettings(t *testing.T) func() {
	saved, err := json.Marshal(s.Cluster)
	must.Succeed(t, err)
	secrets := maps.Clone(s.Secrets)
	return func() { s.Cluster, s.Secrets = Decode[spec.Cluster](t, saved), maps.Clone(secrets) }
}

// SaltLine matches the passphrase's salt in a stack file.
var SaltLine = regexp.MustCompile(`(?m)^encryptionsalt: .*\n`)

// Save writes the stack's file.
func (s *Stack) Save(t *testing.T) {
	t.Helper()
	if !s.KeepFile {
		local, err := os.ReadFile(filepath.Join(Root, LocalFile))
		must.Succeed(t, err)
		config, err := json.Marshal(map[string]spec.Cluster{stackfile.ClusterKey: s.Cluster})
		must.Succeed(t, err)
		must.Succeed(t, os.WriteFile(s.File, slices.Concat(SaltLine.Find(local), []byte("config: "), config), 0o600))
		for path, value := range s.Secrets {
			Run(t, "pulumi", "config", "set", "--stack", s.StackName, "--config-file", s.File, "--secret", "--path", "--",
				"cluster."+path, string(value))
		}
	}
}

// SetInFile edits a stack file that has [Stack.KeepFile], with `pulumi config set`.
func (s *Stack) SetInFile(t *testing.T, path, value string) {
	t.Helper()
	Run(t, "pulumi", "config", "set", "--stack", s.StackName, "--config-file", s.File, "--path", "cluster."+path, value)
	report, err := stackfile.CheckFile(s.File)
	must.Succeed(t, err)
	s.Cluster = report.Cluster
}
