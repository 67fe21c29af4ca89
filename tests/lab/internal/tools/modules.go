package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// Module is a third party's program, pinned by a Go module under tests/lab/tools.
type Module struct {
	program string
	dir     string
	pkg     string
	tags    string
	stamps  []string // linker assignments
	gcflags []string // each a pattern of packages, and how to compile them
	edits   []string // old and new text in turn, for a program that is the one file main.go at its module's root
}

// unoptimised code compiles much sooner.
const unoptimised = "-N -l -dwarf=false"

// hasty is for a program that has little work to do here.
var hasty = []string{"all=" + unoptimised}

const containerdModule = "github.com/containerd/containerd/v2"

var containerdStamps = []string{containerdModule + "/version.Version=v2.2.10"}

// The programs of the module "node". It has Slipway's own versions of client-go and gRPC, and they are built with
// Slipway's flags, so Go compiles those libraries once for all.
var (
	Containerd = []Module{
		{program: "containerd", dir: "node", pkg: "./containerd", stamps: containerdStamps},
		{program: "ctr", dir: "node", pkg: containerdModule + "/cmd/ctr", stamps: containerdStamps},
		{program: "containerd-shim-runc-v2", dir: "node", pkg: containerdModule + "/cmd/containerd-shim-runc-v2", stamps: containerdStamps},
	}
	CoreDNS       = Module{program: "coredns", dir: "node", pkg: "./coredns"}
	MetricsServer = Module{program: "metrics-server", dir: "node", pkg: "sigs.k8s.io/metrics-server/cmd/metrics-server"}
	Flannel       = Module{
		program: "flanneld", dir: "node", pkg: "github.com/flannel-io/flannel",
		stamps: []string{"github.com/flannel-io/flannel/pkg/version.Version=v0.28.4"},
		edits: []string{
			`_ "github.com/flannel-io/flannel/pkg/backend/tencentvpc"`, "",
			`_ "github.com/flannel-io/flannel/pkg/backend/udp"`, "",
			// flanneld sets a flag that Slipway's version of klog lacks. Without it, klog writes every line too.
			"log.InitFlags(nil)", `log.InitFlags(nil); flag.Bool("legacy_stderr_threshold_behavior", true, "")`,
		},
	}
)

// Pulumi's programs.
var (
	pulumiModule = Module{
		program: "pulumi", dir: "pulumi", pkg: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
		stamps: []string{"github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v3.277.0"},
	}
	bridgeModule = Module{
		program: Bridge, dir: "bridge", pkg: "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic", gcflags: hasty,
	}
	kubernetesPluginModule = Module{
		program: "pulumi-resource-kubernetes", dir: "kubernetes", pkg: ".", gcflags: hasty,
		stamps: []string{"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=4.34.2"},
	}
)

// Etcd returns the path of the lab's etcd of the same minor version as an image's tag, such as 3.6.5-0.
func (w Workshop) Etcd(ctx context.Context, tag string) (string, error) {
	name := "etcd-" + minor(tag)
	if !w.hasModule(name) {
		return "", fmt.Errorf("the lab cannot build etcd %s: it has no module tests/lab/tools/%s", tag, name)
	}
	return w.Build(ctx, Module{program: name, dir: name, pkg: "."})
}

func (w Workshop) hasModule(dir string) bool {
	_, err := os.Stat(filepath.Join(w.toolModule(dir), "go.mod"))
	return err == nil
}

// minor is "1.36" for v1.36.8.
func minor(version string) string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	second, _, _ := strings.Cut(rest, ".")
	return major + "." + second
}

func (m Module) flags() []string {
	flags := []string{"-ldflags", "-w -s"}
	for _, stamp := range m.stamps {
		flags[1] += " -X " + stamp
	}
	if m.tags != "" {
		flags = append(flags, "-tags="+m.tags)
	}
	for _, setting := range m.gcflags {
		flags = append(flags, "-gcflags="+setting)
	}
	return flags
}

// writeMain copies the program's main.go from Go's module cache to path, with the edits.
func (m Module) writeMain(ctx context.Context, step *progress.Step, source, path string) error {
	dir, err := fetchModule(ctx, step, source, m.pkg)
	if err != nil {
		return err
	}
	main, err := os.ReadFile(filepath.Join(dir, "main.go"))
	if err != nil {
		return err
	}
	edited := strings.NewReplacer(m.edits...).Replace(string(main))
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(edited), 0o644))
}

// fetchModule returns the directory, in Go's module cache, of a module that the one in source requires.
func fetchModule(ctx context.Context, step *progress.Step, source, module string) (string, error) {
	if err := step.Run(goCommand(ctx, source, "mod", "download", module)); err != nil {
		return "", err
	}
	var dir strings.Builder
	list := goCommand(ctx, source, "list", "-m", "-f", "{{.Dir}}", module)
	list.Stdout = &dir
	err := step.Run(list)
	return strings.TrimSpace(dir.String()), err
}
