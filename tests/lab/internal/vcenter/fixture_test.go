package vcenter

import (
	"net/netip"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const templateName = "template"

// fakeGuest stops when told to, and reports one address.
type fakeGuest struct {
	Guestinfo
	hardware Hardware
	done     chan struct{}
	once     sync.Once
	killed   bool
	reboots  bool
}

func (g *fakeGuest) stop(killed bool) {
	g.once.Do(func() {
		g.killed = killed
		close(g.done)
	})
}

func (g *fakeGuest) Kill()                 { g.stop(true) }
func (g *fakeGuest) Shutdown() error       { g.stop(false); return nil }
func (g *fakeGuest) Reboot() error         { return nil }
func (g *fakeGuest) Done() <-chan struct{} { return g.done }
func (g *fakeGuest) Rebooting() bool       { return g.reboots }

func (g *fakeGuest) Report() (Report, error) {
	return Report{HostName: g.hardware.Name, Addresses: []netip.Prefix{netip.MustParsePrefix("10.20.0.30/24")}}, nil
}

// fixture is a vCenter, its hypervisor, and a client that has logged in over loopback.
type fixture struct {
	*VCenter
	t       *testing.T
	api     *govmomi.Client
	finder  *find.Finder
	started chan *fakeGuest
	erased  chan Hardware
}

func (f *fixture) Start(hardware Hardware, info Guestinfo) (Guest, error) {
	g := &fakeGuest{Guestinfo: info, hardware: hardware, done: make(chan struct{})}
	f.t.Cleanup(g.Kill)
	f.started <- g
	return g, nil
}

func (f *fixture) Erase(hardware Hardware) { f.erased <- hardware }

// newFixture has no busy VMs.
func newFixture(t *testing.T) *fixture {
	f := newDefaultFixture(t)
	f.SetBusy(Busy{})
	return f
}

func newDefaultFixture(t *testing.T) *fixture {
	f := &fixture{t: t, started: make(chan *fakeGuest, 16), erased: make(chan Hardware, 16)}
	var err error
	f.VCenter, err = Start(t.Context(), Config{Listen: "127.0.0.1:0", DatastoreDir: t.TempDir(), Hypervisor: f})
	f.check(err)
	t.Cleanup(f.Close)
	f.check(f.AddTemplate(t.Context(), templateName))
	f.api, err = f.login(site.User, site.Password)
	f.check(err)
	f.finder = find.NewFinder(f.api.Client)
	datacenter, err := f.finder.Datacenter(t.Context(), site.Datacenter)
	f.check(err)
	f.finder.SetDatacenter(datacenter)
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) login(user, password string) (*govmomi.Client, error) {
	address := &url.URL{Scheme: "https", Host: f.Address(), Path: "/sdk", User: url.UserPassword(user, password)}
	return govmomi.NewClient(f.t.Context(), address, true)
}

func (f *fixture) wait(task *object.Task, err error) error {
	if err != nil {
		return err
	}
	return task.Wait(f.t.Context())
}

func extraConfig(keyValues ...string) types.VirtualMachineConfigSpec {
	var spec types.VirtualMachineConfigSpec
	for i := 0; i < len(keyValues); i += 2 {
		spec.ExtraConfig = append(spec.ExtraConfig, &types.OptionValue{Key: keyValues[i], Value: keyValues[i+1]})
	}
	return spec
}

func (f *fixture) startClone(name string, config types.VirtualMachineConfigSpec) (*object.Task, error) {
	ctx := f.t.Context()
	template, err := f.finder.VirtualMachine(ctx, templateName)
	f.check(err)
	folder, err := f.finder.Folder(ctx, "vm/"+site.Folder)
	f.check(err)
	pool, err := f.finder.ResourcePool(ctx, site.Cluster+"/Resources")
	f.check(err)
	location := types.VirtualMachineRelocateSpec{Pool: types.NewReference(pool.Reference())}
	return template.Clone(ctx, folder, name, types.VirtualMachineCloneSpec{Location: location, Config: &config, PowerOn: true})
}

// boot clones and powers on a VM.
func (f *fixture) boot(name string, keyValues ...string) (*object.VirtualMachine, *fakeGuest) {
	f.t.Helper()
	f.check(f.wait(f.startClone(name, extraConfig(keyValues...))))
	vm, err := f.finder.VirtualMachine(f.t.Context(), name)
	f.check(err)
	return vm, <-f.started
}

func (f *fixture) read(vm *object.VirtualMachine, properties ...string) mo.VirtualMachine {
	f.t.Helper()
	var state mo.VirtualMachine
	f.check(vm.Properties(f.t.Context(), vm.Reference(), properties, &state))
	return state
}

// seen returns what the API shows for a key of a VM's extraConfig.
func (f *fixture) seen(vm *object.VirtualMachine, key string) string {
	return options(f.read(vm, "config.extraConfig").Config.ExtraConfig)[key]
}

func (f *fixture) eventually(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("timed out waiting until %s", what)
		}
	}
}
