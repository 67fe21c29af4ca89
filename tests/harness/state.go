package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// BackendDir is where the lab's Pulumi backend keeps its files.
func BackendDir() string { return strings.TrimPrefix(os.Getenv("PULUMI_BACKEND_URL"), "file://") }

// AttributesFile is the file of attributes that the backend keeps beside the state.
func (s *Stack) AttributesFile() string {
	return filepath.Join(BackendDir(), ".pulumi", "stacks", "slipway", s.StackName+".json.attrs")
}

// NodeOutput is one entry of the stack's output nodes.
type NodeOutput struct{ Name, Role, Pool, Address, ProviderID string }

// Outputs are those of the stock program.
type Outputs struct {
	Kubeconfig, Endpoint string
	EndpointBackends     []string
	Nodes                []NodeOutput
	CertificateExpiry    map[string]time.Time
	IAMRoles             map[string]string
	ServiceAccountIssuer string
}

// Outputs reads the stack's outputs, with their secrets.
func (s *Stack) Outputs(t *testing.T) Outputs {
	t.Helper()
	return Decode[Outputs](t, Run(t, "pulumi", "stack", "output", "--json", "--show-secrets", "--stack", s.StackName))
}

// Export returns what `pulumi stack export` prints.
func (s *Stack) Export(t *testing.T, flags ...string) []byte {
	t.Helper()
	return Run(t, "pulumi", append([]string{"stack", "export", "--stack", s.StackName}, flags...)...)
}

// URN finds a resource by the end of its type and by its logical name.
func (s *Stack) URN(t *testing.T, kind, name string) string {
	t.Helper()
	urn := regexp.MustCompile(`urn:pulumi:[^"]*:` + regexp.QuoteMeta(kind+"::"+name) + `"`).Find(s.Export(t))
	if urn == nil {
		t.Fatalf("the state has no %s named %s", kind, name)
	}
	return strings.TrimSuffix(string(urn), `"`)
}
