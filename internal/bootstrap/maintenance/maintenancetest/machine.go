package maintenancetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Identity has all that the channel needs of a cluster's.
var Identity = pki.Identity{ID: "cluster-one", SecretsKey: []byte("thirty-two bytes that are secret")}

// Machine is a guest in which the real agent runs. It also stands in for vCenter, as the VMs of package channel.
type Machine struct {
	*guesttest.Guest
	VM      machine.VM
	Agent   maintenance.Agent
	Process *guesttest.Process

	t  *testing.T
	mu sync.Mutex
}

// NewMachine installs the agent and starts it.
func NewMachine(t *testing.T) *Machine {
	t.Helper()
	name, _ := machine.ParseName("prod", "prod-cp-0-g1")
	m := &Machine{Guest: guesttest.New(t), VM: machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Channel: "first"}}, t: t}
	AddPrograms(t, m.Guest, "ls", "timeout", "wc")
	var err error
	m.Agent, err = maintenance.NewAgent(Identity, name.String(), m.VM.Status.Channel)
	must.Succeed(t, err)
	files, err := m.Agent.Files()
	must.Succeed(t, err)
	for _, file := range files {
		m.Write("root"+file.Path, string(file.Content))
	}
	m.SetUptime("100.25")
	m.Process = m.Start("root" + maintenance.Directory + "/agent")
	return m
}

// AddPrograms lets a guest's scripts run some more of the host's programs.
func AddPrograms(t *testing.T, g *guesttest.Guest, names ...string) {
	t.Helper()
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			envelopetest.Lacking(t, name)
		}
		if !g.Has("bin/" + name) {
			must.Succeed(t, os.Symlink(path, g.Path("bin/"+name)))
		}
	}
}

// Reboot keeps guestinfo and the disk, and loses what was in memory.
func (m *Machine) Reboot() {
	m.t.Helper()
	m.Process.Kill()
	must.Succeed(m.t, os.RemoveAll(m.Path("work")))
	must.Succeed(m.t, os.Mkdir(m.Path("work"), 0o700))
	m.Process = m.Start("root" + maintenance.Directory + "/agent")
}

// SetUptime moves the guest's time, which otherwise stands still.
func (m *Machine) SetUptime(seconds string) { m.put("root/proc/uptime", seconds+" 7.00\n") }

// AddVerb installs one that only a test has.
func (m *Machine) AddVerb(verb maintenance.Verb, script string) {
	m.put("root"+maintenance.Directory+"/verbs/"+string(verb)+".sh", script)
}

// Send writes the asker's key.
func (m *Machine) Send(message string) { m.put("guestinfo/"+maintenance.RequestKey, message) }

func (m *Machine) put(name, content string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Write(name, content)
}

// Guestinfo is what vCenter would show. The status is read first, so that the parts are at least as new.
func (m *Machine) Guestinfo() map[string]string {
	values := map[string]string{maintenance.StatusKey: m.Read("guestinfo/" + maintenance.StatusKey)}
	// The pattern is well formed.
	paths, _ := filepath.Glob(m.Path("guestinfo/*"))
	for _, path := range paths {
		if !strings.HasSuffix(path, maintenance.StatusKey) {
			values[filepath.Base(path)] = m.Read("guestinfo/" + filepath.Base(path))
		}
	}
	return values
}

// Get returns the VM with its guestinfo.
func (m *Machine) Get(context.Context, machine.Name) (machine.VM, bool, error) {
	vm := m.VM
	vm.Guestinfo = m.Guestinfo()
	return vm, true, nil
}

// SetGuestinfo writes as vCenter does.
func (m *Machine) SetGuestinfo(_ context.Context, _ machine.VM, values map[string]string) error {
	for key, value := range values {
		m.put("guestinfo/"+key, value)
	}
	return nil
}
