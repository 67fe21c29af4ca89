package tools

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var checkout = Workshop{Checkout: "../../../.."}

// pinned is the version of a module that the go.mod in dir names first.
func pinned(t *testing.T, dir, module string) string {
	t.Helper()
	pins, err := os.ReadFile(filepath.Join(checkout.Checkout, dir, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`\s` + regexp.QuoteMeta(module) + ` (v\S+)`).FindSubmatch(pins)
	if match == nil {
		t.Fatalf("%s/go.mod does not name %s", dir, module)
	}
	return string(match[1])
}

func TestNodeProgramsShareSlipwaysLibraries(t *testing.T) {
	for _, module := range []string{
		"golang.org/x/net", "golang.org/x/sys", "golang.org/x/text", "google.golang.org/grpc", "google.golang.org/protobuf",
		"k8s.io/api", "k8s.io/apimachinery", "k8s.io/client-go", "k8s.io/klog/v2", "go.yaml.in/yaml/v2",
	} {
		if ours, theirs := pinned(t, ".", module), pinned(t, "tests/lab/tools/node", module); ours != theirs {
			t.Errorf("Go would compile %s twice: Slipway has %s, and tests/lab/tools/node has %s", module, ours, theirs)
		}
	}
}

func TestProgramsReportThePinnedVersion(t *testing.T) {
	for module, m := range map[string]Module{containerdModule: Containerd[0], Flannel.pkg: Flannel} {
		if version := pinned(t, "tests/lab/tools/node", module); !strings.HasSuffix(m.stamps[0], "="+version) {
			t.Errorf("%s is %s, and is stamped %s", m.program, version, m.stamps[0])
		}
	}
}

func TestTheLanguagesShareTheBridgesLibraries(t *testing.T) {
	const yaml = "github.com/pulumi/pulumi-yaml"
	for _, module := range []string{yaml, "github.com/pulumi/pulumi/pkg/v3", "github.com/pulumi/pulumi/sdk/v3", "google.golang.org/grpc"} {
		if bridge, languages := pinned(t, "tests/lab/tools/bridge", module), pinned(t, "tests/lab/tools/languages", module); bridge != languages {
			t.Errorf("Go would compile %s twice: the bridge has %s, and the languages have %s", module, bridge, languages)
		}
	}
	if version := pinned(t, "tests/lab/tools/languages", yaml); !strings.HasSuffix(yamlHostModule.stamps[0], "="+version) {
		t.Errorf("the YAML host is %s, and is stamped %s", version, yamlHostModule.stamps[0])
	}
}

func TestOnlyAPinnedKubernetesIsBuilt(t *testing.T) {
	for release, want := range map[string]bool{"v1.36.8": true, "v1.37.3": true, "v1.36.1": false, "v1.36.80": false, "v1.34.3": false} {
		if got := checkout.pinsKubernetes(release); got != want {
			t.Errorf("%s: got %t", release, got)
		}
	}
	if _, err := checkout.Kubernetes(t.Context(), "v1.34.3+vmware.1"); err == nil || !strings.Contains(err.Error(), "v1.34.3 is none") {
		t.Errorf("a vendor's build of another release gives %v", err)
	}
}

func TestNoOtherEtcdStandsInForAMissingMinor(t *testing.T) {
	if _, err := checkout.Etcd(t.Context(), "3.4.13-0"); err == nil || !strings.Contains(err.Error(), "tools/etcd-3.4") {
		t.Errorf("got %v", err)
	}
}

func TestEachCiliumIsPinned(t *testing.T) {
	for _, version := range CiliumVersions {
		if got := pinned(t, "tests/lab/tools/"+ciliumDir(version), ciliumModule); got != "v"+version {
			t.Errorf("Cilium %s would be built from %s", version, got)
		}
	}
}
