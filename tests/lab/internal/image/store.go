package image

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// buildStore imports every image once, with the guests' own containerd, so that no node has to.
func buildStore(ctx context.Context, c cache.Cache, p parts) (cache.Entry, error) {
	containers, err := p.containers()
	if err != nil {
		return "", err
	}
	recipe, err := storeRecipe(p, containers)
	if err != nil {
		return "", err
	}
	entry := c.Entry("images", recipe...)
	return entry, entry.Ensure(ctx, "build the container images", func(step *progress.Step, dir string) error {
		return importImages(ctx, step, p, dir, containers)
	})
}

// importImages adds to the store in dir.
func importImages(ctx context.Context, step *progress.Step, p parts, dir string, containers []container) error {
	work := dir + ".work"
	if err := unpack("files/store", work); err != nil {
		return err
	}
	inDebian := func(script string) error {
		return step.Run(confined(ctx, "--net", "sh", filepath.Join(work, "enter"), string(p.containerd)+":"+string(p.debian), work, dir, script))
	}
	if err := inDebian("shared-layer"); err != nil {
		return err
	}
	if err := writeArchive(ctx, step, filepath.Join(work, "archive"), containers); err != nil {
		return err
	}
	return inDebian("import")
}

func storeRecipe(p parts, containers []container) ([]string, error) {
	sources, err := digestTrees("files/store", "files/containers")
	if err != nil {
		return nil, err
	}
	recipe := []string{revision, string(p.debian), string(p.containerd), sources}
	for _, c := range containers {
		recipe = append(recipe, c.reference)
		for _, program := range slices.Sorted(maps.Values(c.programs)) {
			// A path in the cache stands for its content. These two live elsewhere, and may change.
			if program == p.flannelCNI || program == p.kubeVIP {
				program, err = cache.DigestFile(program)
				if err != nil {
					return nil, err
				}
			}
			recipe = append(recipe, program)
		}
	}
	return recipe, nil
}

// writeLayer packs a container's own files. Fixed times and owners make equal layers one layer in the store.
func writeLayer(ctx context.Context, step *progress.Step, c container, path string) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), "layer")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if c.scripts != "" {
		if err := unpack(c.scripts, dir); err != nil {
			return err
		}
	}
	for name, source := range c.programs {
		if err := step.Run(progress.Command(ctx, "install", "-D", source, filepath.Join(dir, name))); err != nil {
			return err
		}
	}
	for name, source := range c.trees {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(source)); err != nil {
			return err
		}
	}
	for name, target := range c.links {
		if err := symlink(target, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	_, _ = fmt.Fprintln(step, c.reference)
	return step.Run(progress.Command(ctx, "tar", "--create", "--file", path, "--directory", dir,
		"--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--mode=go+rX", "."))
}

// CopyStore copies a containerd root. Blobs and unpacked layers never change, so they are linked where the
// filesystem allows, and all guests share them in memory. The databases do change.
func CopyStore(from, to string) error {
	if cp("--link", from, to) != nil {
		if err := os.RemoveAll(to); err != nil {
			return err
		}
		return cp("--reflink=auto", from, to)
	}
	databases, err := fs.Glob(os.DirFS(from), "*/*.db")
	if err != nil {
		return err
	}
	for _, name := range databases {
		if err := os.Remove(filepath.Join(to, name)); err != nil {
			return err
		}
		if err := cp("--reflink=auto", filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

func cp(how, from, to string) error {
	if out, err := exec.Command("cp", "--archive", how, from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("copy %s: %w: %s", from, err, out)
	}
	return nil
}
