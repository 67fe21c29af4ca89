package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

var record = flag.Bool("record", false, "build the stack local, and keep it as that of the current format")

// releases has a directory for each format, with the stack local as a release left it.
var releases = harness.Testdata("releases")

// recorded is vCenter's share of that, since every plan starts from the VMs' marks.
type recorded struct {
	VMs []recordedVM `json:"vms"`
	// Rule keeps the control planes apart.
	Rule string `json:"rule"`
}

type recordedVM struct {
	Name         string            `json:"name"`
	UUID         string            `json:"uuid"`
	InstanceUUID string            `json:"instanceUuid"`
	Marks        map[string]string `json:"marks"`
}

// TestReleases runs today's code over what each release left. The VMs are made again from their marks and stay off, so
// any step that it wanted to take would show.
func TestReleases(t *testing.T) {
	if *record {
		harness.Setup(t, "record", recordRelease)
	}
	for format := 1; format <= wire.Format; format++ {
		harness.Step(t, "format "+strconv.Itoa(format), func(t *testing.T) {
			s, dir := releasedStack(t, format)
			lendCharts(t, filepath.Join(dir, "..", "charts"))
			restore(t, dir)
			mustOnlyGainTheRelay(t, s, "cluster.cp")
			s.Destroy(t)
		})
	}
}

// mustOnlyGainTheRelay allows the changes that a stack of the first release needs: its Kubernetes provider gives up the
// administrator's key, which it left in temporary files, and its settings are recorded. It takes the logical name of the
// ControlPlane, which is the Foundation's and three characters more.
func mustOnlyGainTheRelay(t *testing.T, s *harness.Stack, controlPlane string, also ...string) {
	t.Helper()
	var stderr bytes.Buffer
	preview := s.Command(t, "preview", "--json")
	preview.Stderr = &stderr
	out, err := preview.Output()
	if err != nil {
		t.Fatalf("the preview fails: %v\n%s\n%s", err, out, &stderr)
	}
	var changes []string
	for _, step := range harness.Decode[struct{ Steps []struct{ Op, URN string } }](t, out).Steps {
		urn := resource.URN(step.URN)
		if !slices.Contains([]string{"same", "read", "refresh"}, step.Op) {
			changes = append(changes, fmt.Sprint(step.Op, " ", urn.Type(), " ", urn.Name()))
		}
	}
	foundation := controlPlane[:len(controlPlane)-len(".cp")]
	harness.MustEqual(t, "changes", changes, append([]string{
		"create slipway:index:AppliedSettings " + foundation,
		"create slipway:index:UpdateEnd " + foundation,
		"create pulumi:providers:slipway " + controlPlane + "-relay",
		"create slipway:index:APIRelay " + controlPlane,
		"update pulumi:providers:kubernetes " + controlPlane,
	}, also...))
}

// vSpherePlugin says which is in use. Each writes a VM's state in its own way.
func vSpherePlugin(t *testing.T) string {
	link, err := exec.LookPath("pulumi-resource-vsphere")
	must.Succeed(t, err)
	program, err := filepath.EvalSymlinks(link)
	must.Succeed(t, err)
	if filepath.Base(filepath.Dir(program)) == "lab.d" {
		return "stand-in"
	}
	return "official"
}

func releasedStack(t *testing.T, format int) (s *harness.Stack, dir string) {
	s = harness.LocalStack(t)
	dir, err := filepath.Abs(filepath.Join(releases, strconv.Itoa(format), vSpherePlugin(t)))
	must.Succeed(t, err)
	s.File, s.KeepFile = filepath.Join(dir, "Pulumi.local.yaml"), true
	return s, dir
}

// lendCharts puts a release's own charts, for the length of a test, at the paths that its state names.
func lendCharts(t *testing.T, from string) {
	charts, err := filepath.Glob(filepath.Join(from, "*"))
	must.Succeed(t, err)
	for _, chart := range charts {
		path := filepath.Join(harness.Root, "tests/lab/charts", filepath.Base(chart))
		// A killed run leaves its copy.
		must.Succeed(t, errors.Join(os.RemoveAll(path), os.CopyFS(path, os.DirFS(chart))))
		t.Cleanup(func() { must.Succeed(t, os.RemoveAll(path)) })
	}
}

func restore(t *testing.T, dir string) {
	data, err := os.ReadFile(filepath.Join(dir, "vcenter.json"))
	must.Succeed(t, err)
	site, vc := harness.Decode[recorded](t, data), harness.Administer(t)
	rule := &types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: types.ClusterRuleInfo{Name: site.Rule, Enabled: new(true)}}
	for _, vm := range site.VMs {
		ref, err := vc.Clone(t.Context(), vm.Name, types.VirtualMachineCloneSpec{Config: &types.VirtualMachineConfigSpec{
			Uuid: vm.UUID, InstanceUuid: vm.InstanceUUID, ExtraConfig: object.OptionValueListFromMap(vm.Marks),
		}})
		must.Succeed(t, err)
		if harness.PoolOf("local", vm.Name) == spec.ControlPlanePool {
			rule.Vm = append(rule.Vm, ref)
		}
	}
	task, err := vc.Rack(t).Reconfigure(t.Context(), &types.ClusterConfigSpecEx{
		RulesSpec: []types.ClusterRuleSpec{{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}, Info: rule}},
	}, true)
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(t.Context()))
	harness.Run(t, "pulumi", "stack", "import", "--stack", "local", "--file", filepath.Join(dir, "state.json"))
}

func recordRelease(t *testing.T) {
	s, dir := releasedStack(t, wire.Format)
	if _, err := os.Stat(filepath.Join(dir, "state.json")); err == nil {
		t.Fatalf("%s is a release's, and stays as it is", dir)
	}
	local, err := os.ReadFile(filepath.Join(harness.Root, harness.LocalFile))
	must.Succeed(t, errors.Join(err, os.MkdirAll(dir, 0o755)))
	const lasting = "    # Or their renewal would be a change.\n    certificates:\n      validity: 3600d\n"
	must.Succeed(t, os.WriteFile(s.File, append(local, lasting...), 0o644))
	s.Up(t)
	s.MustBeWhole(t)

	vc := harness.Administer(t)
	config, err := vc.Rack(t).Configuration(t.Context())
	must.Succeed(t, err)
	site := recorded{Rule: config.Rule[0].GetClusterRuleInfo().Name}
	for _, name := range harness.VMNames(t) {
		vm, marks := vc.VM(t, name).Config, map[string]string{}
		for key, value := range object.OptionValueList(vm.ExtraConfig).StringMap() {
			if strings.HasPrefix(key, "slipway.") {
				marks[key] = value
			}
		}
		site.VMs = append(site.VMs, recordedVM{name, vm.Uuid, vm.InstanceUuid, marks})
	}
	harness.WriteJSON(t, filepath.Join(dir, "vcenter.json"), site)
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "state.json"), s.Export(t), 0o644))
	s.Destroy(t)
}
