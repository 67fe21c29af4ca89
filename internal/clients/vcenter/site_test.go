package vcenter_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// resolve returns the control plane's site and every pool's problems.
func resolve(t *testing.T, s *vcentertest.Server, edits ...func(*spec.Cluster)) (machine.Site, spec.Problems) {
	t.Helper()
	report := preflight(t, s, initializing(t, edits...))
	return report.Sites[spec.ControlPlanePool], report.Problems
}

func wantFields(t *testing.T, problems spec.Problems, want ...string) {
	t.Helper()
	var got []string
	for _, problem := range problems {
		got = append(got, problem.Field)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want problems in %v", problems, want)
	}
}

// nameAll gives one name to every object that a cluster refers to.
func nameAll(s *vcentertest.Server, name string) func(*spec.Cluster) {
	escaped := strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c").Replace(name)
	for _, ref := range []types.ManagedObjectReference{s.Datacenter, s.Cluster, s.Datastore, s.Network, s.Folder, s.Template.Self} {
		s.Rename(ref, escaped)
	}
	return func(c *spec.Cluster) {
		c.Placement = spec.Placement{Datacenter: name, Cluster: name, Datastore: name, Folder: name}
		c.Network.Name, c.Image.Template = name, name
	}
}

func wantResolved(t *testing.T, s *vcentertest.Server, edit func(*spec.Cluster)) {
	t.Helper()
	site, problems := resolve(t, s, edit)
	must.Succeed(t, problems.Err())
	got := []string{site.ResourcePoolID, site.DatastoreID, site.NetworkID, site.Template.UUID}
	if want := []string{s.Pool.Value, s.Datastore.Value, s.Network.Value, s.Template.Config.Uuid}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestANameMayHoldAnyCharacter(t *testing.T) {
	s := vcentertest.New(t)
	for _, name := range []string{"North Lab", "rack [a]", "*", "100% flash", "10.20.0.0/24", `a\b`, "%2f"} {
		t.Run(name, func(t *testing.T) { wantResolved(t, s, nameAll(s, name)) })
	}
}

func TestPathsAndIDsResolveToo(t *testing.T) {
	s := vcentertest.New(t)
	wantResolved(t, s, func(c *spec.Cluster) {
		c.Placement = spec.Placement{
			Datacenter:   "/dc1",
			Cluster:      "host/rack1",
			ResourcePool: "/dc1/host/rack1/Resources",
			Datastore:    s.Datastore.Value,
		}
		c.Network.Name, c.Image.Template = "network/apps", "/dc1/vm/kubernetes/ubuntu"
	})
}

func TestTheFolderIsGivenFromTheTopVMFolder(t *testing.T) {
	s := vcentertest.New(t)
	for folder, want := range map[string]string{
		"":                   "",
		"/dc1/vm":            "",
		"kubernetes/":        "kubernetes",
		"/dc1/vm/kubernetes": "kubernetes",
		s.Folder.Value:       "kubernetes",
	} {
		site, problems := resolve(t, s, func(c *spec.Cluster) { c.Placement.Folder = folder })
		if site.Folder != want || problems != nil {
			t.Errorf("%q gave %q and %v, want %q", folder, site.Folder, problems, want)
		}
	}
}

// NSX shows a segment both as a port group and as an opaque network.
func TestTwoNetworksAtOnePathAreRefusedUntilAnIDChooses(t *testing.T) {
	s := vcentertest.New(t)
	folder := s.Registry.Get(s.Registry.Get(s.Datacenter).(*simulator.Datacenter).NetworkFolder).(*simulator.Folder)
	twin := &mo.OpaqueNetwork{}
	twin.Self = types.ManagedObjectReference{Type: "OpaqueNetwork", Value: "network-o7"}
	twin.Name, twin.Entity().Name, twin.Parent = "apps", "apps", &folder.Self
	s.Registry.Put(twin)
	folder.ChildEntity = append(folder.ChildEntity, twin.Self)
	s.Hosts[0].Network = append(s.Hosts[0].Network, twin.Self)

	_, problems := resolve(t, s, func(c *spec.Cluster) { c.Network.Name = "/dc1/network/apps" })
	wantFields(t, problems, "network.name")
	must.Fail(t, problems, "OpaqueNetwork network-o7", "DistributedVirtualPortgroup "+s.Network.Value)

	for _, id := range []string{twin.Self.Value, s.Network.Value} {
		if site, problems := resolve(t, s, func(c *spec.Cluster) { c.Network.Name = id }); site.NetworkID != id || problems != nil {
			t.Errorf("%s gave %s and %v", id, site.NetworkID, problems)
		}
	}
}

func TestAllMistakesAreReportedOnceEachWithWhatWasMeant(t *testing.T) {
	_, problems := resolve(t, vcentertest.New(t), func(c *spec.Cluster) {
		c.Placement.Cluster = "rack2"
		c.Placement.Folder = "kubernets"
		c.Network.Name = "Apps"
		c.Image.Template = "ubunt"
	}, spectest.Pool("general", func(p *spec.WorkerPool) { p.Placement.Datastore = "nothing alike" }))
	wantFields(t, problems, "image.template", "network.name", "placement.cluster",
		"placement.folder", "workerPools.general.placement.datastore")
	must.Fail(t, problems, `mean "rack1"`, `mean "kubernetes"`, `mean "apps"`, `mean "ubuntu"`, "one of: ds1")
}

func TestTheTemplateIsDescribedAsThePluginMustRepeatIt(t *testing.T) {
	s := vcentertest.New(t)
	second := s.AddDisk(s.Template, 1, vcentertest.Beside(s.Template, "var.vmdk"))
	second.CapacityInKB, second.CapacityInBytes = 0, 3<<30+1
	file := second.Backing.(types.BaseVirtualDeviceFileBackingInfo).GetVirtualDeviceFileBackingInfo()
	second.Backing = &types.VirtualDiskFlatVer2BackingInfo{VirtualDeviceFileBackingInfo: *file, EagerlyScrub: new(true)}
	config := s.Template.Config
	// vCenter lists devices in no particular order.
	card := &types.VirtualE1000e{}
	card.Backing = onPortGroup(t, s, s.Network)
	config.Hardware.Device = append(config.Hardware.Device, card)
	slices.Reverse(config.Hardware.Device)
	config.Version = "vmx-13"
	config.BootOptions = &types.VirtualMachineBootOptions{EfiSecureBootEnabled: new(true)}
	config.VAppConfig = &types.VmConfigInfo{OvfEnvironmentTransport: []string{"iso"}}

	site, problems := resolve(t, s)
	must.Succeed(t, problems.Err())
	want := machine.Template{
		UUID: config.Uuid, GuestID: "ubuntu64Guest", Firmware: "efi", SecureBoot: true, NeedsCDROM: true,
		SCSIType: "lsilogic-sas", SCSIControllers: 1, AdapterType: "e1000e", Hardware: 13,
		Disks: []machine.Disk{{GiB: vcentertest.DiskGiB, Thin: true}, {GiB: 4, Eager: true}},
	}
	if !reflect.DeepEqual(site.Template, want) {
		t.Errorf("got %+v, want %+v", site.Template, want)
	}
}

func TestADiskSmallerThanTheTemplatesIsRefused(t *testing.T) {
	s := vcentertest.New(t)
	disk := s.Template.Config.Hardware.Device[len(s.Template.Config.Hardware.Device)-1].(*types.VirtualDisk)
	disk.CapacityInBytes = 50 << 30
	_, problems := resolve(t, s, func(c *spec.Cluster) { c.ControlPlane.Disk = 50 * spec.GiB })
	wantFields(t, problems, "workerPools.general.disk")
	must.Fail(t, problems, "50Gi or more")
}

func TestATemplateWithADiskOffSCSIIsRefused(t *testing.T) {
	s := vcentertest.New(t)
	const firstIDEController = 200
	s.AddDisk(s.Template, 1, vcentertest.Beside(s.Template, "ide.vmdk")).ControllerKey = firstIDEController
	_, problems := resolve(t, s)
	wantFields(t, problems, "image.template")
	must.Fail(t, problems, "SCSI")
}

func TestATemplateThatStatesAnotherKubernetesIsRefused(t *testing.T) {
	s := vcentertest.New(t)
	for _, c := range []struct {
		property types.VAppPropertyInfo
		fields   []string
	}{
		{types.VAppPropertyInfo{Id: "KUBERNETES_SEMVER", DefaultValue: "v1.33.5"}, []string{"image.template"}},
		{types.VAppPropertyInfo{Id: "KUBERNETES_SEMVER", DefaultValue: "v1.33.5", Value: "v1.34.3"}, nil},
		{types.VAppPropertyInfo{Id: "KUBERNETES_SEMVER"}, nil},
		{types.VAppPropertyInfo{Id: "CNI_VERSION", DefaultValue: "v1.2.0"}, nil},
	} {
		s.Template.Config.VAppConfig = &types.VmConfigInfo{Property: []types.VAppPropertyInfo{c.property}}
		_, problems := resolve(t, s)
		wantFields(t, problems, c.fields...)
	}
}

func TestADatastoreClusterIsRefusedWithItsMembers(t *testing.T) {
	s := vcentertest.New(t)
	datastore := s.Registry.Get(s.Datastore).(mo.Entity).Entity()
	pod, err := object.NewFolder(s.Admin, *datastore.Parent).CreateStoragePod(t.Context(), "gold")
	must.Succeed(t, err)
	moving, err := pod.MoveInto(t.Context(), []types.ManagedObjectReference{s.Datastore})
	must.Succeed(t, err)
	must.Succeed(t, moving.Wait(t.Context()))

	_, problems := resolve(t, s, func(c *spec.Cluster) { c.Placement.Datastore = "gold" })
	wantFields(t, problems, "placement.datastore")
	must.Fail(t, problems, "/dc1/datastore/gold is a datastore cluster", "one of its datastores: ds1")
	report := preflight(t, s, initializing(t))
	must.Succeed(t, report.Problems.Err())
	wantHeld(t, s, report.Role, pod.Reference(), "System.Read")
}
