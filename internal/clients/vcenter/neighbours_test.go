package vcenter_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func inventoryScan(t *testing.T, s *server, request vcenter.Request) vcenter.InventoryScan {
	t.Helper()
	client := vcenter.New(s.Settings, false)
	var err error
	request.VMRefs, err = client.ClusterVMs("prod", ourID).Survey(deadline(t))
	must.Succeed(t, err)
	found, err := client.InventoryScan(deadline(t), request)
	must.Succeed(t, err)
	return found
}

func host(n byte) netip.Addr { return netip.AddrFrom4([4]byte{10, 20, 0, n}) }

// addMarked makes a VM that is powered off, on the cluster's port group.
func addMarked(t *testing.T, s *server, mark machine.Mark) *simulator.VirtualMachine {
	t.Helper()
	text, err := mark.Encode()
	must.Succeed(t, err)
	vm := s.AddVM(mark.Name, map[string]string{machine.MarkKey: text})
	vm.Network = []types.ManagedObjectReference{s.Network}
	return vm
}

func shopMark(address netip.Addr) machine.Mark {
	return machine.Mark{ClusterID: "theirs", Cluster: "shop", Name: "shop-cp-0-g1", Address: address}
}

// reports starts a VM, and has its Tools report addresses on an adapter in the cluster's port group.
func reports(s *server, vm *simulator.VirtualMachine, addresses ...string) *simulator.VirtualMachine {
	s.PowerOn(vm)
	vm.Network, vm.Guest.IpAddress = []types.ManagedObjectReference{s.Network}, addresses[0]
	vm.Guest.Net = []types.GuestNicInfo{{Network: "apps", DeviceConfigId: 4000, Connected: true, IpAddress: addresses}}
	return vm
}

// onVLANs moves a VM to the other port group, and gives both their VLANs.
func onVLANs(s *server, ours, theirs int32, vm *simulator.VirtualMachine) {
	vm.Network[0] = s.Uplinks
	for ref, id := range map[types.ManagedObjectReference]int32{s.Network: ours, s.Uplinks: theirs} {
		settings := &types.VMwareDVSPortSetting{Vlan: &types.VmwareDistributedVirtualSwitchVlanIdSpec{VlanId: id}}
		s.Registry.Get(ref).(*simulator.DistributedVirtualPortgroup).Config.DefaultPortConfig = settings
	}
}

func summarise(n machine.Neighbours) string {
	text := fmt.Sprint(n.Held)
	if doubtful := slices.SortedFunc(maps.Keys(n.PossiblyHeld), netip.Addr.Compare); doubtful != nil {
		text += fmt.Sprint(" doubtful ", doubtful)
	}
	if n.Endpoint != "" {
		text += " endpoint " + n.Endpoint
	}
	if n.PoweredOffCluster != "" {
		text += " dormant " + n.PoweredOffCluster
	}
	return strings.TrimPrefix(strings.TrimPrefix(text, "map[]"), " ")
}

