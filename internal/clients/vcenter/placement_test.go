package vcenter_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest/admin"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func clusterConfig(s *server) *types.ClusterConfigInfoEx {
	return s.Registry.Get(s.Cluster).(*simulator.ClusterComputeResource).ConfigurationEx.(*types.ClusterConfigInfoEx)
}

func distinctHosts(site machine.Site) int {
	hosts := map[string]bool{}
	for _, placement := range site.HostPlacements {
		hosts[placement.HostID] = true
	}
	return len(hosts)
}

func TestHostsAreChosenUnlessDRSWillDo(t *testing.T) {
	for name, c := range map[string]struct {
		edit                   func(*server)
		controlPlanes, workers int
		warning                string
	}{
		"DRS moves VMs":    {func(*server) {}, 0, 0, ""},
		"DRS only advises": {func(s *server) { clusterConfig(s).DrsConfig.DefaultVmBehavior = types.DrsBehaviorManual }, 3, 0, ""},
		"no DRS":           {func(s *server) { clusterConfig(s).DrsConfig.Enabled = new(false) }, 3, 2, "because DRS is off"},
		"rules forbidden":  {func(s *server) { s.Deny(s.Cluster, "Host.Inventory.EditCluster") }, 3, 0, "as on VMware Cloud"},
	} {
		t.Run(name, func(t *testing.T) {
			s := vcentertest.New(t)
			clusterConfig(s).DrsConfig.DefaultVmBehavior = types.DrsBehaviorFullyAutomated
			c.edit(s)
			report := preflight(t, s, initializing(t))
			wantWarning(t, report, c.warning)
			if distinctHosts(report.Sites["cp"]) != c.controlPlanes ||
				distinctHosts(report.Sites["general"]) != c.workers || c.warning == "" && report.Warnings != nil {
				t.Errorf("got %+v and %q", report.Sites, report.Warnings)
			}
		})
	}
}

func TestMoreControlPlanesThanHostsGetNoRule(t *testing.T) {
	five := func(c *spec.Cluster) { c.ControlPlane.Replicas = new(5) }
	wantWarning(t, preflight(t, vcentertest.New(t), initializing(t, five)), "there are 5 of them and fewer hosts")
	noRule := func(c *spec.Cluster) { c.ControlPlane.AntiAffinity = new(false) }
	if report := preflight(t, vcentertest.New(t), initializing(t, five, noRule)); report.Warnings != nil {
		t.Errorf("got %q", report.Warnings)
	}
}

// onePerHost puts one VM of a pool on each host, and returns the request that rolls them one by one.
func onePerHost(t *testing.T, s *server, pool string, edits ...func(*spec.Cluster)) (vms []*simulator.VirtualMachine, roll vcenter.Request) {
	roll = initializing(t, edits...)
	roll.NewVMs = nil
	eachHost(s, func(h *simulator.HostSystem) { h.Vm = nil })
	for i := range s.Hosts {
		vms = append(vms, s.AddMachine(named(pool, i, 1).String(), ourID))
		roll.NewVMs = append(roll.NewVMs, vcenter.NewVM{Name: named(pool, i, 2), After: []int{i - 1}[:min(i, 1)]})
	}
	for i, vm := range vms {
		host := s.Hosts[(i+1)%len(vms)]
		vm.Runtime.Host, host.Vm = &host.Self, []types.ManagedObjectReference{vm.Self}
	}
	return vms, roll
}

func TestASuccessorTakesAHostThatNoOtherSlotHas(t *testing.T) {
	s := vcentertest.New(t)
	vms, roll := onePerHost(t, s, "cp")
	placements := preflight(t, s, roll).Sites["cp"].HostPlacements
	for i, vm := range vms {
		if placement := placements[named("cp", i, 2).String()]; placement.HostID != vm.Runtime.Host.Value {
			t.Errorf("slot %d moves from %s to %+v", i, vm.Runtime.Host.Value, placement)
		}
	}
}

