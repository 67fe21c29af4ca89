package image

import (
	"context"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

const (
	// Initrd is the first process of a guest whose template has it.
	Initrd = "/usr/local/sbin/initrd"

	ignitionTemplate = "debian-ignition"
)

// ExtensionPrograms are what the Ignition template lacks, as Flatcar does.
var ExtensionPrograms = []string{"kubeadm", "kubelet", "kubectl"}

// buildIgnitionLayer makes what turns a Kubernetes template into one that boots as Flatcar does.
func buildIgnitionLayer(ctx context.Context, c cache.Cache) (cache.Entry, error) {
	sources, err := cache.Digest(files, "files/ignition")
	if err != nil {
		return "", err
	}
	entry := c.Entry("ignition", revision, sources)
	return entry, entry.Ensure(ctx, "assemble the Ignition template", func(step *progress.Step, dir string) error {
		packages, bin := filepath.Join(dir, "packages"), filepath.Join(dir, "usr/bin")
		if err := step.Run(confined(ctx, "mmdebstrap", "--variant=extract", "--mode=root", "--include=ignition", "bookworm", packages)); err != nil {
			return err
		}
		program := filepath.Join(packages, "usr/lib/dracut/modules.d/30ignition/ignition")
		if err := install(ctx, step, bin, program); err != nil {
			return err
		}
		for _, name := range ExtensionPrograms {
			if err := whiteOut(ctx, step, filepath.Join(bin, name)); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(packages); err != nil {
			return err
		}
		return unpack("files/ignition", dir)
	})
}
