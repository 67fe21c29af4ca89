package vcenter

import (
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// needsExactly checks that a call is refused without any one of the grants' privileges, and succeeds with all.
func (f *fixture) needsExactly(what string, call func() error, grants ...Grant) {
	f.t.Helper()
	for i, grant := range grants {
		for j, privilege := range grant.Privileges {
			fewer := slices.Clone(grants)
			fewer[i].Privileges = slices.Delete(slices.Clone(grant.Privileges), j, j+1)
			f.check(f.Grant(f.t.Context(), fewer))
			if err, refused := call(), f.Refusals(); err == nil || len(refused) != 1 || refused[0].Privilege != privilege {
				f.t.Fatalf("%s without %s on %q: %v, and refused were %v", what, privilege, grant.Path, err, refused)
			}
		}
	}
	f.check(f.Grant(f.t.Context(), grants))
	if err := call(); err != nil {
		f.t.Fatalf("%s: %v, and refused were %v", what, err, f.Refusals())
	}
}

func TestWhatAReconfigurationNeeds(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	own, _ := f.boot("a")
	f.check(f.PowerOff(ctx, "a"))
	vm := object.NewVirtualMachine(f.asLeast(below(nodeFolder)).Client, own.Reference())
	needs := func(what string, spec types.VirtualMachineConfigSpec, grants ...Grant) {
		t.Helper()
		f.needsExactly(what, func() error { return f.wait(vm.Reconfigure(ctx, spec)) }, grants...)
	}
	onVM := func(names ...string) Grant {
		grant := below(nodeFolder)
		for _, name := range names {
			grant.Privileges = append(grant.Privileges, "VirtualMachine."+name)
		}
		return grant
	}
	change := func(op types.VirtualDeviceConfigSpecOperation, file types.VirtualDeviceConfigSpecFileOperation, device types.BaseVirtualDevice) (spec types.VirtualMachineConfigSpec) {
		spec.DeviceChange = append(spec.DeviceChange, &types.VirtualDeviceConfigSpec{Operation: op, FileOperation: file, Device: device})
		return spec
	}

	if _, err := vm.Reconfigure(ctx, types.VirtualMachineConfigSpec{Name: "a"}); lacked(err) != vmConfig+"Rename" {
		t.Errorf("sending the name that the VM has: %v", err)
	}
	needs("an annotation", types.VirtualMachineConfigSpec{Annotation: "x"}, onVM("Config.Rename", "Config.Annotation"))
	needs("extraConfig", extraConfig("key", "1"), onVM("Config.AdvancedConfig"))
	needs("a size", types.VirtualMachineConfigSpec{NumCPUs: 2, MemoryMB: 2048, Firmware: "efi"}, onVM("Config.CPUCount", "Config.Memory", "Config.Settings"))

	devices, err := own.Device(ctx)
	f.check(err)
	disk := devices.SelectByType(new(types.VirtualDisk))[0].(*types.VirtualDisk)
	disk.CapacityInKB, disk.CapacityInBytes = 2*templateDiskKB, 2*templateDiskKB<<10
	needs("a larger disk", change("edit", "", disk), onVM("Config.EditDevice", "Config.DiskExtend", "Config.Resource"), here(mainDatastore, allocateSpace))
	extra := devices.CreateDisk(devices.FindByKey(disk.ControllerKey).(types.BaseVirtualController), f.ref(mainDatastore), "")
	extra.CapacityInKB = 1024
	needs("a new disk", change("add", "create", extra), onVM("Config.AddNewDisk"), here(mainDatastore, allocateSpace))
	needs("detaching a disk", change("remove", "", disk), onVM("Config.RemoveDisk"))

	card := devices.SelectByType(new(types.VirtualEthernetCard))[0]
	card.GetVirtualDevice().Connectable = &types.VirtualDeviceConnectInfo{AllowGuestControl: true}
	needs("unplugging", change("edit", "", card), onVM("Config.EditDevice", "Interact.DeviceConnection"), here(portGroup, assignNetwork))
	second, err := devices.CreateEthernetCard("vmxnet3", card.GetVirtualDevice().Backing)
	f.check(err)
	needs("an adapter", change("add", "", second), onVM("Config.AddRemoveDevice"), here(portGroup, assignNetwork))
	ide, err := devices.FindIDEController("")
	f.check(err)
	drive, err := devices.CreateCdrom(ide)
	f.check(err)
	needs("a CD-ROM", change("add", "", drive), onVM("Config.AddRemoveDevice", "Interact.SetCDMedia"))
}

func TestWhatTheLifeOfAVMNeeds(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	client := f.asLeast(below(nodeFolder)).Client
	folder := object.NewFolder(client, f.ref(nodeFolder))
	f.needsExactly("a clone", func() error {
		place := types.VirtualMachineRelocateSpec{Pool: new(f.ref(firstPool))}
		return f.wait(object.NewVirtualMachine(client, f.ref("vm/"+templateName)).Clone(ctx, folder, "a", types.VirtualMachineCloneSpec{Location: place}))
	}, here("vm/"+templateName, vmProvisioning+"DeployTemplate"), below(nodeFolder, vmInventory+"CreateFromExisting", vmConfig+"AddNewDisk"),
		here(firstPool, assignToPool), here(mainDatastore, allocateSpace), here(portGroup, assignNetwork))

	vm := object.NewVirtualMachine(client, f.ref(nodeFolder+"/a"))
	f.needsExactly("a start", func() error { return f.wait(vm.PowerOn(ctx)) }, below(nodeFolder, vmInteract+"PowerOn"))
	f.needsExactly("a stop", func() error { return f.wait(vm.PowerOff(ctx)) }, below(nodeFolder, vmInteract+"PowerOff"))
	if _, err := vm.AcquireTicket(ctx, "webmks"); lacked(err) != unlisted {
		t.Errorf("a call that the lab does not list: %v", err)
	}
	f.needsExactly("a deletion", func() error { return f.wait(vm.Destroy(ctx)) }, below(nodeFolder, vmInventory+"Delete"))

	f.needsExactly("an import", func() error {
		spec := extraConfig("key", "1")
		spec.Name, spec.Files = "b", &types.VirtualMachineFileInfo{VmPathName: "[" + site.Datastore + "]"}
		lease, err := object.NewResourcePool(client, f.ref(firstPool)).ImportVApp(ctx, &types.VirtualMachineImportSpec{ConfigSpec: spec}, folder, nil)
		if err == nil {
			_, err = lease.Wait(ctx, nil)
		}
		return err
	}, below(nodeFolder, importVApp, vmConfig+"AddNewDisk", vmConfig+"AdvancedConfig"),
		here(firstPool, importVApp, assignToPool, vmConfig+"AddNewDisk"), here(mainDatastore, allocateSpace))

	f.needsExactly("reading storage policies", func() error {
		policies, err := pbm.NewClient(ctx, client)
		f.check(err)
		_, err = policies.QueryProfile(ctx, pbmtypes.PbmProfileResourceType{ResourceType: "STORAGE"}, "REQUIREMENT")
		return err
	}, Grant{Path: "/", Privileges: []string{viewPolicies}})
}

func (f *fixture) loginREST(client *vim25.Client, user, password string) *rest.Client {
	api := rest.NewClient(client)
	f.check(api.Login(f.t.Context(), url.UserPassword(user, password)))
	return api
}

func TestTagsAndLibrariesTakeAGlobalPermission(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, _ := f.boot("a")
	admin := f.loginREST(f.api.Client, site.User, site.Password)
	category, err := tags.NewManager(admin).CreateCategory(ctx, &tags.Category{Name: "owner"})
	f.check(err)
	tag, err := tags.NewManager(admin).CreateTag(ctx, &tags.Tag{Name: "platform", CategoryID: category})
	f.check(err)
	shelf, err := library.NewManager(admin).CreateLibrary(ctx, library.Library{
		Name: "images", Type: "LOCAL", Storage: []library.StorageBacking{{DatastoreID: f.ref(mainDatastore).Value, Type: "DATASTORE"}},
	})
	f.check(err)
	item, err := library.NewManager(admin).CreateLibraryItem(ctx, library.Item{Name: "node", Type: "ovf", LibraryID: shelf})
	f.check(err)

	api := f.loginREST(f.asLeast(Grant{Path: "/", Privileges: everyPrivilege, Propagate: true}).Client, LeastUser, LeastPassword)
	tagging, libraries := tags.NewManager(api), library.NewManager(api)
	if ids, err := tagging.ListCategories(ctx); len(ids) > 0 || err != nil {
		t.Errorf("the administrator of the inventory lists the categories %v, %v", ids, err)
	}
	if _, err := libraries.GetLibraryItem(ctx, "absent"); !rest.IsStatusError(err, 404) || len(f.Refusals()) > 0 {
		t.Errorf("an item that does not exist: %v, and refused were %v", err, f.Refusals())
	}
	if _, err := libraries.GetLibraryItem(ctx, item); !rest.IsStatusError(err, 403) {
		t.Errorf("an item that exists: %v", err)
	}

	f.needsExactly("tagging", func() error { return tagging.AttachTag(ctx, tag, vm) },
		Grant{Privileges: []string{"InventoryService.Tagging.AttachTag"}, Propagate: true}, below(nodeFolder, "InventoryService.Tagging.ObjectAttachable"))
	if ids, err := tagging.ListAttachedTags(ctx, vm); !slices.Equal(ids, []string{tag}) {
		t.Errorf("attached are %v, %v", ids, err)
	}
	f.needsExactly("a download", func() error {
		_, err := libraries.CreateLibraryItemDownloadSession(ctx, library.Session{LibraryItemID: item})
		return err
	}, Grant{Privileges: []string{"ContentLibrary.DownloadSession"}, Propagate: true})
}

func TestWhatFilesNeedOnAStandaloneHost(t *testing.T) {
	f, ctx := &fixture{t: t}, t.Context()
	var err error
	f.VCenter, err = Start(ctx, Config{Listen: "127.0.0.1:0", DatastoreDir: t.TempDir(), Hypervisor: f, Standalone: true})
	f.check(err)
	t.Cleanup(f.Close)
	onHost := func(privileges ...string) Grant { return Grant{Path: "/", Privileges: privileges, Propagate: true} }
	client := f.asLeast(onHost()).Client
	datastore, err := find.NewFinder(client).Datastore(ctx, "/ha-datacenter/datastore/"+site.HostDatastore)
	f.check(err)

	f.needsExactly("a directory", func() error {
		return object.NewFileManager(client).MakeDirectory(ctx, datastore.Path("disks"), nil, true)
	}, onHost(fileManagement))
	f.needsExactly("an upload", func() error {
		return datastore.Upload(ctx, strings.NewReader("text"), "disks/file", new(soap.DefaultUpload))
	}, onHost(fileManagement))
	f.needsExactly("a download", func() error {
		body, _, err := datastore.Download(ctx, "disks/file", new(soap.DefaultDownload))
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		_, err = io.ReadAll(body)
		return err
	}, onHost(fileManagement))
	f.needsExactly("a search", func() error {
		_, err := datastore.Stat(ctx, "disks/file")
		return err
	}, onHost("Datastore.Browse"))
}
