package maintenance_test

import (
	"bytes"
	"crypto/ed25519"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func publicKey(t *testing.T, seed byte) string {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	must.Succeed(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// guestWithKeys has had these at its first boot. Its cloud-init has the default user ubuntu, and keeps root from logging in.
func guestWithKeys(t *testing.T, keys ...string) *guesttest.Guest {
	g := guesttest.New(t)
	readlink, err := exec.LookPath("readlink")
	must.Succeed(t, err)
	must.Succeed(t, os.Symlink(readlink, g.Path("bin/readlink")))
	g.Fake("chown", "")
	g.Fake("getent", `echo "core:x:500:500::$GUEST/root/home/core:/bin/sh"`)
	g.Write("bin/cloud-init", "#! "+g.Path("bin/python")+" -s\n")
	g.Fake("python", `echo "ubuntu keys $GUEST/root/home/ubuntu/.ssh/authorized_keys"; echo "root none $GUEST/root/root/.ssh/authorized_keys"`)
	g.Write("root"+maintenance.FirstBootKeysFile, string(maintenance.FirstBootKeys(keys)))
	return g
}

func setKeys(t *testing.T, g *guesttest.Guest, format spec.Format, keys ...string) {
	t.Helper()
	_, err := maintenancetest.Run(t, g, maintenance.SSHKeysRequest(keys, format))
	must.Succeed(t, err)
}

func expectFile(t *testing.T, g *guesttest.Guest, name string, lines ...string) {
	t.Helper()
	if got, want := g.Read(name), strings.Join(append(lines, ""), "\n"); got != want {
		t.Errorf("%s holds\n%swant\n%s", name, got, want)
	}
}

func TestOnlyTheKeysOfTheSettingComeAndGo(t *testing.T) {
	const user, root = "root/home/ubuntu/.ssh/authorized_keys", "root/root/.ssh/authorized_keys"
	ada, bob, template := publicKey(t, 1), publicKey(t, 2), publicKey(t, 3)+" the template's"
	g := guestWithKeys(t, " "+ada+"  ada "+strings.Fields(template)[1][:40])
	g.Write(user, "# a note\n"+ada+" ada\n"+template)
	g.Write(root, `command="echo 'Please login as ubuntu'" `+ada+" ada\n"+template+"\n")
	must.Succeed(t, os.Chmod(g.Path(user), 0o640))

	const options = `from="10.0.0.0/8,192.0.2.1",command="echo $(touch ran) a,b"`
	for range 2 {
		setKeys(t, g, spec.CloudInit, ada, options+" "+bob+" bob at home")
		expectFile(t, g, user, "# a note", template, ada+" slipway-managed", options+" "+bob+" slipway-managed:bob:at:home")
		expectFile(t, g, root, template)
	}
	setKeys(t, g, spec.CloudInit, bob, template)
	expectFile(t, g, user, "# a note", template, bob+" slipway-managed", publicKey(t, 3)+" slipway-managed:the:template's")
	setKeys(t, g, spec.CloudInit)
	expectFile(t, g, user, "# a note", template)
	if info, err := os.Stat(g.Path(user)); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file's mode is lost: %v, %v", info, err)
	}
}

func TestFlatcarCannotBuildARemovedKeyBackIn(t *testing.T) {
	const file = "root/home/core/.ssh/authorized_keys"
	ada, bob, own := publicKey(t, 1), publicKey(t, 2), publicKey(t, 3)
	g := guestWithKeys(t, ada)
	g.Write(file, ada+"\n"+own+"\n")
	g.Write(file+".d/ignition", ada+"\n")
	g.Write(file+".d/own", own+"\n")
	setKeys(t, g, spec.Ignition, bob)
	expectFile(t, g, file, own, bob+" slipway-managed")
	expectFile(t, g, file+".d/ignition", bob+" slipway-managed")
	expectFile(t, g, file+".d/own", own)
	setKeys(t, g, spec.Ignition)
	expectFile(t, g, file, own)
	expectFile(t, g, file+".d/ignition")
}

func TestAMachineThatWasMadeWithoutKeysGetsItsFirst(t *testing.T) {
	g := guestWithKeys(t)
	must.Succeed(t, os.Remove(g.Path("root"+maintenance.FirstBootKeysFile)))
	g.Write("root/home/core/.profile", "")
	setKeys(t, g, spec.Ignition, publicKey(t, 1))
	expectFile(t, g, "root/home/core/.ssh/authorized_keys", publicKey(t, 1)+" slipway-managed")
	if got := g.Calls("chown"); !slices.Equal(got, []string{"chown core: root/home/core/.ssh", "chown core: root/home/core/.ssh/authorized_keys"}) {
		t.Errorf("got %q", got)
	}
}

func TestKeysFailIfTheAccountCannotBeFound(t *testing.T) {
	g := guestWithKeys(t)
	g.Fake("python", "echo no such module >&2; exit 1")
	_, err := maintenancetest.Run(t, g, maintenance.SSHKeysRequest(nil, spec.CloudInit))
	must.Fail(t, err, "no such module")
}

const runtimeConfiguration = "root/etc/containerd/config.toml"

// guestWithContainerd has one that looks for hosts.toml files in a directory, which may be none.
func guestWithContainerd(t *testing.T, directory string) *guesttest.Guest {
	g := guesttest.New(t)
	g.Write("root/etc/slipway/agent", "")
	g.Write(runtimeConfiguration, "imports = []\n  [plugins.'io.containerd.cri.v1.images'.registry]\n    config_path = '"+directory+"'\n")
	g.Fake("containerd", `cat "$GUEST/`+runtimeConfiguration+`"`)
	g.Fake("systemctl", `[ "$1" != show ] || echo process`)
	return g
}

func setRegistries(t *testing.T, g *guesttest.Guest, registries map[string]spec.Registry, files ...spec.File) error {
	t.Helper()
	var pool spec.Pool
	pool.Files = files
	request, err := maintenance.RegistriesRequest(spec.Cluster{Registries: registries}, pool)
	must.Succeed(t, err)
	_, err = maintenancetest.Run(t, g, request)
	return err
}

var account = spec.Registry{Username: "ada", Password: "hunter2"}

func TestRegistriesComeChangeAndGoWithNoRestart(t *testing.T) {
	const hub, private, own = "docker.io", "images.test:5000", "own.test"
	hostsOf := func(registry string) string { return "root" + containerd.HostsFile(registry) }
	g := guestWithContainerd(t, containerd.Directory)
	g.Write(hostsOf(hub), "the template's\n")
	g.Write(hostsOf(own), "the user's\n")
	for _, password := range []spec.Text{"first", "it's \"$(second)\""} {
		registry := spec.Registry{Username: "ada", Password: password}
		registries := map[string]spec.Registry{hub: registry, private: registry, own: registry}
		must.Succeed(t, setRegistries(t, g, registries, spec.File{Path: containerd.HostsFile(own)}))
		for _, name := range []string{hub, private} {
			want, err := containerd.Hosts(name, registry)
			must.Succeed(t, err)
			if info, err := os.Stat(g.Path(hostsOf(name))); err != nil || info.Mode().Perm() != 0o600 || g.Read(hostsOf(name)) != string(want) {
				t.Errorf("%s has %v, %v:\n%s", name, info, err, g.Read(hostsOf(name)))
			}
		}
	}
	must.Succeed(t, setRegistries(t, g, nil))
	expectFile(t, g, hostsOf(hub), "the template's")
	expectFile(t, g, hostsOf(own), "the user's")
	if g.Has(hostsOf(private)) || len(g.Calls("systemctl")) > 0 {
		t.Errorf("the password is left, or containerd was touched: %q", g.Calls("systemctl"))
	}
}

func TestTheFirstRegistryRestartsAContainerdThatWouldNotReadItOnce(t *testing.T) {
	g := guestWithContainerd(t, "")
	for range 2 {
		must.Succeed(t, setRegistries(t, g, map[string]spec.Registry{"images.test": account}))
	}
	if restarts := g.Calls("systemctl restart"); len(restarts) != 1 || !strings.Contains(g.Read(runtimeConfiguration), containerd.Directory) {
		t.Errorf("got %q with\n%s", restarts, g.Read(runtimeConfiguration))
	}
}

func TestContainerdsConfigurationKeepsItsMode(t *testing.T) {
	const startsOnlyAsBefore = `case $1 in show) echo process ;; restart) ! grep -q certs.d "$GUEST/` + runtimeConfiguration + `" ;; esac`
	for _, mode := range []os.FileMode{0o600, 0o644} {
		for _, takenBack := range []bool{false, true} {
			g := guestWithContainerd(t, "")
			if takenBack {
				g.Fake("systemctl", startsOnlyAsBefore)
			}
			must.Succeed(t, os.Chmod(g.Path(runtimeConfiguration), mode))
			if err := setRegistries(t, g, map[string]spec.Registry{"images.test": account}); (err != nil) != takenBack {
				t.Fatalf("got %v", err)
			}
			info, err := os.Stat(g.Path(runtimeConfiguration))
			must.Succeed(t, err)
			if info.Mode().Perm() != mode {
				t.Errorf("%s has become %s (taken back: %t)", mode, info.Mode(), takenBack)
			}
		}
	}
}

func TestCredentialsFromAnImportStayWithRoot(t *testing.T) {
	g := guestWithContainerd(t, "")
	g.Fake("containerd", `cat "$GUEST/`+runtimeConfiguration+`"; echo "[auth]"; echo "  password = 'from an import'"`)
	must.Succeed(t, os.Chmod(g.Path(runtimeConfiguration), 0o644))
	must.Succeed(t, setRegistries(t, g, map[string]spec.Registry{"images.test": account}))
	info, err := os.Stat(g.Path(runtimeConfiguration))
	must.Succeed(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the merged configuration has the mode %s", info.Mode())
	}
}

func TestARestartThatWasMissedIsMadeUpFor(t *testing.T) {
	g, registries := guestWithContainerd(t, ""), map[string]spec.Registry{"images.test": account}
	g.Fake("systemctl", `case $1 in show) echo process ;; daemon-reload) kill -9 $PPID ;; esac`)
	must.Fail(t, setRegistries(t, g, registries), "")
	g.Fake("systemctl", `[ "$1" != show ] || echo process`)
	must.Succeed(t, setRegistries(t, g, registries))
	if restarts := g.Calls("systemctl restart"); len(restarts) != 1 {
		t.Errorf("got %q", restarts)
	}
}

func TestAContainerdThatCannotTakeARegistryStaysAsItIs(t *testing.T) {
	for want, test := range map[string]struct{ directory, systemctl string }{
		"config_path without": {"/etc/other", ""},
		"KillMode=process":    {"", "echo control-group"},
		"former ones again":   {"", `case $1 in show) echo process ;; restart) ! grep -q certs.d "$GUEST/` + runtimeConfiguration + `" ;; esac`},
	} {
		g := guestWithContainerd(t, test.directory)
		g.Fake("systemctl", test.systemctl)
		must.Fail(t, setRegistries(t, g, map[string]spec.Registry{"images.test": account}), want)
		if g.Has("root"+containerd.HostsFile("images.test")) || strings.Contains(g.Read(runtimeConfiguration), containerd.Directory) {
			t.Errorf("%s: something has changed", want)
		}
		must.Succeed(t, setRegistries(t, g, nil))
	}
}
