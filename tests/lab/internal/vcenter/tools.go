package vcenter

import (
	"reflect"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const (
	toolsInterval = time.Second
	toolsRunning  = string(types.VirtualMachineToolsRunningStatusGuestToolsRunning)
)

// runTools copies a guest's reports into its VM, as VMware Tools does, until the guest stops.
func (v *VCenter) runTools(ref types.ManagedObjectReference, guest Guest) {
	var last *Report
	for {
		select {
		case <-guest.Done():
			return
		case <-time.After(toolsInterval):
		}
		report, err := guest.Report()
		if err != nil || reflect.DeepEqual(last, &report) {
			continue
		}
		last = &report
		v.withVM(ref, func(ctx *simulator.Context, vm *simulator.VirtualMachine) {
			if v.guestOf(ref) == guest {
				ctx.Update(vm, toolsReported(&vm.VirtualMachine, report))
			}
		})
	}
}

func toolsReported(vm *mo.VirtualMachine, report Report) []types.PropertyChange {
	nic := types.GuestNicInfo{Network: site.Network, Connected: true, IpConfig: new(types.NetIpConfigInfo)}
	if card := firstCard(vm); card != nil {
		nic.MacAddress, nic.DeviceConfigId = card.MacAddress, card.Key
	}
	for _, address := range report.Addresses {
		nic.IpAddress = append(nic.IpAddress, address.Addr().String())
		nic.IpConfig.IpAddress = append(nic.IpConfig.IpAddress, types.NetIpConfigInfoIpAddress{
			IpAddress:    address.Addr().String(),
			PrefixLength: int32(address.Bits()),
			State:        string(types.NetIpConfigInfoIpAddressStatusPreferred),
		})
	}
	var primary string
	if len(nic.IpAddress) > 0 {
		primary = nic.IpAddress[0]
	}
	routes := new(types.NetIpRouteConfigInfo)
	if report.Gateway.IsValid() {
		routes.IpRoute = []types.NetIpRouteConfigInfoIpRoute{{
			Network: "0.0.0.0",
			Gateway: types.NetIpRouteConfigInfoGateway{IpAddress: report.Gateway.String(), Device: "0"},
		}}
	}
	return append(toolsState(toolsRunning, types.VirtualMachineToolsStatusToolsOk, report.HostName, primary),
		types.PropertyChange{Name: "guest.guestState", Val: "running"},
		types.PropertyChange{Name: "guest.net", Val: []types.GuestNicInfo{nic}},
		types.PropertyChange{Name: "guest.ipStack", Val: []types.GuestStackInfo{{IpRouteConfig: routes}}},
	)
}

func toolsStopped() []types.PropertyChange {
	stopped := string(types.VirtualMachineToolsRunningStatusGuestToolsNotRunning)
	return append(toolsState(stopped, types.VirtualMachineToolsStatusToolsNotRunning, "", ""),
		types.PropertyChange{Name: "guest.guestState", Val: "notRunning"},
		types.PropertyChange{Name: "guest.net", Val: []types.GuestNicInfo{}},
		types.PropertyChange{Name: "guest.ipStack", Val: []types.GuestStackInfo{}},
	)
}

// toolsState sets the fields that both guest and summary.guest have.
func toolsState(running string, status types.VirtualMachineToolsStatus, hostName, address string) []types.PropertyChange {
	var changes []types.PropertyChange
	for _, parent := range []string{"guest.", "summary.guest."} {
		changes = append(changes,
			types.PropertyChange{Name: parent + "toolsRunningStatus", Val: running},
			types.PropertyChange{Name: parent + "toolsStatus", Val: status},
			types.PropertyChange{Name: parent + "hostName", Val: hostName},
			types.PropertyChange{Name: parent + "ipAddress", Val: address},
		)
	}
	return changes
}
