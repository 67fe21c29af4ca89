//go:build linux

package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/tests/lab/internal/cgroup"
	"github.com/slipway/slipway/tests/lab/internal/vmx"
)

// kernelSettings are what kubelet and Cilium ask for. They would otherwise try to change them for the whole host.
var kernelSettings = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",

	"kernel/unprivileged_bpf_disabled": "1",
	"kernel/timer_migration":           "0",
}

// rootfs builds a guest's filesystem. Paths are the guest's. After a failure every step does nothing.
type rootfs struct {
	root string
	err  error
}

func buildRoot(spec bootSpec) error {
	id, err := uuid.Parse(spec.UUID)
	if err != nil {
		return fmt.Errorf("BIOS UUID %q: %w", spec.UUID, err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	d := spec.Disk
	r := &rootfs{root: d.root()}
	// Volatile skips every fsync, which etcd would otherwise wait for. A guest's death loses no cached page.
	r.mount("overlay", "/", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,volatile",
		strings.Join(spec.Layers, ":"), d.upper(), d.work()))
	r.mkdir("/var/lib/containerd")
	r.bind(d.containerd(), "/var/lib/containerd")

	r.mount("tmpfs", "/run", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	r.write("/run/host/container-manager", "lab\n") // tells systemd, but not cloud-init, that it has no hardware
	r.write(vmx.Socket, "")
	r.bind(d.socket(), vmx.Socket)

	r.dev(spec.Console)
	r.proc()
	r.sys(id, spec.Cgroup)
	r.kernelConfig()
	return r.err
}

func (r *rootfs) dev(console string) {
	r.mount("tmpfs", "/dev", unix.MS_NOSUID, "mode=755")
	for name, device := range map[string]uint64{
		"null": unix.Mkdev(1, 3), "zero": unix.Mkdev(1, 5), "full": unix.Mkdev(1, 7),
		"random": unix.Mkdev(1, 8), "urandom": unix.Mkdev(1, 9), "tty": unix.Mkdev(5, 0),
	} {
		r.do("create", "/dev/"+name, func(path string) error { return unix.Mknod(path, unix.S_IFCHR|0o666, int(device)) })
	}
	r.mount("devpts", "/dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5")
	r.mount("tmpfs", "/dev/shm", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
	r.link("pts/ptmx", "/dev/ptmx")
	r.link("null", "/dev/kmsg")
	r.write("/dev/console", "")
	r.bind(console, "/dev/console")
}

// proc leaves writable only the settings of the guest's own network namespace.
func (r *rootfs) proc() {
	r.mount("proc", "/proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	r.bind(r.root+"/proc/sys", "/proc/sys")
	r.bind(r.root+"/proc/sys/net", "/proc/sys/net")
	r.readOnly("/proc/sys")
	for name, value := range kernelSettings {
		r.cover("/proc/sys/"+name, value)
	}
	r.cover("/proc/sys/kernel/random/boot_id", uuid.NewString())
	r.cover("/proc/swaps", "Filename Type Size Used Priority")
	r.cover("/proc/sysrq-trigger", "")
}

func (r *rootfs) sys(id uuid.UUID, hierarchies cgroup.Group) {
	const flags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	r.mount("sysfs", "/sys", flags|unix.MS_RDONLY, "")

	// Nothing can be added to sysfs, so /sys/class is rebuilt from a second mount to make room for dmi.
	const spare = "/run/host/sys"
	r.mount("sysfs", spare, flags|unix.MS_RDONLY, "")
	r.mount("tmpfs", "/sys/class", flags, "mode=755")
	r.mkdir("/sys/class/net")
	r.bind(r.root+spare+"/class/net", "/sys/class/net")
	r.do("unmount", spare, func(path string) error { return unix.Unmount(path, 0) })
	for name, value := range dmi(id) {
		r.write("/sys/class/dmi/id/"+name, value+"\n")
	}

	if hierarchies[0].Mount != cgroup.Root {
		r.mount("tmpfs", cgroup.Root, flags, "mode=755")
	}
	for _, h := range hierarchies {
		if h.Controllers == "" {
			r.mount("cgroup2", h.Mount, flags, "")
		} else {
			r.mount("cgroup", h.Mount, flags, h.Controllers)
		}
	}
}

// kernelConfig copies the host's for kubeadm's checks. Kernels that show it in /proc need no copy.
func (r *rootfs) kernelConfig() {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	path := "/boot/config-" + strings.TrimSpace(string(release))
	if config, err := os.ReadFile(path); err == nil {
		r.write(path, string(config))
	}
}

// cover hides a file of the kernel's, if it has it, behind a fixed value.
func (r *rootfs) cover(path, value string) {
	if _, err := os.Stat(r.root + path); err != nil {
		return
	}
	source := "/run/host/covers" + path
	r.write(source, value+"\n")
	r.bind(r.root+source, path)
}

func (r *rootfs) do(verb, path string, step func(hostPath string) error) {
	if r.err != nil {
		return
	}
	if err := step(filepath.Join(r.root, path)); err != nil {
		r.err = fmt.Errorf("%s %s: %w", verb, path, err)
	}
}

func (r *rootfs) mkdir(path string) {
	r.do("create", path, func(path string) error { return os.MkdirAll(path, 0o755) })
}

func (r *rootfs) write(path, content string) {
	r.mkdir(filepath.Dir(path))
	r.do("write", path, func(path string) error { return os.WriteFile(path, []byte(content), 0o644) })
}

func (r *rootfs) link(target, path string) {
	r.do("link", path, func(path string) error { return os.Symlink(target, path) })
}

func (r *rootfs) mount(kind, path string, flags uintptr, options string) {
	r.mkdir(path)
	r.do("mount "+kind+" on", path, func(path string) error { return unix.Mount(kind, path, kind, flags, options) })
}

func (r *rootfs) bind(hostSource, path string) {
	r.do("bind", path, func(path string) error { return unix.Mount(hostSource, path, "", unix.MS_BIND, "") })
}

func (r *rootfs) readOnly(path string) {
	r.do("protect", path, func(path string) error {
		return unix.Mount("", path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
	})
}
