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
	"sync"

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

// Build returns the path of a module's program, and builds it if the cache lacks it.
func (w Workshop) Build(ctx context.Context, m Module) (string, error) {
	source := w.toolModule(m.dir)
	sum, err := cache.Digest(os.DirFS(source), ".")
	if err != nil {
		return "", err
	}
	entry := w.Cache.Entry(m.program, slices.Concat(m.flags(), []string{sum}, m.edits)...)
	return entry.Path(m.program), entry.Ensure(ctx, "build "+m.program, func(step *progress.Step, dir string) error {
		target := m.pkg
		if len(m.edits) > 0 {
			target = filepath.Join(dir+".work", "main.go")
			if err := m.writeMain(ctx, step, source, target); err != nil {
				return err
			}
		}
		return compile(ctx, step, source, filepath.Join(dir, m.program), target, m.flags())
	})
}

// compiling lets one build run at a time. Builds share many packages, and two at once would each compile them.
var compiling sync.Mutex

func compile(ctx context.Context, step *progress.Step, module, output, target string, flags []string) error {
	// This fetches the modules, which need not wait.
	list := goCommand(ctx, module, "list", "-deps", target)
	list.Stdout = io.Discard
	if err := step.Run(list); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(step, "waiting for another build")
	compiling.Lock()
	defer compiling.Unlock()
	_, _ = fmt.Fprintln(step, "compiling")
	return step.Run(goCommand(ctx, module, slices.Concat([]string{"build", "-v", "-o", output}, flags, []string{target})...))
}

// BuildOwn brings one of the lab's own commands up to date, and returns its path.
func (w Workshop) BuildOwn(ctx context.Context, name string) (string, error) {
	path := w.ownPath(name)
	return path, progress.Do("build "+name, func(step *progress.Step) error {
		return compile(ctx, step, w.labModule(), path, "./cmd/"+name, Module{}.flags())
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

func (w Workshop) toolModule(dir string) string { return filepath.Join(w.labModule(), "tools", dir) }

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
