package image

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/tests/lab/charts"
	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

// addCilium returns a store with Cilium's images too. It shares the other images' files with the first.
func addCilium(ctx context.Context, c cache.Cache, p parts, store cache.Entry, versions []tools.Cilium) (cache.Entry, error) {
	runtime, err := buildCiliumRuntime(ctx, c)
	if err != nil {
		return "", err
	}
	recipe := []string{string(store), runtime}
	var containers []container
	for _, cilium := range versions {
		own, err := ciliumContainers(cilium, runtime)
		if err != nil {
			return "", err
		}
		containers = append(containers, own...)
		recipe = append(recipe, slices.Sorted(maps.Values(cilium.Programs))...)
	}
	entry := c.Entry("images-cilium", recipe...)
	return entry, entry.Ensure(ctx, "build Cilium's images", func(step *progress.Step, dir string) error {
		if err := os.Remove(dir); err != nil {
			return err
		}
		if err := CopyStore(string(store), dir); err != nil {
			return err
		}
		return importImages(ctx, step, p, dir, containers)
	})
}

func ciliumContainers(cilium tools.Cilium, runtime string) ([]container, error) {
	images, err := charts.CiliumImagesIn(cilium.Source)
	if err != nil {
		return nil, err
	}
	agent := container{
		reference: images.Agent,
		layers:    []string{runtime},
		trees:     map[string]string{"var/lib/cilium/bpf": filepath.Join(cilium.Source, "bpf")},
		programs: map[string]string{
			"opt/cni/bin/cilium-cni": cilium.Programs["cilium-cni"],
			"init-container.sh":      filepath.Join(cilium.Source, "images/cilium/init-container.sh"),
			"install-plugin.sh":      filepath.Join(cilium.Source, "plugins/cilium-cni/install-plugin.sh"),
			"cni-uninstall.sh":       filepath.Join(cilium.Source, "plugins/cilium-cni/cni-uninstall.sh"),
		},
	}
	for _, name := range []string{"cilium-agent", "cilium-dbg", "cilium-health-responder", "cilium-mount", "cilium-sysctlfix"} {
		agent.programs["usr/bin/"+name] = cilium.Programs[name]
	}
	const operator = "cilium-operator-generic"
	return []container{
		agent,
		{reference: images.Operator, programs: map[string]string{"usr/bin/" + operator: cilium.Programs[operator]}},
		{reference: images.Envoy, scripts: "files/cilium/envoy"},
	}, nil
}

// buildCiliumRuntime returns the path of a layer with clang, since the agent compiles its BPF programs on the node.
func buildCiliumRuntime(ctx context.Context, c cache.Cache) (string, error) {
	sources, err := digestTrees("files/cilium")
	if err != nil {
		return "", err
	}
	const layer = "runtime.tar"
	args := debianArgs("clang-19", "iproute2", "ipset")
	entry := c.Entry("cilium-runtime", append([]string{revision, sources}, args...)...)
	return entry.Path(layer), entry.Ensure(ctx, "install clang for Cilium", func(step *progress.Step, dir string) error {
		root := dir + ".work"
		if err := installDebian(ctx, step, args, root); err != nil {
			return err
		}
		if err := unpack("files/cilium", filepath.Join(root, "work")); err != nil {
			return err
		}
		if err := step.Run(confined(ctx, "--net", "chroot", root, "env", "-i", "PATH=/usr/sbin:/usr/bin", "sh", "/work/runtime-layer")); err != nil {
			return err
		}
		return os.Rename(filepath.Join(root, layer), filepath.Join(dir, layer))
	})
}
