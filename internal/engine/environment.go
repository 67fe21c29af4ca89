package engine

import (
	"os"
	"path/filepath"

	"github.com/slipway/slipway/internal/vcenter"
)

// environment is what Pulumi and its plugins get beyond the variables of this process.
type environment struct {
	variables map[string]string
	// files are the contents of those that variables name.
	files map[string][]byte
}

// newEnvironment has what would mean something else in the directory where Pulumi runs.
func newEnvironment() *environment {
	e := &environment{variables: map[string]string{}, files: map[string][]byte{}}
	if backend := os.Getenv("PULUMI_BACKEND_URL"); backend != "" {
		e.variables["PULUMI_BACKEND_URL"] = anchored(backend)
	}
	if file := os.Getenv("PULUMI_CONFIG_PASSPHRASE_FILE"); file != "" {
		if absolute, err := filepath.Abs(file); err == nil {
			e.variables["PULUMI_CONFIG_PASSPHRASE_FILE"] = absolute
		}
	}
	return e
}

// Setenv gives a variable to each later run of Pulumi for this stack, and so to its plugins.
func (s *Stack) Setenv(name, value string) { s.environment.variables[name] = value }

// SetenvFile is Setenv with the path of a file that has this content, and lasts as long as each run.
func (s *Stack) SetenvFile(name string, content []byte) { s.environment.files[name] = content }

// in returns the variables of a run that has a temporary directory of its own. Plugins leave files there, and that
// of Kubernetes an administrator's kubeconfig.
func (e *environment) in(private string) ([]string, error) {
	var list []string
	for name, value := range e.variables {
		list = append(list, name+"="+value)
	}
	for name, content := range e.files {
		file := filepath.Join(private, name)
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return nil, err
		}
		list = append(list, name+"="+file)
	}
	return append(list, "TMPDIR="+private, "TMP="+private, "TEMP="+private, vcenter.TrustBelow(private)), nil
}
