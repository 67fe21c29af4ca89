package tools

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// The module "languages" has the versions and the flags of the module "bridge", so Go compiles Pulumi's libraries once for both.
var (
	yamlHostModule = Module{
		program: "pulumi-language-yaml", dir: "languages", pkg: "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml", gcflags: hasty,
		stamps: []string{"github.com/pulumi/pulumi-yaml/pkg/version.Version=v1.36.0"},
	}
	sdkGeneratorModule = Module{program: "generate-sdk", dir: "languages", pkg: "./generate-sdk", gcflags: hasty}
)

// Languages chooses what programs in other languages than Go need. The compiler tsc lies in a node_modules that has Pulumi's SDK too.
func (w Workshop) Languages(ctx context.Context, search Search) ([]Program, error) {
	yaml := Program{Name: yamlHostModule.program, Path: search.find(yamlHostModule.program, "bin"), Origin: Official}
	generator := Program{Name: sdkGeneratorModule.program, Origin: FromSource}
	compiler := Program{Name: "tsc", Origin: Official}
	group, ctx := errgroup.WithContext(ctx)
	if yaml.Path == "" {
		yaml.Origin = FromSource
		group.Go(func() (err error) { yaml.Path, err = w.Build(ctx, yamlHostModule); return })
	}
	group.Go(func() (err error) { generator.Path, err = w.Build(ctx, sdkGeneratorModule); return })
	group.Go(func() (err error) { compiler.Path, err = w.typeScript(ctx); return })
	err := group.Wait()
	return []Program{yaml, generator, compiler}, err
}

func (w Workshop) typeScript(ctx context.Context) (string, error) {
	pinned := os.DirFS(w.toolModule("typescript"))
	sum, err := cache.Digest(pinned, ".")
	if err != nil {
		return "", err
	}
	entry := w.Cache.Entry("typescript", sum)
	return entry.Path("node_modules/typescript/bin/tsc"), entry.Ensure(ctx, "fetch TypeScript", func(step *progress.Step, dir string) error {
		if _, err := exec.LookPath("npm"); err != nil {
			return errors.New("the lab's TypeScript needs Node.js 20 or later, with npm; put them on PATH")
		}
		if err := os.CopyFS(dir, pinned); err != nil {
			return err
		}
		install := progress.Command(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		install.Dir = dir
		return step.Run(install)
	})
}
