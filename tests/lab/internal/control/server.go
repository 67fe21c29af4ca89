//go:build linux

// Package control carries the lab's commands to its server, over a Unix socket that works from inside the
// lab's namespaces and from outside.
package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/cloud"
	"github.com/slipway/slipway/tests/lab/internal/guest"
	"github.com/slipway/slipway/tests/lab/internal/image"
	"github.com/slipway/slipway/tests/lab/internal/light"
	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

// None is an absent argument or result.
type None struct{}

// Catalog is the templates of some Kubernetes versions, and what else has been prepared.
type Catalog struct {
	Versions  []string
	Templates map[string]image.Template
	Moto      []string // a command line, if AWS is wanted
}

// Size is a VM's new CPU count.
type Size struct {
	VM   string
	CPUs int32
}

// Role is what the least account is to hold, on vCenter or on the standalone host.
type Role struct {
	Grants     []vcenter.Grant
	Standalone bool
}

// Lab has the commands, each in the shape that net/rpc asks for.
type Lab struct {
	dir     rundir.Dir
	segment *network.Network
	vcenter *vcenter.VCenter
	esxi    *vcenter.VCenter
	host    *guest.Host

	mu       sync.Mutex
	versions []string

	starting sync.Mutex
	cloud    atomic.Pointer[cloud.Cloud]
}

// Serve takes commands until the listener fails.
func Serve(listener net.Listener, dir rundir.Dir, segment *network.Network, v, esxi *vcenter.VCenter, host *guest.Host) error {
	server := rpc.NewServer()
	if err := server.Register(&Lab{dir: dir, segment: segment, vcenter: v, esxi: esxi, host: host}); err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go server.ServeCodec(jsonrpc.NewServerCodec(conn))
	}
}

// Stock adds templates.
func (l *Lab) Stock(catalog Catalog, _ *None) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.host.SetTemplates(catalog.Templates)
	for _, name := range append(slices.Sorted(maps.Keys(catalog.Templates)), light.Template) {
		if err := l.vcenter.AddTemplate(context.Background(), name); err != nil {
			return err
		}
	}
	l.versions = catalog.Versions
	return nil
}

// Versions lists the Kubernetes versions that have a template.
func (l *Lab) Versions(_ None, versions *[]string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	*versions = append([]string{}, l.versions...)
	return nil
}

// VMs lists the virtual machines.
func (l *Lab) VMs(_ None, vms *[]vcenter.VM) error {
	*vms = append(l.vcenter.VMs(), l.esxi.VMs()...)
	return nil
}

// Guestinfo lists every guestinfo value ever written.
func (l *Lab) Guestinfo(_ None, writes *[]vcenter.Write) error {
	*writes = append(append([]vcenter.Write{}, l.vcenter.History()...), l.esxi.History()...)
	return nil
}

// Files lists the datastores.
func (l *Lab) Files(_ None, files *[]string) error {
	managed, err := l.vcenter.Files()
	standalone, hostErr := l.esxi.Files()
	*files = append(managed, standalone...)
	return errors.Join(err, hostErr)
}

func (l *Lab) serverOf(vm string) *vcenter.VCenter {
	if l.esxi.Has(vm) {
		return l.esxi
	}
	return l.vcenter
}

// PowerOn starts a VM.
func (l *Lab) PowerOn(vm string, _ *None) error {
	return l.serverOf(vm).PowerOn(context.Background(), vm)
}

// PowerOff kills a VM.
func (l *Lab) PowerOff(vm string, _ *None) error {
	return l.serverOf(vm).PowerOff(context.Background(), vm)
}

// Delete kills and destroys a VM.
func (l *Lab) Delete(vm string, _ *None) error {
	return l.serverOf(vm).Delete(context.Background(), vm)
}

// Cut takes a VM's link down.
func (l *Lab) Cut(vm string, _ *None) error { return l.withGuest(vm, (*guest.Guest).Cut) }

// Mend brings a VM's link back.
func (l *Lab) Mend(vm string, _ *None) error { return l.withGuest(vm, (*guest.Guest).Mend) }

// PID finds a guest's first process.
func (l *Lab) PID(vm string, pid *int) error {
	return l.withGuest(vm, func(g *guest.Guest) error {
		*pid = g.PID()
		return nil
	})
}

func (l *Lab) withGuest(vm string, f func(*guest.Guest) error) error {
	g, err := l.host.Running(vm)
	if err != nil {
		return err
	}
	return f(g)
}

// AttachDisk attaches a foreign disk to a VM.
func (l *Lab) AttachDisk(vm string, path *string) (err error) {
	*path, err = l.serverOf(vm).AttachDisk(context.Background(), vm)
	return err
}

// Resize changes a VM's CPU count.
func (l *Lab) Resize(size Size, _ *None) error {
	if size.CPUs < 1 {
		return fmt.Errorf("a VM cannot have %d CPUs", size.CPUs)
	}
	return l.serverOf(size.VM).Resize(context.Background(), size.VM, size.CPUs)
}

// DropSessions logs every vCenter client out.
func (l *Lab) DropSessions(None, *None) error { return l.vcenter.DropSessions(context.Background()) }

// RenewCertificate gives vCenter another.
func (l *Lab) RenewCertificate(None, *None) error { return l.vcenter.RenewCertificate() }

// Away takes vCenter off the network for a while.
func (l *Lab) Away(d time.Duration, _ *None) error { return l.vcenter.Away(d) }

// CloneDelay slows clones.
func (l *Lab) CloneDelay(d time.Duration, _ *None) error {
	l.vcenter.SetCloneDelay(d)
	return nil
}

// HideGuestKeys keeps what guests write from the API.
func (l *Lab) HideGuestKeys(hide bool, _ *None) error {
	l.vcenter.HideGuestKeys(hide)
	return nil
}

// Lag delays what guests write on its way to the API.
func (l *Lab) Lag(d time.Duration, _ *None) error {
	l.vcenter.SetLag(d)
	return nil
}

// Busy makes some reconfigurations fail.
func (l *Lab) Busy(busy vcenter.Busy, _ *None) error {
	l.vcenter.SetBusy(busy)
	return nil
}

// Grant replaces the least account's permissions.
func (l *Lab) Grant(role Role, _ *None) error {
	if role.Standalone {
		return l.esxi.Grant(context.Background(), role.Grants)
	}
	return l.vcenter.Grant(context.Background(), role.Grants)
}

// Refusals lists the privileges that the least account has lacked.
func (l *Lab) Refusals(_ None, refusals *[]vcenter.Refusal) error {
	*refusals = append(append([]vcenter.Refusal{}, l.vcenter.Refusals()...), l.esxi.Refusals()...)
	return nil
}

// TakeLoad returns what has been asked of vCenter since the last call.
func (l *Lab) TakeLoad(_ None, load *vcenter.Load) error {
	*load = l.vcenter.TakeLoad()
	return nil
}
