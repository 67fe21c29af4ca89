// Package engine drives Pulumi through its Automation API, with this executable as program, provider and policy pack.
package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/wire"
)

// The names under which Pulumi starts this executable.
const (
	ProviderName = "pulumi-resource-" + wire.Package
	PolicyName   = "pulumi-analyzer-" + wire.Package
)

// ProjectName is that of Slipway's own program.
const ProjectName = "slipway"

// Project is the working directory as Pulumi would see it. It needs no Pulumi.yaml.
type Project struct {
	Name string
	// Root is the working directory, and StackDir holds the stack files. Both are absolute.
	Root, StackDir string
	// HasFile says that there is a Pulumi.yaml.
	HasFile bool
	backend string
}

// FindProject looks for stack files in stackDir, or else where Pulumi.yaml says, or else in stacks, or else here.
func FindProject(stackDir string) (p Project, err error) {
	p.Name = ProjectName
	if p.Root, err = os.Getwd(); err != nil {
		return p, err
	}
	own, err := workspace.LoadProject(filepath.Join(p.Root, "Pulumi.yaml"))
	if p.HasFile = err == nil; p.HasFile {
		p.Name, p.StackDir = own.Name.String(), own.StackConfigDir
		if own.Backend != nil {
			p.backend = own.Backend.URL
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return p, err
	} else if info, err := os.Stat("stacks"); err == nil && info.IsDir() {
		p.StackDir = "stacks"
	}
	if stackDir != "" {
		p.StackDir = stackDir
	}
	p.StackDir, err = filepath.Abs(p.StackDir)
	return p, err
}

// File is the path of a stack's, whose name may start with an organisation.
func (p Project) File(stack string) string {
	return filepath.Join(p.StackDir, "Pulumi."+path.Base(stack)+".yaml")
}

// Stacks lists those that have a file.
func (p Project) Stacks() (names []string) {
	// A directory that cannot be read has none.
	entries, _ := os.ReadDir(p.StackDir)
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), "Pulumi."); ok && strings.HasSuffix(rest, ".yaml") {
			names = append(names, strings.TrimSuffix(rest, ".yaml"))
		}
	}
	return names
}

// prepare writes a project of the same name that leads to the user's files, and has this executable for its
// provider. The user's own would build that from source.
func (p Project) prepare(stack string) (dir string, err error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	// Pulumi keeps a note for each directory that it has run in, so the same one is used again.
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{executable, p.Root, p.StackDir, stack}))
	dir = filepath.Join(cache, ProjectName, fmt.Sprintf("%x", key[:8]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	stackDir, err := filepath.Rel(dir, p.StackDir)
	if err != nil {
		return "", fmt.Errorf("the stack files must be on the drive of %s: %w", cache, err)
	}
	project := workspace.Project{
		Name: tokens.PackageName(p.Name), Runtime: workspace.NewProjectRuntimeInfo("go", nil), Main: p.Root, StackConfigDir: stackDir,
		Plugins: &workspace.Plugins{Providers: []workspace.PluginOptions{{Name: wire.Package, Path: dir}}},
	}
	if p.backend != "" {
		project.Backend = &workspace.ProjectBackend{URL: anchored(p.backend)}
	}
	data, err := yaml.Marshal(&project)
	if err != nil {
		return "", err
	}
	return dir, errors.Join(replaceFile(filepath.Join(dir, "Pulumi.yaml"), data), link(executable, program(dir, ProviderName)), link(executable, program(dir, PolicyName)))
}

func program(dir, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(dir, name)
}

// link falls back on a copy, since on Windows a link needs a privilege.
func link(executable, name string) error {
	if err := os.Symlink(executable, name); err == nil {
		return nil
	} else if target, _ := os.Readlink(name); target == executable {
		return nil
	}
	data, err := os.ReadFile(executable)
	if err != nil {
		return err
	}
	return replaceFile(name, data)
}

// replaceFile lets no concurrent run see a part.
func replaceFile(name string, data []byte) error {
	temporary := fmt.Sprintf("%s.%d", name, os.Getpid())
	if err := os.WriteFile(temporary, data, 0o700); err != nil {
		return err
	}
	return os.Rename(temporary, name)
}
