// Package tools finds, fetches or builds the programs that the lab runs.
package tools

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// GoSettings apply to every build, outside the lab and in it, so that nothing compiles twice.
var GoSettings = []string{"CGO_ENABLED=0", "GOFLAGS=-buildvcs=false -trimpath"}

// Workshop builds from a checkout into a cache.
type Workshop struct {
	Checkout string
	Cache    cache.Cache
}

// Module is a third party's program, pinned by a Go module under tests/lab/tools.
type Module struct {
	program string
	dir     string
	pkg     string
	version string // a linker assignment
	hasty   bool   // unoptimised: it compiles much sooner, and has little work to do here
}

// The programs that are built from their Go modules.
var (
	Etcd    = Module{program: "etcd", dir: "etcd", pkg: "."}
	CoreDNS = Module{program: "coredns", dir: "coredns", pkg: ".", hasty: true}

	pulumiModule = Module{
		program: "pulumi", dir: "pulumi", pkg: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
		version: "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v3.277.0",
	}
	bridgeModule = Module{
		program: Bridge, dir: "bridge", pkg: "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic", hasty: true,
	}
	kubernetesPluginModule = Module{
		program: "pulumi-resource-kubernetes", dir: "kubernetes", pkg: ".", hasty: true,
		version: "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=4.34.2",
	}
)

func (m Module) flags() []string {
	flags := []string{"-ldflags", "-w -s"}
	if m.version != "" {
		flags[1] += " -X " + m.version
	}
	if m.hasty {
		flags = append(flags, "-gcflags=all=-N -l -dwarf=false")
	}
	return flags
}

// Build returns the path of a module's program, and builds it if the cache lacks it.
func (w Workshop) Build(ctx context.Context, m Module) (string, error) {
	source := filepath.Join(w.labModule(), "tools", m.dir)
	sum, err := cache.Digest(os.DirFS(source), ".")
	if err != nil {
		return "", err
	}
	entry := w.Cache.Entry(m.program, append(m.flags(), sum)...)
	return entry.Path(m.program), entry.Ensure(ctx, "build "+m.program, func(step *progress.Step, dir string) error {
		args := slices.Concat([]string{"build", "-v", "-o", filepath.Join(dir, m.program)}, m.flags(), []string{m.pkg})
		return step.Run(goCommand(ctx, source, args...))
	})
}

// BuildOwn brings one of the lab's own commands up to date, and returns its path.
func (w Workshop) BuildOwn(ctx context.Context, name string) (string, error) {
	path := w.ownPath(name)
	return path, progress.Do("build "+name, func(step *progress.Step) error {
		return step.Run(goCommand(ctx, w.labModule(), "build", "-v", "-ldflags", "-w -s", "-o", path, "./cmd/"+name))
	})
}

// ownPath is ignored by git and on nobody's PATH, where a stand-in would pass for the official program.
func (w Workshop) ownPath(name string) string {
	return filepath.Join(w.Checkout, "bin", "lab.d", name)
}

// DownloadModules fetches what Go will ask for inside the lab, where there is no network.
func (w Workshop) DownloadModules(ctx context.Context) error {
	return progress.Do("download Go modules", func(step *progress.Step) error {
		for _, module := range []string{w.Checkout, w.labModule()} {
			if err := step.Run(goCommand(ctx, module, "mod", "download")); err != nil {
				return err
			}
		}
		// A language host lists the whole module graph, which is more than a build needs.
		list := goCommand(ctx, w.Checkout, "list", "-m", "-e", "-json", "all")
		list.Stdout = io.Discard
		return step.Run(list)
	})
}

func (w Workshop) labModule() string { return filepath.Join(w.Checkout, "tests", "lab") }

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := progress.Command(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), GoSettings...)
	return cmd
}

// Install makes sure that a command exists, by installing Debian packages if it does not.
func Install(ctx context.Context, step *progress.Step, command string, packages ...string) error {
	if _, err := exec.LookPath(command); err == nil {
		return nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil {
		return fmt.Errorf("%s is missing: install %s", command, strings.Join(packages, " and "))
	}
	// One broken source fails an update, though the others may serve; the install tells.
	_ = step.Run(progress.Command(ctx, "apt-get", "update"))
	install := progress.Command(ctx, "apt-get", append([]string{"install", "--yes", "--no-install-recommends"}, packages...)...)
	install.Env = append(install.Environ(), "DEBIAN_FRONTEND=noninteractive")
	return step.Run(install)
}