func TestADeviceGoesToOneVMAtATime(t *testing.T) {
	const address = "0000:3b:00.0"
	s := vcentertest.New(t)
	eachHost(s, func(h *simulator.HostSystem) {
		h.Hardware.PciDevice = []types.HostPciDevice{
			{Id: address, VendorId: -0x7f7a, DeviceId: 0x20b5}, {Id: "not enabled", VendorId: -0x7f7a, DeviceId: 0x20b5},
		}
		h.Config.PciPassthruInfo = []types.BaseHostPciPassthruInfo{
			&types.HostPciPassthruInfo{Id: address, PassthruActive: true}, &types.HostPciPassthruInfo{Id: "not enabled"},
		}
	})
	gpus := func(n int) func(*spec.Cluster) {
		return general(func(p *spec.WorkerPool) { p.PCIDevices, p.Replicas = []string{"8086:20B5"}, &n })
	}
	wantPlacements := func(request vcenter.Request) {
		t.Helper()
		report := preflight(t, s, request)
		must.Succeed(t, report.Problems.Err())
		if site := report.Sites["general"]; distinctHosts(site) != 3 ||
			!slices.Equal(slices.Collect(maps.Values(site.HostPlacements))[0].Devices, []string{address}) {
			t.Errorf("got %+v", site.HostPlacements)
		}
	}
	wantPlacements(initializing(t, gpus(3)))
	wantFields(t, preflight(t, s, initializing(t, gpus(4))).Problems, "workerPools.general.pciDevices")

	vms, roll := onePerHost(t, s, "general", gpus(3))
	for _, vm := range vms {
		vm.Config.Hardware.Device = append(vm.Config.Hardware.Device,
			&types.VirtualPCIPassthrough{
				VirtualDevice: types.VirtualDevice{Backing: &types.VirtualPCIPassthroughDeviceBackingInfo{Id: address}},
			})
	}
	must.Fail(t, preflight(t, s, roll).Problems, "set maxSurge to 0")
	// The first frees its device beforehand, and each of the others then has that of an earlier slot or its own.
	for i := range roll.NewVMs {
		roll.NewVMs[i].Clear = []string{named("general", i, 1).String()}
	}
	wantPlacements(roll)
}

func TestARuleFollowsItsVMs(t *testing.T) {
	s := vcentertest.New(t)
	fleet := fleetOf(s)
	var vms []machine.VM
	for i := range 4 {
		vms = append(vms, machine.VM{Ref: s.AddMachine(named("cp", i, 1).String(), ourID).Self.Value})
	}
	foreign := &types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: types.ClusterRuleInfo{Key: 99, Name: "prod-cp"}}
	clusterConfig(s).Rule = []types.BaseClusterRuleInfo{foreign}
	want := func(given, members []machine.VM, preview, change bool) {
		t.Helper()
		changed, err := fleet.SyncAntiAffinityRule(deadline(t), "cp", given, preview)
		must.Succeed(t, err)
		var have []machine.VM
		for _, rule := range clusterConfig(s).Rule[1:] {
			for _, ref := range rule.(*types.ClusterAntiAffinityRuleSpec).Vm {
				have = append(have, machine.VM{Ref: ref.Value})
			}
		}
		if changed != change || clusterConfig(s).Rule[0] != foreign ||
			!slices.EqualFunc(have, members, func(a, b machine.VM) bool { return a.Ref == b.Ref }) {
			t.Fatalf("changed = %t, and the rules hold %v", changed, have)
		}
	}
	want(vms[:1], nil, false, false)
	want(vms[:3], nil, true, true)
	want(vms[:3], vms[:3], false, true)
	want(vms[:3], vms[:3], false, false)
	want(vms[1:], vms[1:], false, true)
	s.Deny(s.Cluster, "Host.Inventory.EditCluster")
	want(vms[:3], vms[1:], false, false)
	s.Deny(s.Cluster)
	want(vms, nil, false, true)
	want(vms[:2], vms[:2], false, true)
	want(nil, nil, false, true)
}

func TestTagsAndAPolicyAreResolvedAndTagsChangeInPlace(t *testing.T) {
	s := vcentertest.New(t)
	session := admin.Login(t, s.Settings)
	owners := session.AddTags("owner", "VirtualMachine", "platform", "it's ours")
	backup := session.AddTags("backup", "VirtualMachine", "daily")
	site, problems := resolve(t, s, func(c *spec.Cluster) {
		c.Placement.Tags = map[string]string{"owner": "it's ours"}
		c.Placement.StoragePolicy = "vSAN Default Storage Policy"
	})
	if problems != nil || !slices.Equal(site.TagIDs, owners[1:]) || site.StoragePolicyID == "" {
		t.Fatalf("got %+v and %v", site, problems)
	}
	vm := s.AddMachine(first, ourID).Self
	must.Succeed(t, fleetOf(s).Retag(deadline(t), machine.VM{Ref: vm.Value}, nil, []string{owners[0], backup[0]}))
	must.Succeed(t, fleetOf(s).Retag(deadline(t), machine.VM{Ref: vm.Value}, owners[:1], owners[1:]))
	if have := session.Tags(vm); !slices.Equal(have, []string{"daily", "it's ours"}) {
		t.Errorf("got %q", have)
	}
}
