package vcenter_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest/admin"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// held is what a role gives on an object, where the nearest grant replaces those above it. It is nil for a hidden one.
func held(s *server, role []vcenter.Grant, ref types.ManagedObjectReference) []string {
	for at := &ref; at != nil; at = s.Registry.Get(*at).(mo.Entity).Entity().Parent {
		for _, grant := range role {
			if grant.Type == at.Type && grant.ID == at.Value && (grant.Propagate || *at == ref) {
				return grant.Privileges
			}
		}
	}
	return nil
}

// restrict leaves the account a part of the whole role, and nothing else.
func restrict(s *server, whole, part []vcenter.Grant) {
	var all []string
	for _, grant := range whole {
		all = append(all, grant.Privileges...)
	}
	var hidden []types.ManagedObjectReference
	for _, e := range s.Registry.All("") {
		has := held(s, part, e.Reference())
		if has == nil {
			hidden = append(hidden, e.Reference())
		}
		s.Deny(e.Reference(), slices.DeleteFunc(slices.Clone(all), func(privilege string) bool { return slices.Contains(has, privilege) })...)
	}
	s.Hide(hidden...)
}

func addFolder(t *testing.T, s *server, parent types.ManagedObjectReference, name string) types.ManagedObjectReference {
	t.Helper()
	folder, err := object.NewFolder(s.Admin, parent).CreateFolder(t.Context(), name)
	must.Succeed(t, err)
	return folder.Reference()
}

func wantHeld(t *testing.T, s *server, role []vcenter.Grant, on types.ManagedObjectReference, privileges ...string) {
	t.Helper()
	for _, privilege := range privileges {
		if !slices.Contains(held(s, role, on), privilege) {
			t.Errorf("the role lacks %s on %s", privilege, on)
		}
	}
}

func TestTheRoleOfAPlainStack(t *testing.T) {
	s := vcentertest.New(t)
	var got []string
	for _, grant := range preflight(t, s, initializing(t)).Role {
		privileges := strings.ReplaceAll(strings.Join(grant.Privileges, " "), "VirtualMachine.", "")
		got = append(got, fmt.Sprintf("%s %s %t: %s", grant.Kind, grant.Path, grant.Propagate, privileges))
	}
	want := []string{
		"vCenter / false: StorageProfile.View",
		"datacenter /dc1 false: System.Read",
		"folder /dc1/datastore false: System.Read",
		"datastore /dc1/datastore/ds1 false: Datastore.AllocateSpace",
		"folder /dc1/host false: System.Read",
		"cluster /dc1/host/rack1 true: Host.Inventory.EditCluster",
		"resource pool /dc1/host/rack1/Resources false: Resource.AssignVMToPool",
		"folder /dc1/network false: System.Read",
		"distributed switch /dc1/network/DVS0 false: System.Read",
		"network /dc1/network/apps false: Network.Assign",
		"folder /dc1/vm false: System.Read",
		"VM folder /dc1/vm/kubernetes true: Resource.ColdMigrate Resource.HotMigrate Config.AddNewDisk Config.AddRemoveDevice " +
			"Config.AdvancedConfig Config.Annotation Config.CPUCount Config.DiskExtend Config.EditDevice Config.Memory Config.RemoveDisk " +
			"Config.Rename Config.Resource Config.Settings Config.SwapPlacement " +
			"Interact.DeviceConnection Interact.PowerOff Interact.PowerOn " +
			"Inventory.CreateFromExisting Inventory.Delete",
		"template /dc1/vm/kubernetes/ubuntu false: Provisioning.DeployTemplate",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestTheRoleIsEnoughAndTheSameWhoeverAsks(t *testing.T) {
	s := vcentertest.New(t)
	clusterConfig(s).DrsConfig.DefaultVmBehavior = types.DrsBehaviorFullyAutomated
	role := preflight(t, s, initializing(t)).Role
	restrict(s, role, role)
	if report := preflight(t, s, initializing(t)); report.Problems != nil || report.Warnings != nil || !reflect.DeepEqual(report.Role, role) {
		t.Errorf("got %v, %q and the role %+v", report.Problems, report.Warnings, report.Role)
	}
	choices, err := vcenter.New(s.Settings, false).Choices(deadline(t), "")
	must.Succeed(t, err)
	if !slices.Equal(slices.Concat(choices.Networks, choices.Folders, choices.Templates), []string{"apps", "kubernetes", "ubuntu"}) {
		t.Errorf("got %+v", choices)
	}

	s.Deny(s.Cluster, "Host.Inventory.EditCluster")
	report := preflight(t, s, initializing(t))
	wantWarning(t, report, "no rule keeps")
	if !reflect.DeepEqual(report.Role, role) {
		t.Errorf("without the optional privilege the role is %+v", report.Role)
	}
}

func TestEachGrantThatIsLeftOutIsNoticed(t *testing.T) {
	s := vcentertest.New(t)
	request := initializing(t)
	whole := preflight(t, s, request)
	atRest := request
	atRest.Known, atRest.NewVMs = whole.Sites, nil
	for i, grant := range whole.Role {
		restrict(s, whole.Role, slices.Delete(slices.Clone(whole.Role), i, i+1))
		problems := preflight(t, s, request).Problems
		if text := problems.Error(); !strings.Contains(text, "this account") && !strings.Contains(text, "vsphere:user: lacks") {
			t.Errorf("without the grant on %s: %v", grant.Path, problems)
		}
		if problems := preflight(t, s, atRest).Problems; problems != nil {
			t.Errorf("without the grant on %s, a cluster at rest is refused: %v", grant.Path, problems)
		}
	}
}

func TestANearerGrantTakesNothingAway(t *testing.T) {
	s := vcentertest.New(t)
	inner := addFolder(t, s, addFolder(t, s, s.Folder, "between"), "inner")
	admin.Login(t, s.Settings).AddTags("owner", "VirtualMachine", "platform")
	report := preflight(t, s, initializing(t, general(func(p *spec.WorkerPool) {
		p.Placement.Folder, p.Placement.Tags = "inner", map[string]string{"owner": "platform"}
		p.Image = spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t))}
	})))
	must.Succeed(t, report.Problems.Err())
	wantHeld(t, s, report.Role, inner, "VApp.Import", "Resource.HotMigrate")
	wantHeld(t, s, report.Role, s.Pool, "VApp.Import", "VirtualMachine.Config.AddNewDisk")
	paths := map[string]int{}
	for _, grant := range report.Role {
		paths[grant.Path]++
	}
	if len(paths) != len(report.Role) || paths["/dc1/vm/kubernetes/between"] != 0 || paths[""] != 1 {
		t.Errorf("got grants on %v", paths)
	}
}

