// Package automation drives Pulumi through its Automation API, with this executable as provider and policy pack,
// and as the program unless the project has its own.
package automation

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/provider/wire"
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
	// home has the Pulumi.yaml, if there is one. Its extension is also that of the stack files.
	home, extension string
	own             workspace.Project
}

// FindProject looks for stack files in stackDir, or else where Pulumi.yaml says, or else in stacks, or else here.
// Without a Pulumi.yaml here, the project is the one that has its stack files there.
func FindProject(stackDir string) (Project, error) {
	root, err := os.Getwd()
	if err != nil {
		return Project{}, err
	}
	p, err := projectAbove(root, func(home string) bool { return home == root })
	if err != nil {
		return p, err
	}
	if info, err := os.Stat("stacks"); err == nil && info.IsDir() && p.home == "" {
		p.StackDir = "stacks"
	}
	stackDir, err = filepath.Abs(cmp.Or(stackDir, p.StackDir))
	if err != nil {
		return p, err
	}
	if p.home == "" {
		owner, err := projectAbove(stackDir, func(string) bool { return true })
		// One that cannot be read may be anybody's.
		if err == nil && owner.StackDir == stackDir {
			p = owner
		}
	}
	p.Root, p.StackDir = root, stackDir
	return p, nil
}

// projectAbove loads the nearest project if its directory will do, and otherwise returns one without a file.
func projectAbove(dir string, willDo func(home string) bool) (Project, error) {
	bare := Project{Name: ProjectName, extension: ".yaml", own: workspace.Project{Name: ProjectName}}
	file, err := workspace.DetectProjectPathFrom(dir)
	home := filepath.Dir(file)
	if errors.Is(err, workspace.ErrProjectNotFound) || err == nil && !willDo(home) {
		return bare, nil
	} else if err != nil {
		return bare, err
	}
	own, err := workspace.LoadProject(file)
	if err != nil {
		return bare, err
	}
	return Project{Name: own.Name.String(), StackDir: filepath.Join(home, own.StackConfigDir), home: home, extension: filepath.Ext(file), own: *own}, nil
}

// File is the path of a stack's file. The stack's name may start with an organisation.
func (p Project) File(stack string) string {
	return filepath.Join(p.StackDir, "Pulumi."+path.Base(stack)+p.extension)
}

// Stacks lists those that have a file.
func (p Project) Stacks() (names []string) {
	// A directory that cannot be read has none.
	entries, _ := os.ReadDir(p.StackDir)
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), "Pulumi."); ok && strings.HasSuffix(rest, p.extension) {
			names = append(names, strings.TrimSuffix(rest, p.extension))
		}
	}
	return names
}

// Write gives a directory that has no project the Pulumi.yaml that `pulumi config` and `pulumi stack` need.
func (p Project) Write() error {
	if p.home != "" {
		return nil
	}
	p.home, p.own.Runtime = p.Root, workspace.NewProjectRuntimeInfo("go", nil)
	if p.HasOwnProgram() {
		return errors.New("the Go files in this directory would become the stack's program")
	}
	stackDir, err := filepath.Rel(p.Root, p.StackDir)
	if err != nil {
		return err
	}
	if stackDir != "." {
		p.own.StackConfigDir = filepath.ToSlash(stackDir)
	}
	return p.own.Save(filepath.Join(p.Root, "Pulumi"+p.extension))
}
