package vsphere

import (
	"crypto/tls"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/event"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	_ "github.com/vmware/govmomi/pbm/simulator"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	urn = "urn:pulumi:test::test::" + machineType + "::node"
	// templateSize is the size in GiB of the simulator's stock disks.
	templateSize = 10
)

// site is a simulated vCenter and a provider that is logged in to it.
type site struct {
	*testing.T
	provider *Provider
	finder   *find.Finder
	template liveVM
	base     *structpb.Struct
}

// deployed is what the engine would keep about a VM.
type deployed struct{ inputs, state *structpb.Struct }

// check and must stop the test by panicking, so that a call can be wrapped whole.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func parse(text string) *structpb.Struct {
	var values map[string]any
	check(yaml.Unmarshal([]byte("{"+text+"}"), &values))
	return must(structpb.NewStruct(values))
}

// listen serves model on loopback to the user "admin" with the password "right".
func listen(t *testing.T, model *simulator.Model) (host string) {
	check(model.Create())
	model.Service.TLS = new(tls.Config)
	model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword("admin", "right")}
	model.Service.RegisterEndpoints = true
	server := model.Service.NewServer()
	t.Cleanup(model.Remove)
	t.Cleanup(server.Close)
	return server.URL.Host
}

func newSite(t *testing.T, model *simulator.Model) *site {
	ctx := t.Context()
	s := &site{T: t, provider: &Provider{}}
	must(s.provider.Configure(ctx, &pulumirpc.ConfigureRequest{
		Args: parse(`user: admin, password: right, allowUnverifiedSsl: "true", vsphereServer: "` + listen(t, model) + `"`),
	}))
	s.finder = find.NewFinder(s.provider.vcenter.client)
	datacenter := must(s.finder.DefaultDatacenter(ctx))
	s.finder.SetDatacenter(datacenter)
	if s.provider.vcenter.client.IsVC() {
		must(must(datacenter.Folders(ctx)).VmFolder.CreateFolder(ctx, "Kube Nodes"))
	}
	s.template = must(s.provider.vcenter.loadVM(ctx, must(s.finder.VirtualMachineList(ctx, "*"))[0].Reference()))
	s.base = parse(`
		name: node, folder: /Kube Nodes/, numCpus: 2, memory: 2048, waitForGuestNetTimeout: 0,
		annotation: ours, extraConfig: {guestinfo.metadata: first},
		guestId: ` + s.template.props.Config.GuestId + `,
		resourcePoolId: ` + s.template.props.ResourcePool.Value + `,
		datastoreId: ` + s.template.props.Datastore[0].Value + `,
		clone: {templateUuid: ` + s.template.props.Config.Uuid + `},
		disks: [{label: root, size: 20, thinProvisioned: true}],
		networkInterfaces: [{networkId: ` + s.network("VM Network") + `}]`)
	return s
}

func (s *site) network(name string) string {
	return must(s.finder.Network(s.Context(), name)).Reference().Value
}

// raw returns the usual inputs with some replaced.
func (s *site) raw(overrides string) *structpb.Struct {
	inputs := &structpb.Struct{Fields: maps.Clone(s.base.Fields)}
	maps.Copy(inputs.Fields, parse(overrides).Fields)
	return inputs
}

func (s *site) inputs(overrides string) *structpb.Struct {
	s.Helper()
	checked := must(s.provider.Check(s.Context(), &pulumirpc.CheckRequest{Urn: urn, News: s.raw(overrides)}))
	if len(checked.Failures) > 0 {
		s.Fatal(checked.Failures)
	}
	return checked.Inputs
}

func (s *site) tryCreate(overrides string, preview bool) (*pulumirpc.CreateResponse, error) {
	return s.provider.Create(s.Context(), &pulumirpc.CreateRequest{Properties: s.inputs(overrides), Preview: preview})
}

func (s *site) create(overrides string) deployed {
	return deployed{s.inputs(overrides), must(s.tryCreate(overrides, false)).Properties}
}

func (s *site) refresh(d deployed) deployed {
	read := must(s.provider.Read(s.Context(), &pulumirpc.ReadRequest{Inputs: d.inputs, Properties: d.state}))
	return deployed{read.Inputs, read.Properties}
}

func (s *site) diff(d deployed, inputs *structpb.Struct, ignored ...string) *pulumirpc.DiffResponse {
	return must(s.provider.Diff(s.Context(), &pulumirpc.DiffRequest{Olds: d.state, News: inputs, IgnoreChanges: ignored}))
}

func (s *site) update(d deployed, inputs *structpb.Struct, ignored ...string) deployed {
	request := &pulumirpc.UpdateRequest{Olds: d.state, News: inputs, IgnoreChanges: ignored}
	return deployed{inputs, must(s.provider.Update(s.Context(), request)).Properties}
}

func (s *site) delete(d deployed) error {
	_, err := s.provider.Delete(s.Context(), &pulumirpc.DeleteRequest{Properties: d.state})
	return err
}

func (d deployed) machine() machine { return must(unmarshalMachine(d.state)) }

func (d deployed) input(name resource.PropertyKey) resource.PropertyValue {
	return must(unmarshal(d.inputs))[name]
}

func (s *site) live(d deployed) liveVM {
	return must(s.provider.vcenter.findVM(s.Context(), d.machine().UUID))
}

func (s *site) boots(d deployed) int {
	return len(must(event.NewManager(s.provider.vcenter.client).QueryEvents(s.Context(), types.EventFilterSpec{
		Entity:      &types.EventFilterSpecByEntity{Entity: s.live(d).Reference(), Recursion: "self"},
		EventTypeId: []string{"VmPoweredOnEvent"},
	})))
}

// attachVolume attaches a disk behind the plugin's back, as CSI does, and returns a test for its file.
func (s *site) attachVolume(d deployed) (exists func() bool) {
	ctx, vm := s.Context(), s.live(d)
	datastore := must(s.finder.DefaultDatastore(ctx))
	controller := must(vm.devices().FindSCSIController(""))
	volume := vm.devices().CreateDisk(controller, datastore.Reference(), datastore.Path("volume.vmdk"))
	volume.CapacityInKB = 1024
	check(vm.AddDevice(ctx, volume))
	return func() bool {
		_, err := datastore.Stat(ctx, "volume.vmdk")
		return err == nil
	}
}

func extraConfig(vm liveVM) map[string]string {
	return object.OptionValueList(vm.props.Config.ExtraConfig).StringMap()
}
