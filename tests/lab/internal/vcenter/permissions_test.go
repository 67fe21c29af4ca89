package vcenter

import (
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// Paths within the datacenter.
const (
	nodeFolder    = "vm/" + site.Folder
	firstCluster  = "host/" + site.Cluster
	firstPool     = firstCluster + "/Resources"
	mainDatastore = "datastore/" + site.Datastore
	portGroup     = "network/" + site.Network
	theSwitch     = "network/DVS0"
)

func here(path string, privileges ...string) Grant {
	return Grant{Path: "/" + site.Datacenter + "/" + path, Privileges: privileges}
}

func below(path string, privileges ...string) Grant {
	grant := here(path, privileges...)
	grant.Propagate = true
	return grant
}

func (f *fixture) ref(path string) types.ManagedObjectReference {
	f.t.Helper()
	ref, err := f.locate(f.t.Context(), here(path))
	f.check(err)
	return ref
}

// asLeast logs the least account in with these grants.
func (f *fixture) asLeast(grants ...Grant) *govmomi.Client {
	f.t.Helper()
	f.check(f.Grant(f.t.Context(), grants))
	client, err := f.login(LeastUser, LeastPassword)
	f.check(err)
	return client
}

// lacked returns the privilege that a NoPermission fault names.
func lacked(err error) string {
	var refusal *types.NoPermission
	if _, is := fault.As(err, &refusal); is {
		return refusal.PrivilegeId
	}
	return ""
}

func TestTheLeastAccountStartsWithNothing(t *testing.T) {
	f := newFixture(t)
	if _, err := f.login(LeastUser, site.Password); !fault.Is(err, new(types.InvalidLogin)) {
		t.Errorf("a login with the other account's password: %v", err)
	}
	if _, err := f.login(LeastUser, LeastPassword); lacked(err) != systemView {
		t.Errorf("a login with no permission: %v", err)
	}
	if got, want := f.Refusals(), []Refusal{{LeastUser, "Login", "/", systemView}}; !slices.Equal(got, want) {
		t.Errorf("refusals = %v, want %v", got, want)
	}
}

func TestGrantRefusesWhatVSphereLacks(t *testing.T) {
	f := newFixture(t)
	for want, grant := range map[string]Grant{
		"no privilege":         here(nodeFolder, "VirtualMachine.Config.CpuCount"),
		"nothing has the path": here("vm/absent"),
		"there is no Folder":   {Path: "/absent", Type: "Folder", ID: "group-0"},
	} {
		if err := f.Grant(t.Context(), []Grant{grant}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", grant, err)
		}
	}
}

func TestEveryPrivilegeAskedForExists(t *testing.T) {
	asked := slices.Clone(neededToCreate)
	for privilege := range callsByPrivilege {
		asked = append(asked, privilege)
	}
	for _, privileges := range fieldPrivileges {
		asked = append(asked, privileges...)
	}
	for _, privilege := range asked {
		if !slices.Contains(everyPrivilege, privilege) {
			t.Errorf("vSphere has no %s", privilege)
		}
	}
}

func TestInheritance(t *testing.T) {
	const wanted = vmInteract + "PowerOff"
	f, ctx := newFixture(t), t.Context()
	f.boot("a")
	const vm = nodeFolder + "/a"
	global := Grant{Privileges: []string{wanted}, Propagate: true}
	for name, c := range map[string]struct {
		grants []Grant
		on     string
		want   bool
	}{
		"from its folder":                       {[]Grant{below(nodeFolder, wanted)}, vm, true},
		"not unless it propagates":              {[]Grant{here(nodeFolder, wanted)}, vm, false},
		"from its pool":                         {[]Grant{below(firstCluster, wanted), below(nodeFolder)}, vm, true},
		"from a global permission":              {[]Grant{global}, vm, true},
		"the nearest wins":                      {[]Grant{below("vm", wanted), below(nodeFolder)}, vm, false},
		"its own wins":                          {[]Grant{global, here(vm)}, vm, false},
		"past one that does not propagate":      {[]Grant{below("vm", wanted), here(nodeFolder)}, vm, true},
		"a cluster includes its root pool":      {[]Grant{here(firstCluster, wanted)}, firstPool, true},
		"a switch excludes its port groups":     {[]Grant{below(theSwitch, wanted), here(nodeFolder)}, portGroup, false},
		"two grants on one object are united":   {[]Grant{here(vm, wanted), here(vm)}, vm, true},
		"an ancestor gets nothing from a child": {[]Grant{here(vm, wanted)}, nodeFolder, false},
	} {
		f.check(f.Grant(ctx, c.grants))
		held, err := object.NewAuthorizationManager(f.api.Client).FetchUserPrivilegeOnEntities(ctx, []types.ManagedObjectReference{f.ref(c.on)}, `VSPHERE.LOCAL\least`)
		f.check(err)
		if got := slices.Contains(held[0].Privileges, wanted); got != c.want {
			t.Errorf("%s: the account holds %v", name, held[0].Privileges)
		}
	}
}

func TestAnAccountIsToldItsOwnRights(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	client := f.asLeast(below(nodeFolder, "Folder.Create"), here(portGroup))
	session, err := client.SessionManager.UserSession(ctx)
	f.check(err)
	manager := object.NewAuthorizationManager(client.Client)
	held, err := manager.HasPrivilegeOnEntity(ctx, f.ref(nodeFolder), session.Key, []string{"Folder.Create", "Folder.Delete"})
	if err != nil || !slices.Equal(held, []bool{true, false}) {
		t.Errorf("held = %v, %v", held, err)
	}
	if _, err := manager.HasPrivilegeOnEntity(ctx, f.ref("vm"), session.Key, []string{systemView}); lacked(err) != systemRead {
		t.Errorf("asking about an ancestor: %v", err)
	}

	roles, err := manager.RoleList(ctx)
	f.check(err)
	for path, want := range map[string][]string{
		"vm":       {systemAnonymous, systemView},
		portGroup:  {systemAnonymous, systemRead, systemView},
		nodeFolder: {"Folder.Create", systemAnonymous, systemRead, systemView},
	} {
		var entity mo.ManagedEntity
		f.check(client.RetrieveOne(ctx, f.ref(path), []string{"effectiveRole"}, &entity))
		if got := roles.ById(entity.EffectiveRole[0]).Privilege; !slices.Equal(got, want) {
			t.Errorf("the role on %s has %v, want %v", path, got, want)
		}
	}
	permissions, err := manager.RetrieveEntityPermissions(ctx, f.ref(portGroup), false)
	if err != nil || len(permissions) != 1 || permissions[0].RoleId != readOnlyRole {
		t.Errorf("permissions = %+v, %v", permissions, err)
	}
}

func TestWhatCannotBeReadIsHidden(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, _ := f.boot("a")
	client := f.asLeast(below(nodeFolder), here(portGroup))

	everything, err := view.NewManager(client.Client).CreateContainerView(ctx, f.root(), []string{"ManagedEntity"}, true)
	f.check(err)
	var found []types.ObjectContent
	f.check(everything.Retrieve(ctx, []string{"ManagedEntity"}, []string{"name"}, &found))
	var names []string
	for _, object := range found {
		names = append(names, object.PropSet[0].Val.(string))
	}
	slices.Sort(names)
	if want := []string{site.Folder, site.Datacenter, "a", site.Network, "network", "vm"}; !slices.Equal(names, want) {
		t.Errorf("the view has %q, want %q", names, want)
	}

	index, template := object.NewSearchIndex(client.Client), object.NewVirtualMachine(f.api.Client, f.ref("vm/"+templateName))
	if ref, err := index.FindByUuid(ctx, nil, template.UUID(ctx), true, nil); ref != nil || err != nil {
		t.Errorf("a search by UUID found %v, %v", ref, err)
	}
	if ref, err := index.FindByInventoryPath(ctx, here(mainDatastore).Path); ref != nil || err != nil {
		t.Errorf("a search by path found %v, %v", ref, err)
	}

	var state mo.VirtualMachine
	f.check(client.RetrieveOne(ctx, vm.Reference(), nil, &state))
	if state.Runtime.Host != nil || state.Summary.Runtime.Host != nil || state.ResourcePool != nil || len(state.Datastore) > 0 || len(state.Network) == 0 {
		t.Errorf("the VM shows the host %v, pool %v, datastores %v and networks %v", state.Runtime.Host, state.ResourcePool, state.Datastore, state.Network)
	}
	f.check(property.Wait(ctx, property.DefaultCollector(client.Client), vm.Reference(), []string{"runtime"}, func(changes []types.PropertyChange) bool {
		if host := changes[0].Val.(types.VirtualMachineRuntimeInfo).Host; host != nil {
			t.Errorf("a collector tells of the host %v", host)
		}
		return true
	}))
	if f.read(vm, "runtime").Runtime.Host == nil || len(f.Refusals()) > 0 {
		t.Errorf("the administrator has lost the host, or something was refused: %v", f.Refusals())
	}

	if err := client.RetrieveOne(ctx, template.Reference(), []string{"name"}, &state); lacked(err) != systemView {
		t.Errorf("reading a hidden VM: %v", err)
	}
	if err := client.RetrieveOne(ctx, f.ref(""), []string{"datastore"}, new(mo.Datacenter)); lacked(err) != systemRead {
		t.Errorf("reading an ancestor: %v", err)
	}
}

func TestAPortGroupIsOfNoUseWithoutItsSwitch(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	group := object.NewDistributedVirtualPortgroup(f.asLeast(here(portGroup, assignNetwork)).Client, f.ref(portGroup))
	if _, err := group.EthernetCardBackingInfo(ctx); err == nil || !strings.Contains(err.Error(), "config.distributedVirtualSwitch") {
		t.Errorf("without the switch: %v", err)
	}
	f.check(f.Grant(ctx, []Grant{here(portGroup, assignNetwork), here(theSwitch)}))
	_, err := group.EthernetCardBackingInfo(ctx)
	f.check(err)
}

func TestACollectorOfAllVMsFollowsTheGrants(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, _ := f.boot("a")
	client := f.asLeast(below(nodeFolder))
	container, err := view.NewManager(client.Client).CreateContainerView(ctx, f.root(), []string{"VirtualMachine"}, true)
	f.check(err)
	collector, err := property.DefaultCollector(client.Client).Create(ctx)
	f.check(err)
	_, err = collector.CreateFilter(ctx, new(property.WaitFilter).Add(container.Reference(), "VirtualMachine", []string{"name"}, container.TraversalSpec()).CreateFilter)
	f.check(err)
	request := types.WaitForUpdatesEx{This: collector.Reference(), Options: &types.WaitOptions{MaxWaitSeconds: new(int32(0))}}
	for _, want := range []types.ObjectUpdateKind{types.ObjectUpdateKindEnter, types.ObjectUpdateKindLeave} {
		response, err := methods.WaitForUpdatesEx(ctx, client.Client, &request)
		f.check(err)
		request.Version = response.Returnval.Version
		if told := response.Returnval.FilterSet[0].ObjectSet; len(told) != 1 || told[0].Obj != vm.Reference() || told[0].Kind != want {
			t.Errorf("told %+v, want only that a did %s", told, want)
		}
		f.check(f.Grant(ctx, []Grant{here(portGroup)}))
	}
}
