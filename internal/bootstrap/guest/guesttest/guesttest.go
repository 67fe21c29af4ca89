// Package guesttest runs a guest's shell scripts in a temporary directory. Its PATH holds only harmless
// programs, confined ones and fakes, so a script that calls anything else fails.
package guesttest

import (
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest"
)

var (
	//go:embed programs/confined.sh
	confined string
	//go:embed programs/sh.sh
	shell string
	//go:embed programs/vmware-rpctool.sh
	rpctool string
)

// Version is that of the guest's kubeadm.
const Version = "v1.34.3"

// Guest has the directories root (its /), state and work (the agent's), and guestinfo.
type Guest struct {
	t   *testing.T
	dir string
}

// New makes a guest that already has envelopetest.SharedKey, and whose kubeadm, systemctl and the like succeed.
func New(t *testing.T) *Guest {
	t.Helper()
	if runtime.GOOS != "linux" {
		envelopetest.Lacking(t, "the sed and tar of Linux")
	}
	envelopetest.NeedOpenSSL(t)
	g := &Guest{t: t, dir: t.TempDir()}
	for _, dir := range []string{"bin", "real", "root/dev", "state", "work", "guestinfo"} {
		g.check(os.MkdirAll(g.Path(dir), 0o700))
	}
	for _, name := range strings.Fields("awk cat cut date grep gzip head openssl sed seq sha256sum sort tail tr") {
		g.link("bin", name)
	}
	for _, name := range strings.Fields("chmod cp gunzip mkdir mv rm tar touch") {
		g.link("real", name)
		g.Write("bin/"+name, confined)
	}
	g.link("real", "sleep")
	g.Write("bin/sleep", "#!/bin/sh\nexec \"$GUEST/real/sleep\" 0.05\n")
	g.Write("bin/sync", "#!/bin/sh\n")
	g.Write("bin/sh", shell)
	g.Write("bin/vmware-rpctool", rpctool)
	g.Write("state/key", string(envelopetest.SharedKey().Private))
	g.Kubeadm("")
	for _, name := range []string{"systemctl", "getent", "modprobe", "sysctl"} {
		g.Fake(name, "")
	}
	return g
}

func (g *Guest) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *Guest) link(dir, name string) {
	g.t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		envelopetest.Lacking(g.t, name)
	}
	g.check(os.Symlink(path, g.Path(dir+"/"+name)))
}

// Path is where one of the guest's files really is. Scripts have Path("") as $GUEST.
func (g *Guest) Path(name string) string { return filepath.Join(g.dir, name) }

// Write replaces a file in one step, since a script may be reading it.
func (g *Guest) Write(name, content string) {
	g.t.Helper()
	draft, path := g.Path("draft"), g.Path(name)
	g.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(draft, []byte(content), 0o700), os.Rename(draft, path)))
}

// Read returns "" for a file that does not exist.
func (g *Guest) Read(name string) string {
	g.t.Helper()
	data, err := os.ReadFile(g.Path(name))
	if !errors.Is(err, os.ErrNotExist) {
		g.check(err)
	}
	return string(data)
}

// Has tells whether a file exists.
func (g *Guest) Has(name string) bool {
	_, err := os.Lstat(g.Path(name))
	return err == nil
}

const record = `printf '%s\n' "${0##*/} $*" >>"$GUEST/calls"` + "\n"

// Fake installs a program that records its call and then runs a script.
func (g *Guest) Fake(name, script string) { g.Write("bin/"+name, "#!/bin/sh\n"+record+script+"\n") }

// Kubeadm is Fake for a kubeadm that tells its version without a record.
func (g *Guest) Kubeadm(script string) {
	g.Write("bin/kubeadm", "#!/bin/sh\n"+`[ "$1" != version ] || { echo `+Version+"; exit; }\n"+record+script+"\n")
}

// Calls lists the calls of fakes that start with a prefix, in order and with $GUEST left out.
func (g *Guest) Calls(prefix string) []string {
	var calls []string
	for line := range strings.Lines(strings.ReplaceAll(g.Read("calls"), g.dir+"/", "")) {
		if strings.HasPrefix(line, prefix) {
			calls = append(calls, strings.TrimSpace(line))
		}
	}
	return calls
}

// Set writes guestinfo. Unlike vCenter it cannot write all keys at once, so a batch is announced last.
func (g *Guest) Set(values map[string]string) {
	for _, announcement := range []bool{false, true} {
		for key, value := range values {
			if strings.HasSuffix(key, ".batch") == announcement {
				g.Write("guestinfo/"+key, value)
			}
		}
	}
}

// Report is what the provider would see.
func (g *Guest) Report() guest.Report {
	g.t.Helper()
	return guest.Read(g.Guestinfo())
}

// Guestinfo is what vCenter would show.
func (g *Guest) Guestinfo() map[string]string {
	g.t.Helper()
	// The status is read first, so that the other values are at least as new as it is.
	const status = "guestinfo.slipway.status"
	values := map[string]string{status: g.Read("guestinfo/" + status)}
	keys, err := os.ReadDir(g.Path("guestinfo"))
	g.check(err)
	for _, key := range keys {
		if key.Name() != status {
			values[key.Name()] = g.Read("guestinfo/" + key.Name())
		}
	}
	return values
}