// An account that could not see them would take them for gone.
func TestTheRoleReachesMachinesInAFormerFolder(t *testing.T) {
	s := vcentertest.New(t)
	vm := s.AddMachine(first, ourID)
	addFolder(t, s, *s.Registry.Get(s.Folder).(mo.Entity).Entity().Parent, "new")
	role := preflight(t, s, initializing(t, func(c *spec.Cluster) { c.Placement.Folder = "new" })).Role
	wantHeld(t, s, role, vm.Self, "VirtualMachine.Inventory.Delete", "VirtualMachine.Interact.PowerOff")
}

func TestAStandaloneHostHasOneGrant(t *testing.T) {
	s := vcentertest.NewHost(t)
	role := preflight(t, s, initializing(t, onHost(spec.Image{VMDK: vcentertest.VMDK}))).Role
	if len(role) != 1 || role[0].Path != "/" {
		t.Fatalf("got %+v", role)
	}
	wantHeld(t, s, role, s.Datastore, "Datastore.FileManagement", "VirtualMachine.Config.AddExistingDisk")
}

func TestAClusterThatCannotBeReadKeepsNoRuleFromBeingMade(t *testing.T) {
	s := vcentertest.New(t)
	s.Hide(s.Cluster)
	// It is listed all the same, as what is above a visible object is.
	s.Rewrite(nil)
	_, err := fleetOf(s).SyncAntiAffinityRule(deadline(t), "cp", nil, false)
	must.Succeed(t, err)
}

func TestTheAccountMustSeeTheTemplatesDatastore(t *testing.T) {
	s := vcentertest.New(t)
	storage, err := object.NewHostSystem(s.Admin, s.Hosts[0].Self).ConfigManager().DatastoreSystem(t.Context())
	must.Succeed(t, err)
	_, err = storage.CreateLocalDatastore(t.Context(), "ds2", t.TempDir())
	must.Succeed(t, err)
	request := initializing(t, func(c *spec.Cluster) { c.Placement.Datastore = "ds2" })
	wantHeld(t, s, preflight(t, s, request).Role, s.Datastore, "System.Read")

	disk := object.VirtualDeviceList(s.Template.Config.Hardware.Device).SelectByType(&types.VirtualDisk{})[0]
	disk.GetVirtualDevice().Backing.(*types.VirtualDiskFlatVer2BackingInfo).Datastore = nil
	must.Fail(t, preflight(t, s, request).Problems, "image.template: lies on a datastore that this account cannot see")
}
