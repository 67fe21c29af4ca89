package stackfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func utf16(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }

func TestWhatPulumiWouldIgnoreIsAProblem(t *testing.T) {
	for _, tc := range []struct{ name, text, field, message, remedy string }{
		{"all pools", edit("    workerPools:\n      general", "workerPools:\n  general"), "workerPools", "outside config, on line 11", "under " + ClusterKey},
		{"only their key", edit("    workerPools:", "workerPools:"), "workerPools", "outside config", "under " + ClusterKey},
		{"one pool", sample + "x-large: &large {replicas: 3}\n", "x-large", "outside config", "a pool under workerPools"},
		{"a pool's key", sample + "replicas: 3\n", "replicas", "outside config", "workerPools.<name>"},
		{"the protection", "deletionProtection: true\n" + sample, "deletionProtection", "outside config", "under " + ClusterKey},
		{"another namespace", sample + "policy:production: true\n", "policy:production", "outside config", "under config:"},
		{"misspelt", sample + "encryptionSalt: a\n", "encryptionSalt", "outside config", "did you mean encryptionsalt?"},
		{"after a password", sample + "  vsphere:password:\n    secure: v1:abc\n    deletionProtection: true\n", spec.PasswordField, "beside secure", "under " + ClusterKey},
		{"an IPv6 address", edit("vc.example.test", "[2001:db8::7]"), spec.ServerField, "is a list", "in quotes"},
		{"a second document", sample + "---\n    deletionProtection: true\n", "line 13", "ignores everything", "indent it"},
		{"a third", sample + "---\n---\na: b\n", "line 14", "ignores everything", "indent it"},
		{"a broken one", sample + "...\n  a: b\n c: [\n", "", "ignores the end of the file", "remove the line"},
		{"UTF-16 without a mark", utf16(sample), "line 1", "NUL byte", "UTF-8"},
		{"UTF-16 appended", sample + "\xff\xfe" + utf16("    deletionProtection: true\r\n"), "line 13", "NUL byte", "PowerShell"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := Check([]byte(tc.text)).Problems
			if len(got) != 1 || got[0].Field != tc.field || !strings.Contains(got[0].Message, tc.message) || !strings.Contains(got[0].Remedy, tc.remedy) {
				t.Errorf("got %v\nwant %s: %s; %s", got, tc.field, tc.message, tc.remedy)
			}
			path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
			must.Succeed(t, os.WriteFile(path, []byte(tc.text), 0o600))
			must.Fail(t, CheckLayout(path), path, tc.message)
		})
	}
	must.Succeed(t, CheckLayout(filepath.Join(t.TempDir(), "absent.yaml")))
}

// Each block of a file, moved out to each column before its own, is either refused or still read.
func TestNoOutdentedBlockIsLostInSilence(t *testing.T) {
	text := sample + "      second:\n        replicas: 3\n        labels:\n          a: b\n    deletionProtection: true\n    drain:\n      timeout: 1m\n"
	want, lines := valid(t, text).Cluster, strings.SplitAfter(text, "\n")
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	for first := range lines {
		end := first + 1
		for end < len(lines) && indent(lines[end]) > indent(lines[first]) {
			end++
		}
		for by := 1; by <= indent(lines[first]); by++ {
			moved := strings.Join(lines[:first], "")
			for _, line := range lines[first:end] {
				moved += line[by:]
			}
			moved += strings.Join(lines[end:], "")
			if r := Check([]byte(moved)); len(r.Problems) == 0 && !reflect.DeepEqual(r.Cluster, want) {
				t.Errorf("accepted\n%s", moved)
			}
		}
	}
}

func TestAPresetIsHeldToItsRules(t *testing.T) {
	for block, want := range map[string]string{
		"{cilium: {version: 1.18.2}}":                "cni.cilium.version: ",
		"{cilium: {values: {tunnelPort: 8472}}}":     "UDP port 8472",
		"{type: calico, calico: {version: v3.32.0}}": "lacks its CRDs",
	} {
		if got := valid(t, sample+"    cni: "+block+"\n").Warnings; !strings.Contains(strings.Join(got, "\n"), want) {
			t.Errorf("%s: got %q", block, got)
		}
	}
	must.Fail(t, Check([]byte(sample+"    cni: {cilium: {values: {tunnelPort: 70000}}}\n")).Problems.Err(), "not a port")
}

func TestInheritedSettingsAreChecked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	must.Succeed(t, os.WriteFile(path, []byte("environment: [shared]\n"), 0o600))
	r, err := CheckFileWith(path, func(stack *workspace.ProjectStack) error {
		other, err := workspace.LoadProjectStackBytes(nil, &workspace.Project{Name: project}, []byte(sample), "", encoding.YAML)
		*stack = *other
		return err
	})
	if err != nil || len(r.Problems)+len(r.Warnings) > 0 || r.Cluster.Name != "prod" {
		t.Errorf("got %+v, %v", r, err)
	}
}
