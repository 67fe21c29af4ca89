package automation

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/provider/wire"
)

// prepare writes a project with the same name and settings that leads to the user's files, and has this executable
// for its provider. The user's own would build that from source.
func (p Project) prepare(stack string) (dir string, err error) {
	executable, err := ownExecutable()
	if err != nil {
		return "", err
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	// Pulumi keeps a note for each directory that it has run in, so the same one is used again.
	dir, stackDir, err := p.makeWorkDir(cache, digest(executable, p.Root, p.File(stack), stack))
	if err != nil {
		return "", err
	}
	project := workspace.Project{
		Name: tokens.PackageName(p.Name), Runtime: workspace.NewProjectRuntimeInfo("go", nil), Main: p.Root, StackConfigDir: stackDir,
		Config: p.own.Config, Options: p.own.Options, RequiredPulumiVersion: p.own.RequiredPulumiVersion,
		Plugins: &workspace.Plugins{Providers: []workspace.PluginOptions{{Name: wire.Package, Path: dir}}},
	}
	if p.own.Backend != nil && p.own.Backend.URL != "" {
		project.Backend = &workspace.ProjectBackend{URL: anchored(p.own.Backend.URL)}
	}
	// JSON is YAML too.
	data, err := json.Marshal(&project)
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		replaceFile(filepath.Join(dir, "Pulumi"+p.extension), data),
		link(executable, program(dir, ProviderName)),
		link(executable, program(dir, PolicyName)))
}

// makeWorkDir also returns the way from there to the stack files, which Pulumi takes only as a relative path.
func (p Project) makeWorkDir(cache, name string) (dir, stackDir string, err error) {
	parent := cache
	if _, err := filepath.Rel(cache, p.StackDir); err != nil {
		// None leads to another drive.
		parent = filepath.Join(p.StackDir, "."+ProjectName)
		if err := errors.Join(os.MkdirAll(parent, 0o700), os.WriteFile(filepath.Join(parent, ".gitignore"), []byte("*\n"), 0o600)); err != nil {
			return "", "", err
		}
	}
	dir = filepath.Join(parent, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", "", err
	}
	// Pulumi starts from where it really is, which may be deeper than a link to it.
	if runtime.GOOS != "windows" {
		dir, err = filepath.EvalSymlinks(dir)
		if err != nil {
			return "", "", err
		}
	}
	stackDir, err = filepath.Rel(dir, p.StackDir)
	return dir, stackDir, err
}

func cacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, ProjectName), err
}

// digest makes a file's name of several texts.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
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
