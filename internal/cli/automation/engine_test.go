package automation

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheProjectLeadsToTheUsersFiles(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	for name, c := range map[string]struct{ project, dir, backend string }{
		"only a stack file": {"", ".", ""},
		"beside stacks":     {"", "stacks", ""},
		"a project":         {"{name: slipway, runtime: go, stackConfigDir: my envs, backend: {url: 'file://state'}}", "my envs", "state"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must.Succeed(t, os.MkdirAll(c.dir, 0o700))
			must.Succeed(t, os.WriteFile(filepath.Join(c.dir, "Pulumi.prod.yaml"), nil, 0o600))
			if c.project != "" {
				must.Succeed(t, os.WriteFile("Pulumi.yaml", []byte(c.project), 0o600))
			}
			project, err := FindProject("")
			must.Succeed(t, err)
			dir, err := project.prepare("prod")
			must.Succeed(t, err)
			made, err := workspace.LoadProject(filepath.Join(dir, "Pulumi.yaml"))
			must.Succeed(t, err)
			for _, file := range []string{filepath.Join(dir, made.StackConfigDir, "Pulumi.prod.yaml"), program(made.Plugins.Providers[0].Path, ProviderName)} {
				_, err := os.Stat(file)
				must.Succeed(t, err)
			}
			if made.Main != project.Root || !slices.Equal(project.Stacks(), []string{"prod"}) ||
				c.backend != "" && made.Backend.URL != "file://"+filepath.ToSlash(filepath.Join(project.Root, c.backend)) {
				t.Errorf("got %+v for %+v", made, project)
			}
		})
	}
}

func TestAProjectIsFoundFromItsStackFiles(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"stacks", "other"} {
		must.Succeed(t, os.Mkdir(filepath.Join(root, dir), 0o700))
	}
	must.Succeed(t, os.WriteFile(filepath.Join(root, "Pulumi.yml"), []byte("{name: slipway, runtime: go, stackConfigDir: stacks, config: {'vsphere:user': me}}"), 0o600))
	for _, c := range []struct{ cwd, stackDir, file string }{
		{".", "", "stacks/Pulumi.a.yml"}, {"stacks", "", "stacks/Pulumi.a.yml"}, {"other", "../stacks", "stacks/Pulumi.a.yml"},
		{".", "other", "other/Pulumi.a.yml"}, {"other", "", "other/Pulumi.a.yaml"},
	} {
		t.Chdir(filepath.Join(root, c.cwd))
		project, err := FindProject(c.stackDir)
		must.Succeed(t, err)
		if inherits := len(project.own.Config) == 1; project.File("a") != filepath.Join(root, c.file) || inherits != (filepath.Ext(c.file) == ".yml") {
			t.Errorf("%+v: got %+v", c, project)
		}
	}
}

func TestPulumiRunsWhereARelativePathLeadsToTheStackFiles(t *testing.T) {
	project, deep, link := Project{StackDir: t.TempDir()}, filepath.Join(t.TempDir(), "a", "b"), filepath.Join(t.TempDir(), "cache")
	must.Succeed(t, errors.Join(os.MkdirAll(deep, 0o700), os.Symlink(deep, link)))
	// No way leads from a relative path to an absolute one, as none does from one drive to another.
	for cache, want := range map[string]string{link: filepath.Join(deep, "key"), "elsewhere": filepath.Join(project.StackDir, ".slipway", "key")} {
		dir, stackDir, err := project.makeWorkDir(cache, "key")
		must.Succeed(t, err)
		if dir != want || filepath.Join(dir, stackDir) != project.StackDir {
			t.Errorf("%s: got %s and %s", cache, dir, stackDir)
		}
	}
}
