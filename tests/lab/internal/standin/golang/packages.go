package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

const listTimeout = 5 * time.Minute

type module struct{ Path, Version, Dir string }

// GetRequiredPackages names the provider behind each SDK that go.mod requires, whether or not the program uses it.
// The engine then insists on having those plugins.
func (*Host) GetRequiredPackages(
	ctx context.Context, req *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	response := &pulumirpc.GetRequiredPackagesResponse{}
	modules, err := requirements(ctx, req.GetInfo().GetProgramDirectory())
	if err != nil {
		// Not fatal in the official host either: a prebuilt program needs no module.
		fmt.Fprintln(os.Stderr, "warning: cannot list the program's plugins:", err)
		return response, nil
	}
	for _, m := range modules {
		if manifest := m.manifest(); manifest != nil && manifest.Resource {
			response.Packages = append(response.Packages, &pulumirpc.PackageDependency{
				Kind:    "resource",
				Name:    manifest.Name,
				Version: cmp.Or(manifest.Version, m.Version),
				Server:  manifest.Server,
			})
		}
	}
	return response, nil
}

func requirements(ctx context.Context, dir string) ([]module, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	out, err := command(ctx, dir, "go", "mod", "edit", "-json").Output()
	if err != nil {
		return nil, fmt.Errorf("go mod edit: %w", err)
	}
	var gomod struct{ Require []module }
	if err := json.Unmarshal(out, &gomod); err != nil {
		return nil, err
	}

	args := []string{"list", "-m", "-e", "-json"}
	for _, m := range gomod.Require {
		args = append(args, m.Path)
	}
	out, err = command(ctx, dir, "go", args...).Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var modules []module
	for list := json.NewDecoder(bytes.NewReader(out)); list.More(); {
		var m module
		if err := list.Decode(&m); err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

// manifest returns nil for a module that is no SDK, or whose source has not been downloaded.
func (m module) manifest() *plugin.PulumiPluginJSON {
	if m.Dir == "" {
		return nil
	}
	for _, where := range []string{".", "go", "go/*", "*"} {
		paths, _ := filepath.Glob(filepath.Join(m.Dir, where, "pulumi-plugin.json"))
		for _, path := range paths {
			if manifest, err := plugin.LoadPulumiPluginJSON(path); err == nil {
				return manifest
			}
		}
	}
	return nil
}
