// Package vcenter is govmomi's simulator with the lab's inventory, corrected where it differs from vSphere
// in ways that matter, and with a running guest behind every powered-on VM.
//
// Locks: the simulator calls in here while it holds a VM's lock, so no VM is ever locked under VCenter.mu.
package vcenter

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"

	_ "github.com/vmware/govmomi/pbm/simulator" // the official plugin opens all three endpoints
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	_ "github.com/vmware/govmomi/vapi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"
	_ "github.com/vmware/govmomi/vsan/simulator"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

func init() {
	// The official plugin takes a VM's hardware version from the hosts' default, so the two must agree.
	esx.HardwareVersion = "vmx-19"
}

// version is one that the official plugin supports. The simulator says 6.5.
const version = "8.0.3"

// serial numbers MAC addresses, foreign disks and the like. The simulators' guests share a network.
var serial atomic.Uint32

// Config says where a VCenter listens and keeps its files, and what runs its guests.
type Config struct {
	Listen       string
	DatastoreDir string
	Hypervisor   Hypervisor
	// Standalone makes it an ESXi host.
	Standalone bool
}

// VCenter is a running simulator.
type VCenter struct {
	model        *simulator.Model
	registry     *simulator.Registry
	client       *vim25.Client // in process, so it works while the API is away
	listener     *listener
	hypervisor   Hypervisor
	datastoreDir string
	inventory    inventory

	feeds      feeds
	meter      meter
	least      account
	migrations migrations

	cloneDelay    atomic.Int64
	lag           atomic.Int64
	hideGuestKeys atomic.Bool

	// images has a template's name for each import by its name, and for each copy of a disk by its path.
	images sync.Map

	// reactions is held for reading while a VM follows its guest off or through a reboot.
	reactions sync.RWMutex
	closed    bool

	mu       sync.Mutex
	machines map[types.ManagedObjectReference]*machine
	history  []Write
	recorded map[Write]bool
}

// Start builds the inventory and serves the API.
func Start(ctx context.Context, cfg Config) (*VCenter, error) {
	model, furnish := simulator.VPX(), (*VCenter).furnishVCenter
	model.Host, model.Cluster, model.Portgroup = 0, len(site.Racks), len(site.Networks)
	if cfg.Standalone {
		model, furnish = simulator.ESX(), (*VCenter).furnishHost
	}
	model.Machine, model.Datastore = 0, 0
	about := &model.ServiceContent.About
	about.Version, about.FullName = version, about.Name+" "+version
	if err := model.Create(); err != nil {
		return nil, fmt.Errorf("create the simulator: %w", err)
	}
	service := model.Service
	client, err := vim25.NewClient(ctx, service)
	if err != nil {
		return nil, fmt.Errorf("connect to the simulator: %w", err)
	}
	v := &VCenter{
		model:        model,
		registry:     service.Context.Map,
		client:       client,
		hypervisor:   cfg.Hypervisor,
		datastoreDir: cfg.DatastoreDir,
		machines:     map[types.ManagedObjectReference]*machine{},
		recorded:     map[Write]bool{},
		feeds:        feeds{open: map[types.ManagedObjectReference]*feed{}},
		meter:        meter{load: Load{Calls: map[string]int{}}},
	}
	v.least.permissions.Store(new(permissions))
	v.SetBusy(Busy{})
	if !cfg.Standalone { // a host has no DRS, and nothing between it and its guests
		v.SetBusy(defaultBusy)
		v.SetLag(defaultLag)
	}
	if err := furnish(v, ctx); err != nil {
		return nil, fmt.Errorf("create the inventory: %w", err)
	}
	v.installOverrides()
	v.registry.AddHandler(observer{v})

	// The simulator's own server registers the routes, but cannot stop and come back.
	service.Listen = &url.URL{Host: cfg.Listen, User: url.UserPassword(site.User, site.Password)}
	service.TLS = new(tls.Config)
	service.RegisterEndpoints = true
	server := service.NewServer()
	server.Close()
	v.installAccounts()
	v.listener = &listener{address: server.URL.Host, handler: v.meter.count(v.guardHTTP(service.ServeMux))}
	return v, errors.Join(v.RenewCertificate(), v.listener.open())
}

// Address is the host and port of the API.
func (v *VCenter) Address() string { return v.listener.address }

// Close stops the API, and returns once nothing writes to the datastore any more. It leaves guests alone.
func (v *VCenter) Close() {
	v.listener.close()
	v.reactions.Lock()
	v.closed = true
	v.reactions.Unlock()
	v.model.Remove()
}

// context returns a context of its own, because the simulator's locks are re-entrant per context.
func (v *VCenter) context() *simulator.Context {
	ctx := *v.model.Service.Context
	return &ctx
}

// withVM calls f with the VM locked, unless the VM is gone.
func (v *VCenter) withVM(ref types.ManagedObjectReference, f func(*simulator.Context, *simulator.VirtualMachine)) {
	ctx := v.context()
	ctx.WithLock(ref, func() {
		if vm, ok := v.registry.Get(ref).(*simulator.VirtualMachine); ok {
			f(ctx, vm)
		}
	})
}