func TestWhatNeighboursHold(t *testing.T) {
	const shop, shopOff = `the VM "shop-cp-0-g1" of the cluster "shop"`, `the VM "shop-cp-0-g1" of the cluster "shop", which is powered off`
	external := func(port int) func(*spec.Cluster) {
		return func(c *spec.Cluster) {
			c.Endpoint = spec.Endpoint{Type: spec.EndpointExternal, Host: "10.20.0.10", Port: port}
		}
	}
	withEndpoint := shopMark(host(20))
	withEndpoint.Endpoint, withEndpoint.Block = "10.20.0.10:6443", []netip.Addr{host(20), host(21)}
	same := func(*spec.Cluster) {}
	for name, test := range map[string]struct {
		edit  func(*spec.Cluster)
		build func(*server)
		want  string
	}{
		"a cluster that is off": {same, func(s *server) { addMarked(t, s, withEndpoint) },
			"map[10.20.0.20:" + shopOff + "] doubtful [10.20.0.20 10.20.0.21] endpoint " + shopOff},
		"one whose marks have no endpoint": {same,
			func(s *server) { reports(s, addMarked(t, s, shopMark(host(20))), "10.20.0.20", "10.20.0.10") },
			"map[10.20.0.20:" + shop + "] endpoint " + shop},
		"such a one that is off": {same, func(s *server) { addMarked(t, s, shopMark(host(20))) },
			"map[10.20.0.20:" + shopOff + `] dormant the cluster "shop"`},
		"such a one with other addresses": {same, func(s *server) { addMarked(t, s, shopMark(host(120))) }, ""},
		"IPv6 and further adapters": {
			func(c *spec.Cluster) {
				spectest.DualStack(c)
				c.ControlPlane.ExtraNetworks = []spec.ExtraNetwork{spectest.Storage()}
				c.ControlPlane.ExtraNetworks[0].Name = "apps"
			},
			func(s *server) { reports(s, s.AddVM("db", nil), "fe80::1", "fd00:20::100", "10.29.0.21") },
			`map[10.29.0.21:the VM "db" fd00:20::100:the VM "db"]`},
		"another port group": {same, func(s *server) {
			reports(s, addMarked(t, s, withEndpoint), "10.20.0.22", "10.20.0.10").Network[0] = s.Uplinks
		}, "doubtful [10.20.0.20 10.20.0.22]"},
		"another port group on the same VLAN": {same, func(s *server) { onVLANs(s, 20, 20, addMarked(t, s, withEndpoint)) },
			"map[10.20.0.20:" + shopOff + "] doubtful [10.20.0.20 10.20.0.21] endpoint " + shopOff},
		"another VLAN": {same, func(s *server) { onVLANs(s, 20, 21, addMarked(t, s, withEndpoint)) }, "doubtful [10.20.0.20]"},
		"a router's adapter in another port group": {same, func(s *server) {
			vm := reports(s, s.AddVM("router", nil), "10.20.0.10")
			s.Rename(s.Uplinks, "isolated")
			vm.Network = append(vm.Network, s.Uplinks)
			vm.Guest.Net[0].Network = "isolated"
		}, ""},
		"bridges and Services": {same, func(s *server) {
			reports(s, s.AddVM("docker", nil), "10.20.0.20", "10.20.0.10").Guest.Net[0].DeviceConfigId = -1
		}, ""},
		"a pulled cable":     {same, func(s *server) { reports(s, s.AddVM("test", nil), "10.20.0.10").Guest.Net[0].Connected = false }, ""},
		"a template":         {same, func(s *server) { addMarked(t, s, withEndpoint).Config.Template = true }, ""},
		"a copy that is off": {same, func(s *server) { s.Rename(addMarked(t, s, withEndpoint).Self, "replica") }, ""},
		"our own, renamed, and its copy": {same, func(s *server) {
			vm := reports(s, addMarked(t, s, machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Address: host(20)}),
				"10.20.0.20", "10.20.0.10")
			join(t, s, first)
			s.Rename(vm.Self, "renamed")
			s.AddVM("backup", object.OptionValueList(vm.Config.ExtraConfig).StringMap()).Network = vm.Network
		}, ""},
		"our own, restored and taken back": {same, func(s *server) {
			vm := reports(s, addMarked(t, s, machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Address: host(20)}), "10.20.0.20")
			vm.Config.ExtraConfig = append(vm.Config.ExtraConfig, &types.OptionValue{Key: machine.TakeBackKey, Value: vm.Config.InstanceUuid})
			s.Rename(vm.Self, "restored")
		}, ""},
		"a running copy of our own": {same, func(s *server) {
			s.Rename(reports(s, addMarked(t, s, machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Address: host(20)}),
				"10.20.0.20").Self, "copy")
		}, `map[10.20.0.20:the VM "copy"]`},
		"a shared balancer": {external(7443), func(s *server) {
			reports(s, s.AddVM("balancer", nil), "10.20.0.10")
			addMarked(t, s, machine.Mark{ClusterID: "theirs", Cluster: "shop", Name: "shop-cp-0-g1", Endpoint: "10.20.0.10:6443"})
		}, ""},
		"the same port of it": {external(6443), func(s *server) {
			addMarked(t, s, machine.Mark{ClusterID: "theirs", Cluster: "shop", Name: "shop-cp-0-g1", Endpoint: "10.20.0.10:6443"})
		}, "endpoint " + shopOff},
	} {
		t.Run(name, func(t *testing.T) {
			s := vcentertest.New(t)
			test.build(s)
			if got := summarise(inventoryScan(t, s, initializing(t, test.edit)).Neighbours); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestOnlyTheVMsOnTheClustersPortGroupsAreReadAndAllAtOnce(t *testing.T) {
	s := vcentertest.New(t)
	for i := range 12 {
		vm := reports(s, s.AddVM(fmt.Sprint("vm", i), nil), "10.9.0.1")
		if i >= 3 {
			vm.Network[0] = s.Uplinks
		}
	}
	inventoryScan(t, s, initializing(t))
	var read []int
	for _, call := range s.Calls("RetrievePropertiesEx") {
		if filter := call.Body.(*types.RetrievePropertiesEx).SpecSet[0]; slices.Contains(filter.PropSet[0].PathSet, "guest.net") {
			read = append(read, len(filter.ObjectSet))
		}
	}
	if !slices.Equal(read, []int{3}) {
		t.Errorf("the requests for guests' addresses named %v VMs", read)
	}
}

func TestAConflictThatExistsIsAWarning(t *testing.T) {
	s := vcentertest.New(t)
	addMarked(t, s, machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Address: host(20)})
	reports(s, s.AddVM("db", nil), "10.20.0.20", "10.20.0.10", "10.20.0.30")
	request := initializing(t)
	request.InventoryScan = inventoryScan(t, s, request)
	wantWarning(t, preflight(t, s, request), first+` shares 10.20.0.20 with the VM "db"`,
		"10.20.0.10 is also held", `others hold: 10.20.0.30 (the VM "db")`)
}

func TestAnUnreadableVMOfAClusterWithALongerNameStopsNothing(t *testing.T) {
	s := vcentertest.New(t)
	state := &s.AddVM("prod-eu-general-0-g1", nil).Runtime.ConnectionState
	*state = types.VirtualMachineConnectionStateDisconnected
	wantListed(t, fleetOf(s))

	*state = types.VirtualMachineConnectionStateInaccessible
	_, err := fleetOf(s).List(deadline(t), everything)
	must.Fail(t, err, "cannot tell whose")
	addMarked(t, s, machine.Mark{ClusterID: "theirs", Cluster: "prod-eu", Name: "prod-eu-cp-0-g1"})
	wantListed(t, fleetOf(s))

	s.AddMachine("prod-eu-general-1-g1", ourID)
	_, err = fleetOf(s).List(deadline(t), everything)
	must.Fail(t, err, "cannot tell whose")
}
