package image

import (
	"context"
	"os/exec"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

var debianPackages = []string{
	"systemd", "systemd-sysv", "systemd-resolved", "dbus", "udev", "runc", "containernetworking-plugins", "cloud-init",
	"netplan.io", "keepalived", "haproxy", "iproute2", "iptables", "conntrack", "ethtool", "socat", "openssl",
	"curl", "ca-certificates", "procps", "kmod", "python3-netifaces",
}

func buildDebian(ctx context.Context, c cache.Cache) (cache.Entry, error) {
	args := debianArgs(debianPackages...)
	entry := c.Entry("debian", args...)
	return entry, entry.Ensure(ctx, "install Debian for the guests", func(step *progress.Step, dir string) error {
		return installDebian(ctx, step, args, dir)
	})
}

// debianArgs are mmdebstrap's.
func debianArgs(packages ...string) []string {
	return []string{
		"--variant=minbase", "--mode=root",
		"--dpkgopt=path-exclude=/usr/share/doc/*",
		"--dpkgopt=path-exclude=/usr/share/man/*",
		"--dpkgopt=path-exclude=/usr/share/locale/*",
		"--dpkgopt=force-unsafe-io",
		"--include=" + strings.Join(packages, ","),
		"bookworm",
	}
}

func installDebian(ctx context.Context, step *progress.Step, args []string, dir string) error {
	if err := tools.Install(ctx, step, "mmdebstrap", "mmdebstrap", "debian-archive-keyring"); err != nil {
		return err
	}
	return step.Run(confined(ctx, append(append([]string{"mmdebstrap"}, args...), dir)...))
}

// confined returns a command whose mounts and children end with it, however it ends.
func confined(ctx context.Context, args ...string) *exec.Cmd {
	return progress.Command(ctx, "unshare", append([]string{"--mount", "--pid", "--mount-proc", "--fork", "--kill-child"}, args...)...)
}
