package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// newSite is the project examples/newsite, with a stack in a directory of its own.
type newSite struct {
	dir     string
	cluster spec.Cluster
	site    struct {
		Region, VPC, Datacenter, Folder string
		Subnets                         map[string]string
		Clients                         []string
	}
}

func prepareNewSite(t *testing.T) *newSite {
	harness.OnlyInSoak(t)
	local := harness.LocalStack(t)
	account := local.UseAWS(t)
	p := &newSite{dir: t.TempDir(), cluster: local.Cluster}
	p.cluster.Name, p.cluster.Addons, p.cluster.Placement.Folder = "site", nil, ""
	p.cluster.ControlPlane.Replicas = new(1)
	p.cluster.WorkerPools = map[string]spec.WorkerPool{"general": {}}
	// The program fills in the rest.
	p.cluster.Endpoint.AWS.VPC, p.cluster.Endpoint.AWS.Internal.Subnets = "", nil
	p.site.Region, p.site.VPC, p.site.Datacenter, p.site.Folder = account.Region, account.VPC, "North Lab", "Made Here"
	p.site.Subnets = map[string]string{account.Region + "a": "10.30.8.0/24"}
	p.site.Clients = []string{harness.Deployer[0].CIDRs[0].String()}

	program := filepath.Join(p.dir, "program")
	harness.Run(t, "go", "build", "-ldflags", "-w -s", "-o", program, "./examples/newsite")
	harness.WriteJSON(t, filepath.Join(p.dir, "Pulumi.yaml"), map[string]any{
		"name": "newsite", "runtime": map[string]any{"name": "go", "options": map[string]string{"binary": program}},
	})
	p.must(t, "pulumi", "stack", "init", "site")
	t.Cleanup(func() { p.must(t, "pulumi", "stack", "rm", "--yes", "--force") })
	return p
}

// save keeps the salt that Pulumi has written.
func (p *newSite) save(t *testing.T) {
	file := filepath.Join(p.dir, "Pulumi.site.yaml")
	before, err := os.ReadFile(file)
	must.Succeed(t, err)
	config, err := json.Marshal(map[string]any{stackfile.ClusterKey: p.cluster, "newsite:site": p.site})
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(file, slices.Concat(harness.SaltLine.Find(before), []byte("config: "), config), 0o600))
}

func (p *newSite) try(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	cmd := harness.Command(t, program, args...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	t.Logf("%s %s:\n%s", program, strings.Join(args, " "), out)
	return strings.Join(strings.Fields(string(out)), " "), err
}

func (p *newSite) must(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := p.try(t, program, args...)
	must.Succeed(t, err)
	return out
}

func wantAll(t *testing.T, out string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			t.Errorf("the output lacks %q", part)
		}
	}
}

// TestSoakNewSite builds a cluster in subnets and a folder that the same program makes, with its own providers.
func TestSoakNewSite(t *testing.T) {
	p := prepareNewSite(t)
	p.save(t)

	harness.Step(t, "the first preview shows every resource, and says which checks wait", func(t *testing.T) {
		wantAll(t, p.must(t, "pulumi", "preview", "--diff"),
			"aws:lb/loadBalancer:LoadBalancer", "site-cp-0-g1", "site-general-0-g1", "10.20.0.20",
			"Not known yet: endpoint.aws.internal.subnets[0]", "placement.folder: ", "checks it again before the first VM")
	})
	harness.Step(t, "slipway plan names the machines", func(t *testing.T) {
		wantAll(t, p.must(t, "slipway", "plan"), "site-cp-0-g1", "site-general-0-g1", "placement.folder")
	})
	harness.Step(t, "a check that waited runs before the first VM", func(t *testing.T) {
		p.cluster.Endpoint.AWS.Internal.SecurityGroups = []string{"sg-00000000000000000"}
		p.save(t)
		out, err := p.try(t, "pulumi", "up", "--yes", "--skip-preview")
		p.cluster.Endpoint.AWS.Internal.SecurityGroups = nil
		p.save(t)
		if err == nil {
			t.Error("the update has succeeded")
		}
		wantAll(t, out, "endpoint.aws.internal.securityGroups[0]")
		harness.MustEqual(t, "VMs after the refusal", harness.VMNames(t), nil)
	})
	harness.Setup(t, "slipway up builds the cluster there", func(t *testing.T) {
		p.must(t, "slipway", "up", "--yes")
		p.must(t, "slipway", "status")
		inFolder, err := harness.Administer(t).Finder.VirtualMachineList(t.Context(), "/North Lab/vm/Made Here/site-*")
		if err != nil || len(inFolder) != 2 {
			t.Errorf("the folder has %v: %v", inFolder, err)
		}
		p.must(t, "pulumi", "preview", "--expect-no-changes")
	})
	harness.Step(t, "a subnet that is not known yet replaces nothing", func(t *testing.T) {
		before := harness.VMs(t)
		p.site.Subnets[p.site.Region+"b"] = "10.30.9.0/24"
		p.save(t)
		out := p.must(t, "pulumi", "preview")
		wantAll(t, out, "Not known yet: endpoint.aws.internal.subnets[1]")
		if strings.Contains(out, "to replace") || strings.Contains(out, "to delete") {
			t.Error("the preview replaces or deletes something")
		}
		p.must(t, "pulumi", "up", "--yes", "--skip-preview")
		harness.MustBeUntouched(t, before)
	})
	harness.Step(t, "a destroy takes the cluster out first", func(t *testing.T) {
		p.must(t, "pulumi", "destroy", "--yes", "--skip-preview")
		harness.MustEqual(t, "VMs after the destroy", harness.VMNames(t), nil)
		if _, err := harness.Administer(t).Finder.Folder(t.Context(), "/North Lab/vm/Made Here"); err == nil {
			t.Error("the folder is left")
		}
		if left := harness.AWSResources(t); len(left) > 0 {
			t.Errorf("AWS still has %v", left)
		}
	})
}
