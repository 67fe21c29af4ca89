//go:build linux

// Package guest runs an operating system for each VM: systemd as the first process of a set of namespaces,
// on an overlay of its template.
package guest

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/slipway/slipway/tests/lab/internal/cgroup"
	"github.com/slipway/slipway/tests/lab/internal/image"
	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

// Host is the hypervisor of every VM.
type Host struct {
	dir     rundir.Dir
	network *network.Network
	cgroup  cgroup.Group

	mu        sync.Mutex
	templates map[string]image.Template
	guests    map[string]*Guest // the latest boot, by VM name
}

// NewHost returns a host without templates. Its guests get groups below the given one.
func NewHost(dir rundir.Dir, segment *network.Network, group cgroup.Group) *Host {
	return &Host{
		dir: dir, network: segment, cgroup: group,
		templates: map[string]image.Template{},
		guests:    map[string]*Guest{},
	}
}

// SetTemplates adds or replaces templates. Disks that exist keep what they were made from.
func (h *Host) SetTemplates(templates map[string]image.Template) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.Copy(h.templates, templates)
}

// Start implements vcenter.Hypervisor.
func (h *Host) Start(hardware vcenter.Hardware, info vcenter.Guestinfo) (vcenter.Guest, error) {
	console, err := os.OpenFile(h.dir.Console(hardware.Name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	g := &Guest{console: console, done: make(chan struct{})}
	g.say("power on")
	if err := h.start(g, hardware, info); err != nil {
		g.say("cannot boot: " + err.Error())
		g.release()
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.guests[hardware.Name] = g
	return g, nil
}

func (h *Host) start(g *Guest, hardware vcenter.Hardware, info vcenter.Guestinfo) error {
	h.mu.Lock()
	template, ok := h.templates[hardware.Template]
	h.mu.Unlock()
	if !ok {
		return fmt.Errorf("no operating system: %s is not a clone of one of the lab's templates", hardware.Name)
	}
	d := h.disk(hardware)
	layers, err := d.prepare(template, hardware.UUID)
	if err != nil {
		return fmt.Errorf("prepare the disk: %w", err)
	}
	if err := g.attachChannel(d, info); err != nil {
		return err
	}
	console, err := g.attachConsole()
	if err != nil {
		return err
	}
	spec := bootSpec{Disk: d, Layers: layers, Console: console, UUID: hardware.UUID, Cgroup: h.cgroup}
	return g.launch(spec, h.network, hardware.Adapters)
}

// Erase implements vcenter.Hypervisor.
func (h *Host) Erase(hardware vcenter.Hardware) {
	for _, card := range hardware.Adapters {
		h.network.Release(card.MAC)
	}
	if err := os.RemoveAll(string(h.disk(hardware))); err != nil {
		log.Printf("erase %s: %v", hardware.Name, err)
	}
}

// Running returns the guest of a powered-on VM.
func (h *Host) Running(name string) (*Guest, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if g := h.guests[name]; g != nil && !g.stopped() {
		return g, nil
	}
	return nil, fmt.Errorf("no running VM is called %q", name)
}

// disk is named by the end of the UUID alone, because the path of the socket in it must be short.
func (h *Host) disk(hardware vcenter.Hardware) disk {
	return disk(filepath.Join(h.dir.Disks(), hardware.UUID[max(0, len(hardware.UUID)-12):]))
}
