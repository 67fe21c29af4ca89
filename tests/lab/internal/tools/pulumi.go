package tools

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Origin tells how far a program can be trusted to behave as users' copies do.
type Origin string

// The origins, from the most faithful to the least.
const (
	Official   Origin = "official"
	FromSource Origin = "official source"
	StandIn    Origin = "stand-in"
)

// Program is the lab's choice for one command.
type Program struct {
	Name   string
	Path   string
	Origin Origin
}

// Search says where a user's own Pulumi programs may be.
type Search struct {
	Path       []string
	PulumiHome string
}

// pulumiPrograms are what a deployment runs. One without a module is not published as one, and has a stand-in.
var pulumiPrograms = []struct {
	name      string
	installed string // a pattern under the Pulumi home
	module    *Module
}{
	{"pulumi", "bin", &pulumiModule},
	{"pulumi-language-go", "bin", nil},
	{"pulumi-resource-vsphere", "plugins/resource-vsphere-v4.*", nil},
	{"pulumi-resource-kubernetes", "plugins/resource-kubernetes-v4.*", &kubernetesPluginModule},
}

// Pulumi chooses the CLI and its plugins, and builds those that are missing. With refresh it also brings
// existing stand-ins up to date.
func (w Workshop) Pulumi(ctx context.Context, search Search, refresh bool) ([]Program, error) {
	programs := make([]Program, len(pulumiPrograms))
	group, ctx := errgroup.WithContext(ctx)
	for i, wanted := range pulumiPrograms {
		p := &programs[i]
		*p = Program{Name: wanted.name, Path: search.find(wanted.name, wanted.installed), Origin: Official}
		group.Go(func() (err error) {
			switch {
			case p.Path != "":
			case wanted.module != nil:
				p.Origin = FromSource
				p.Path, err = w.Build(ctx, *wanted.module)
			default:
				p.Origin, p.Path = StandIn, w.ownPath(p.Name)
				if refresh || !executable(p.Path) {
					_, err = w.BuildOwn(ctx, p.Name)
				}
			}
			return err
		})
	}
	return programs, group.Wait()
}

// find looks on PATH, then beside the CLI, which is often a link into its installation, then in the Pulumi home.
func (s Search) find(name, installed string) string {
	dirs := slices.Clone(s.Path)
	if cli, err := filepath.EvalSymlinks(firstIn(s.Path, "pulumi")); err == nil && filepath.IsAbs(cli) {
		dirs = append(dirs, filepath.Dir(cli))
	}
	inHome, _ := filepath.Glob(filepath.Join(s.PulumiHome, installed)) // fails only on a bad pattern
	slices.Reverse(inHome)
	return firstIn(append(dirs, inHome...), name)
}

func firstIn(dirs []string, name string) string {
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) && executable(path) {
			return path
		}
	}
	return ""
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
