package components_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const firstWorker = "prod-general-0-g1"

func TestAVMGetsItsSeatAndItsExtraHardware(t *testing.T) {
	e := (&engine{resolve: func(site *machine.Site) {
		site.StoragePolicyID, site.TagIDs = "gold-id", []string{"tag-id"}
		site.HostPlacements = map[string]machine.HostPlacement{firstWorker: {HostID: "host-7", Devices: []string{"a", "b", "c"}}}
	}}).up(t, spectest.Cluster(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) {
		p.Memory, p.PCIDevices, p.Image.LinkedClone = 8*components.GiB, []string{"10de:20b5", "10de:20b5", "10de:20b5"}, new(true)
		p.ExtraDisks, p.ExtraNetworks = []components.ExtraDisk{{Size: 90 * components.GiB}}, []components.ExtraNetwork{{Name: "storage"}}
		p.Placement.Tags = map[string]string{"owner": "platform"}
	})))
	wantInputs(t, e.named(t, vmType, "c.general-0"), map[string]string{
		"hostSystemId": "host-7", "pciDeviceIds[2]": "c", "memoryReservation": "8192", `extraConfig["pciPassthru.64bitMMIOSizeGB"]`: "1024",
		"tags[0]": "tag-id", "storagePolicyId": "gold-id", "clone.linkedClone": "true",
		"disks[2].size": "90", "disks[2].unitNumber": "2", "disks[2].thinProvisioned": "true", "disks[2].storagePolicyId": "gold-id",
		"networkInterfaces[0].macAddress": machine.MAC(clusterID, firstWorker, 0), "networkInterfaces[0].useStaticMac": "true",
		"networkInterfaces[1].macAddress": machine.MAC(clusterID, firstWorker, 1), "networkInterfaces[1].networkId": "id-of-storage",
	})
	wantInputs(t, e.named(t, wire.NodeType, "c.general-0"), map[string]string{"tags[0]": "tag-id"})
	wantInputs(t, e.named(t, vmType, "c.cp-0"), map[string]string{"hostSystemId": "<nil>", "memoryReservation": "<nil>", "networkInterfaces[0].useStaticMac": "<nil>"})
}

// A passed-through network card has a name like the adapter's.
func TestAVMWithADeviceHasAKnownMAC(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.PCIDevices = []string{"15b3:101d"} })))
	wantInputs(t, e.named(t, vmType, "c.general-0"), map[string]string{"networkInterfaces[0].macAddress": machine.MAC(clusterID, firstWorker, 0)})
}

func TestALibrarysNetworkIsMappedAndAWideVMHasFewSockets(t *testing.T) {
	e := (&engine{resolve: func(site *machine.Site) { site.Template.Networks = []string{"nic0"} }}).up(t,
		spectest.Cluster(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) {
			p.CPUs, p.ExtraNetworks = 96, []components.ExtraNetwork{{Name: "storage"}}
		})))
	wantInputs(t, e.named(t, vmType, "c.general-0"), map[string]string{
		"networkInterfaces[0].ovfMapping": "nic0", "networkInterfaces[1].ovfMapping": "<nil>", "numCoresPerSocket": "48",
	})
}

func TestAnOVAIsClonedOnVCenterAndAttachedOnAHost(t *testing.T) {
	cluster := spectest.Cluster(t, func(c *components.Spec) { c.Image = components.Image{OVA: "node.ova"} })
	up := func(standalone bool, before *components.Spec) *engine {
		return (&engine{before: before, resolve: func(site *machine.Site) {
			site.Staging = &machine.Staging{Standalone: standalone, Datastore: "ds1", Directory: "disks"}
		}}).up(t, cluster)
	}
	e := up(false, nil)
	wantInputs(t, e.named(t, wire.MachineType, "c.general-0"), map[string]string{"supply.datastore": "ds1"})
	wantInputs(t, e.named(t, vmType, "c.general-0"), map[string]string{"clone.templateUuid": "imported-uuid", "disks[0].attach": "<nil>"})

	vm, disk := up(true, nil).named(t, vmType, "c.general-0"), "disks/"+firstWorker+".vmdk"
	wantInputs(t, vm, map[string]string{"clone": "<nil>", "disks[0].attach": "true", "disks[0].path": disk, "disks[0].size": "<nil>"})
	var mark machine.Mark
	must.Succeed(t, json.Unmarshal([]byte(inputAt(t, vm, `extraConfig["`+machine.MarkKey+`"]`).StringValue()), &mark))
	if mark.RootDisk != "[ds1] "+disk {
		t.Errorf("the mark names the disk %q", mark.RootDisk)
	}
	if pool := inputAt(t, up(true, &cluster).named(t, vmType, "c.general-0"), "resourcePoolId").StringValue(); !strings.HasPrefix(pool, "none") {
		t.Errorf("a --replace would make a twin in %q", pool)
	}
}

func TestOnlyMachinesThatStandInForEachOtherGetARule(t *testing.T) {
	for want, edit := range map[int]func(*components.Spec){
		0: func(c *components.Spec) { c.ControlPlane.AntiAffinity = new(false) },
		1: func(*components.Spec) {},
		2: func(c *components.Spec) {
			c.Endpoint = components.EndpointSpec{Type: components.EndpointHAProxy, Host: c.Endpoint.Host}
		},
	} {
		if rules := new(engine).up(t, spectest.Cluster(t, edit)).names(wire.AntiAffinityRuleType); len(rules) != want {
			t.Errorf("got %v, want %d", rules, want)
		}
	}
}
