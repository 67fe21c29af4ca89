package vsphere

import (
	"context"
	"errors"
	"slices"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/vim25/types"
	"google.golang.org/protobuf/types/known/structpb"

	lab "github.com/slipway/slipway/tests/lab/internal/site"
	simulated "github.com/slipway/slipway/tests/lab/internal/vcenter"
)

// noGuests is a hypervisor on which nothing boots, so a VM is off again soon after its start.
type noGuests struct{}

func (noGuests) Start(simulated.Hardware, simulated.Guestinfo) (simulated.Guest, error) {
	return nil, errors.New("the test has no guests")
}

func (noGuests) Erase(simulated.Hardware) {}

func logIn(ctx context.Context, server *simulated.VCenter, user, password string) *Provider {
	p := new(Provider)
	must(p.Configure(ctx, &pulumirpc.ConfigureRequest{Args: must(structpb.NewStruct(map[string]any{
		"user": user, "password": password, "vsphereServer": server.Address(), "allowUnverifiedSsl": "true",
	}))}))
	return p
}

// newLabSite is a site in the lab's vCenter, with a provider that is logged in as its administrator.
func newLabSite(t *testing.T) (*site, *simulated.VCenter) {
	ctx := t.Context()
	server := must(simulated.Start(ctx, simulated.Config{Listen: "127.0.0.1:0", DatastoreDir: t.TempDir(), Hypervisor: noGuests{}}))
	t.Cleanup(server.Close)
	check(server.AddTemplate(ctx, "template"))
	s := &site{T: t, provider: logIn(ctx, server, lab.User, lab.Password)}
	s.finder = find.NewFinder(s.provider.vcenter.client)
	s.finder.SetDatacenter(must(s.finder.DefaultDatacenter(ctx)))
	s.template = must(s.provider.vcenter.loadVM(ctx, must(s.finder.VirtualMachine(ctx, "template")).Reference()))
	s.base = parse(`
		name: node, folder: Kube Nodes, waitForGuestNetTimeout: 0, annotation: ours, extraConfig: {mark: ours},
		guestId: ubuntu64Guest, scsiType: lsilogic, disks: [{label: root, size: 30}],
		resourcePoolId: ` + s.pool(lab.Cluster) + `,
		datastoreId: ` + s.template.props.Datastore[0].Value + `,
		clone: {templateUuid: ` + s.template.props.Config.Uuid + `},
		networkInterfaces: [{networkId: ` + s.network(lab.Network) + `, ovfMapping: nic0}]`)
	return s, server
}

func (s *site) pool(cluster string) string {
	return must(s.finder.ResourcePool(s.Context(), cluster+"/Resources")).Reference().Value
}

// cloningRole is what the official plugin's source needs for the inputs of newLabSite.
func cloningRole() []simulated.Grant {
	const datacenter = "/" + lab.Datacenter
	var onVM []string
	for _, name := range []string{
		"Inventory.CreateFromExisting", "Inventory.Delete", "Interact.PowerOn", "Config.AddNewDisk", "Config.AddRemoveDevice",
		"Config.AdvancedConfig", "Config.Annotation", "Config.CPUCount", "Config.DiskExtend", "Config.EditDevice", "Config.Memory",
		"Config.Rename", "Config.Resource", "Config.Settings", "Config.SwapPlacement",
	} {
		onVM = append(onVM, "VirtualMachine."+name)
	}
	return []simulated.Grant{
		{Path: "/", Privileges: []string{"StorageProfile.View"}},
		{Path: datacenter + "/vm/template", Privileges: []string{"VirtualMachine.Provisioning.DeployTemplate"}},
		{Path: datacenter + "/vm/" + lab.Folder, Privileges: onVM, Propagate: true},
		{Path: datacenter + "/host/" + lab.Cluster, Privileges: []string{"Resource.AssignVMToPool"}, Propagate: true},
		{Path: datacenter + "/datastore/" + lab.Datastore, Privileges: []string{"Datastore.AllocateSpace"}},
		{Path: datacenter + "/network/" + lab.Network, Privileges: []string{"Network.Assign"}},
		{Path: datacenter + "/network/DVS0"},
	}
}

func TestACloneNeedsWhatTheOfficialPluginNeeds(t *testing.T) {
	s, server := newLabSite(t)
	ctx := t.Context()
	check(server.Grant(ctx, cloningRole()))
	s.provider = logIn(ctx, server, simulated.LeastUser, simulated.LeastPassword)
	d := s.create("")
	if diff := s.diff(s.refresh(d), d.inputs); len(diff.Diffs) > 0 || len(server.Refusals()) > 0 {
		t.Errorf("a new VM differs in %v, and refused were %v", diff.Diffs, server.Refusals())
	}

	for i, grant := range cloningRole() {
		for _, privilege := range grant.Privileges {
			role := cloningRole()
			role[i].Privileges = slices.DeleteFunc(role[i].Privileges, func(p string) bool { return p == privilege })
			check(server.Grant(ctx, role))
			if _, err := s.tryCreate("name: "+privilege, false); err == nil && privilege != "VirtualMachine.Inventory.Delete" {
				t.Errorf("a VM was made without %s", privilege)
			}
		}
	}

	check(server.Grant(ctx, slices.DeleteFunc(cloningRole(), func(g simulated.Grant) bool { return len(g.Privileges) == 0 })))
	_, err := s.tryCreate("name: switchless", false)
	wantError(t, err, "config.distributedVirtualSwitch")
}

func TestATemplatesNetworkMustBeOnTheHost(t *testing.T) {
	s, _ := newLabSite(t)
	ctx := t.Context()
	check(s.template.MarkAsVirtualMachine(ctx, *must(s.finder.ResourcePool(ctx, lab.Cluster+"/Resources")), nil))
	card := cards(s.template.devices())[0]
	card.GetVirtualDevice().Backing = &types.VirtualEthernetCardNetworkBackingInfo{
		VirtualDeviceDeviceBackingInfo: types.VirtualDeviceDeviceBackingInfo{DeviceName: "VM Network"},
	}
	check(s.template.EditDevice(ctx, card))

	_, err := s.tryCreate("resourcePoolId: "+s.pool("Rack C"), false)
	wantError(t, err, `"VM Network" of the template's adapter`)
	s.create("resourcePoolId: " + s.pool("Rack B"))
}
