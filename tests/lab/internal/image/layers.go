package image

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

// maskedUnits need hardware, would reach the host's kernel, or only spend CPU that all guests share.
var maskedUnits = []string{
	"apt-daily.timer", "apt-daily-upgrade.timer", "dpkg-db-backup.timer", "e2scrub_all.timer", "e2scrub_reap.service",
	"fstrim.timer", "cloud-init-hotplugd.socket", "console-getty.service", "getty.target", "systemd-logind.service",
	"dev-hugepages.mount", "kmod-static-nodes.service", "ldconfig.service", "proc-sys-fs-binfmt_misc.automount",
	"sys-fs-fuse-connections.mount", "sys-kernel-config.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount",
	"systemd-binfmt.service", "systemd-firstboot.service", "systemd-journald-audit.socket",
	"systemd-modules-load.service", "systemd-pstore.service", "systemd-random-seed.service",
	"systemd-remount-fs.service", "systemd-udev-trigger.service", "systemd-udevd.service",
	"systemd-update-utmp.service", "systemd-update-utmp-runlevel.service",
}

// disabledUnits are enabled by Debian, and a template must leave that to the node's own configuration.
var disabledUnits = []string{"keepalived.service", "haproxy.service"}

// nodeLinks maps each symbolic link of the node layer to its target.
func nodeLinks() map[string]string {
	links := map[string]string{
		"etc/systemd/system/multi-user.target.wants/kubelet.service":                          "/lib/systemd/system/kubelet.service",
		"etc/systemd/system/multi-user.target.wants/systemd-networkd.service":                 "/lib/systemd/system/systemd-networkd.service",
		"etc/systemd/system/network-online.target.wants/systemd-networkd-wait-online.service": "/lib/systemd/system/systemd-networkd-wait-online.service",
		"etc/systemd/system/multi-user.target.wants/containerd.service":                       "/lib/systemd/system/containerd.service",
		"etc/resolv.conf": "../run/systemd/resolve/stub-resolv.conf",
		"opt/cni/bin":     "/usr/lib/cni",
		// These settings are the host's, and failing to change them would fail "sysctl --system".
		"etc/sysctl.d/50-pid-max.conf":       "/dev/null",
		"etc/sysctl.d/99-protect-links.conf": "/dev/null",
	}
	for _, unit := range maskedUnits {
		links["etc/systemd/system/"+unit] = "/dev/null"
	}
	return links
}

// buildContainerdLayer has containerd where image-builder puts it.
func buildContainerdLayer(ctx context.Context, w tools.Workshop) (cache.Entry, error) {
	var programs []string
	for _, module := range tools.Containerd {
		program, err := w.Build(ctx, module)
		if err != nil {
			return "", err
		}
		programs = append(programs, program)
	}
	entry := w.Cache.Entry("runtime", append([]string{revision}, programs...)...)
	return entry, entry.Ensure(ctx, "assemble containerd's layer", func(step *progress.Step, dir string) error {
		return install(ctx, step, filepath.Join(dir, "usr/local/bin"), programs...)
	})
}

func install(ctx context.Context, step *progress.Step, dir string, programs ...string) error {
	return step.Run(progress.Command(ctx, "install", append([]string{"-D", "--target-directory", dir}, programs...)...))
}

// buildNodeLayer makes what turns Debian into a Kubernetes template.
func buildNodeLayer(ctx context.Context, c cache.Cache, r release, rpctool string) (cache.Entry, error) {
	trees := []string{"files/node"}
	if r.refusesCgroupV1() {
		trees = append(trees, "files/cgroupv1")
	}
	sources, err := digestTrees(trees...)
	if err != nil {
		return "", err
	}
	rpctoolSum, err := cache.DigestFile(rpctool)
	if err != nil {
		return "", err
	}
	entry := c.Entry("node-"+r.version, revision, sources, rpctoolSum, string(r.programs),
		strings.Join(maskedUnits, " "), strings.Join(disabledUnits, " "))
	return entry, entry.Ensure(ctx, "assemble the template of "+r.version, func(step *progress.Step, dir string) error {
		for _, tree := range trees {
			if err := unpack(tree, dir, "@PAUSE_IMAGE@", r.image("pause")); err != nil {
				return err
			}
		}
		for link, target := range nodeLinks() {
			if err := symlink(target, filepath.Join(dir, link)); err != nil {
				return err
			}
		}
		for _, unit := range disabledUnits {
			if err := whiteOut(ctx, step, filepath.Join(dir, "etc/systemd/system/multi-user.target.wants", unit)); err != nil {
				return err
			}
		}
		return install(ctx, step, filepath.Join(dir, "usr/bin"),
			rpctool, r.programs.Path("kubeadm"), r.programs.Path("kubelet"), r.programs.Path("kubectl"))
	})
}

// whiteOut is an overlay's way to say "deleted".
func whiteOut(ctx context.Context, step *progress.Step, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return step.Run(progress.Command(ctx, "mknod", path, "c", "0", "0"))
}

// digestTrees sums embedded trees, for a recipe.
func digestTrees(trees ...string) (sums string, err error) {
	for _, tree := range trees {
		sum, err := cache.Digest(files, tree)
		if err != nil {
			return "", err
		}
		sums += sum
	}
	return sums, nil
}

// unpack copies an embedded tree, replacing each old string with its new one. Embedding loses modes, so a
// file is executable if it is a script. A script drops the ".sh" that lets linters find it.
func unpack(tree, dir string, oldNew ...string) error {
	replacer := strings.NewReplacer(oldNew...)
	return fs.WalkDir(files, tree, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, strings.TrimPrefix(name, tree))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		content, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode, path = 0o755, strings.TrimSuffix(path, ".sh")
		}
		return os.WriteFile(path, []byte(replacer.Replace(string(content))), mode)
	})
}

func symlink(target, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Symlink(target, path)
}
