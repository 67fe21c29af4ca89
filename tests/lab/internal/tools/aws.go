package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// The names under which the stand-in AWS plugin finds its parts on PATH.
const (
	Bridge       = "pulumi-resource-terraform-provider"
	TerraformAWS = "terraform-provider-aws"
)

var (
	motoPackages      = []string{"moto==5.1.22", "flask", "flask-cors"}
	terraformPackages = []string{TerraformAWS + "==5.100.0"}
)

// AWSPlugin chooses Pulumi's AWS plugin and, if that is the stand-in, the programs behind it.
func (w Workshop) AWSPlugin(ctx context.Context, search Search, refresh bool) ([]Program, error) {
	const name = "pulumi-resource-aws"
	if path := search.find(name, "plugins/resource-aws-v6.*"); path != "" {
		return []Program{{Name: name, Path: path, Origin: Official}}, nil
	}
	standIn := Program{Name: name, Path: w.ownPath(name), Origin: StandIn}
	bridge := Program{Name: Bridge, Path: firstIn(search.Path, Bridge), Origin: Official}
	provider := Program{Name: TerraformAWS, Path: firstIn(search.Path, TerraformAWS), Origin: Official}
	group, ctx := errgroup.WithContext(ctx)
	if refresh || !executable(standIn.Path) {
		group.Go(func() error { _, err := w.BuildOwn(ctx, name); return err })
	}
	if bridge.Path == "" {
		bridge.Origin = FromSource
		group.Go(func() (err error) { bridge.Path, err = w.Build(ctx, bridgeModule); return })
	}
	if provider.Path == "" {
		provider.Origin = FromSource
		group.Go(func() (err error) { provider.Path, err = w.terraformAWS(ctx); return })
	}
	err := group.Wait()
	return []Program{standIn, bridge, provider}, err
}

func (w Workshop) terraformAWS(ctx context.Context) (string, error) {
	entry := w.Cache.Entry(TerraformAWS, terraformPackages...)
	return entry.Path(TerraformAWS), entry.Ensure(ctx, "fetch "+TerraformAWS, func(step *progress.Step, dir string) error {
		prefix := filepath.Join(dir, "conda")
		if err := installInstead(ctx, step, TerraformAWS, prefix, terraformPackages); err != nil {
			return err
		}
		found, _ := filepath.Glob(filepath.Join(prefix, "plugins/*/*/aws/*/*", TerraformAWS+"_v*")) // fails only on a bad pattern
		if len(found) != 1 {
			return fmt.Errorf("the package %s holds %d providers instead of one", TerraformAWS, len(found))
		}
		if err := os.Rename(found[0], filepath.Join(dir, TerraformAWS)); err != nil {
			return err
		}
		return os.RemoveAll(prefix)
	})
}

// Moto returns the command line that starts moto's server.
func (w Workshop) Moto(ctx context.Context, search Search) ([]string, error) {
	const name = "moto_server"
	if path := firstIn(search.Path, name); path != "" {
		return []string{path}, nil
	}
	entry := w.Cache.Entry("moto", motoPackages...)
	// The package's own script names the directory that it was installed in, which the cache renames.
	return motoCommand(entry), entry.Ensure(ctx, "fetch moto", func(step *progress.Step, dir string) error {
		return installInstead(ctx, step, name, filepath.Join(dir, "conda"), motoPackages)
	})
}

func motoCommand(entry cache.Entry) []string {
	return []string{entry.Path("conda/bin/python"), "-m", "moto.server"}
}

// installInstead installs the packages of a program that is not on PATH.
func installInstead(ctx context.Context, step *progress.Step, program, prefix string, packages []string) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("the lab's AWS needs %s (%s): put it on PATH, or install micromamba and the lab fetches it from conda-forge",
			program, strings.Join(packages, ", "))
	}
	return condaCreate(ctx, step, prefix, packages)
}

func condaCreate(ctx context.Context, step *progress.Step, prefix string, packages []string) error {
	args := []string{"create", "--yes", "--prefix", prefix, "-c", "conda-forge", "--override-channels"}
	return step.Run(progress.Command(ctx, "micromamba", append(args, packages...)...))
}
