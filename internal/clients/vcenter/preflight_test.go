package vcenter_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest/admin"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

type server = vcentertest.Server

func datastoreOf(s *server) *simulator.Datastore {
	return s.Registry.Get(s.Datastore).(*simulator.Datastore)
}

func eachHost(s *server, edit func(*simulator.HostSystem)) {
	for _, host := range s.Hosts {
		edit(host)
	}
}

type failure struct {
	// spoil changes vSphere, the settings, or both.
	spoil       func(*testing.T, *server, *spec.Cluster)
	field, says string
}

func set(edit func(*spec.Cluster)) func(*testing.T, *server, *spec.Cluster) {
	return func(_ *testing.T, _ *server, c *spec.Cluster) { edit(c) }
}

func site(edit func(*server)) func(*testing.T, *server, *spec.Cluster) {
	return func(_ *testing.T, s *server, _ *spec.Cluster) { edit(s) }
}

func wantFailures(t *testing.T, start func(testing.TB) *server, base func(*spec.Cluster), cases map[string]failure) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			request := initializing(t, base)
			c.spoil(t, s, &request.Cluster)
			problems := preflight(t, s, request).Problems
			wantFields(t, problems, c.field)
			must.Fail(t, problems, c.says)
			if problems[0].Remedy == "" {
				t.Error("there is no remedy")
			}
		})
	}
}

func TestEachFailureOfThePreflight(t *testing.T) {
	item := func(kind, descriptor, named string) func(*testing.T, *server, *spec.Cluster) {
		return func(t *testing.T, s *server, c *spec.Cluster) {
			admin.Login(t, s.Settings).AddItem(s.Datastore, "Images", "node", kind, descriptor)
			c.Image = spec.Image{Library: named}
		}
	}
	tag := func(kind, category, name string) func(*testing.T, *server, *spec.Cluster) {
		return func(t *testing.T, s *server, c *spec.Cluster) {
			admin.Login(t, s.Settings).AddTags("owner", kind, "platform")
			c.Placement.Tags = map[string]string{category: name}
		}
	}
	ova := func(edits ...string) func(*testing.T, *server, *spec.Cluster) {
		return func(t *testing.T, _ *server, c *spec.Cluster) {
			c.Image = spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t, edits...))}
		}
	}
	wantFailures(t, vcentertest.New, func(*spec.Cluster) {}, map[string]failure{
		"datacenter": {set(func(c *spec.Cluster) { c.Placement.Datacenter = "dc2" }), "placement.datacenter", `did you mean "dc1"?`},
		"resource pool": {set(func(c *spec.Cluster) { c.Placement.ResourcePool = "kube" }),
			"placement.resourcePool", `no resource pool "kube" in /dc1/host/rack1`},
		"extra network": {set(general(func(p *spec.WorkerPool) { p.ExtraNetworks = []spec.ExtraNetwork{{Name: "aps"}} })),
			"workerPools.general.extraNetworks[0].name", `mean "apps"`},
		"failure domain": {set(func(c *spec.Cluster) {
			c.FailureDomains = []spec.FailureDomain{{Name: "a"}, {Name: "b", Placement: spec.Placement{Cluster: "rack2"}}}
		}), "failureDomains[1].placement.cluster", `mean "rack1"`},
		"storage policy": {set(func(c *spec.Cluster) { c.Placement.StoragePolicy = "vSAN Default Storage Polcy" }),
			"placement.storagePolicy", `mean "vSAN Default Storage Policy"`},
		"tag category":    {tag("VirtualMachine", "ownr", "platform"), "placement.tags", `no tag category "ownr"`},
		"tag":             {tag("VirtualMachine", "owner", "platfrom"), "placement.tags", `mean "platform"`},
		"tag not for VMs": {tag("Datastore", "owner", "platform"), "placement.tags", "is not for VMs"},

		"hosts in maintenance": {site(func(s *server) {
			eachHost(s, func(h *simulator.HostSystem) { h.Runtime.InMaintenanceMode = true })
		}), "placement.cluster", "out of maintenance"},
		"datastore not mounted": {site(func(s *server) { eachHost(s, func(h *simulator.HostSystem) { h.Datastore = nil }) }),
			"placement.datastore", "no usable host of /dc1/host/rack1 has the datastore ds1"},
		"network not connected": {site(func(s *server) { eachHost(s, func(h *simulator.HostSystem) { h.Network = nil }) }),
			"network.name", "has the network apps"},
		"uplinks": {func(_ *testing.T, s *server, c *spec.Cluster) {
			eachHost(s, func(h *simulator.HostSystem) { h.Network = append(h.Network, s.Uplinks) })
			c.Network.Name = s.Uplinks.Value
		}, "network.name", "holds a switch's uplinks"},
		"hidden switch": {site(func(s *server) { s.Hide(s.Switch) }),
			"network.name", "cannot see the distributed switch of /dc1/network/apps"},
		"hidden hosts": {site(func(s *server) { s.Hide(s.Hosts[0].Self, s.Hosts[1].Self, s.Hosts[2].Self) }),
			"placement.cluster", "has no host, or this account cannot see it"},
		"hidden datastore": {site(func(s *server) { s.Hide(s.Datastore) }),
			"placement.datastore", `no datastore "ds1" in /dc1, or this account cannot see it`},
		"hidden ancestor": {site(func(s *server) { s.Hide(*datastoreOf(s).Parent) }),
			"placement.datastore", "but not all that is above it"},
		"unreadable template": {site(func(s *server) { s.Hide(s.Template.Self); s.Rewrite(nil) }),
			"vsphere:user", "lacks System.Read on /dc1/vm/kubernetes/ubuntu"},
		"datastore down": {site(func(s *server) { datastoreOf(s).Summary.Accessible = false }), "placement.datastore", "inaccessible"},
		"datastore full": {site(func(s *server) { datastoreOf(s).Summary.FreeSpace = 3 << 30 }),
			"placement.datastore", "ds1 has 3Gi free, and the new VMs take"},

		"hardware too new": {site(func(s *server) { s.Template.Config.Version = "vmx-99" }),
			"image.template", "has hardware version 99, and /dc1/host/rack1 runs up to"},
		"hardware too old for CSI": {func(_ *testing.T, s *server, c *spec.Cluster) {
			s.Template.Config.Version, c.CSI = "vmx-13", &spec.CSI{}
		}, "image.template", "has hardware version 13, and csi needs 15"},
		"linked clone that grows": {func(_ *testing.T, s *server, c *spec.Cluster) {
			linked(c)
			c.ControlPlane.Disk *= 2
			s.Template.Snapshot = &types.VirtualMachineSnapshotInfo{RootSnapshotList: []types.VirtualMachineSnapshotTree{{Name: "built"}}}
		}, "controlPlane.disk", "use 20Gi, or set image.linkedClone to false"},
		"linked clone of a VM": {func(_ *testing.T, s *server, c *spec.Cluster) {
			linked(c)
			s.Template.Config.Template = false
		}, "image.linkedClone", "is a VM with 0"},
		"no device": {set(general(func(p *spec.WorkerPool) { p.PCIDevices = []string{"10de:20b5"} })),
			"workerPools.general.pciDevices", "free and enabled for passthrough"},

		"library":          {item("ovf", "", "Image/node"), "image.library", `mean "Images"`},
		"library item":     {item("ovf", "", "Images/nod"), "image.library", `mean "node"`},
		"item of an ISO":   {item("iso", "", "Images/node"), "image.library", "of the type iso"},
		"item with no OVF": {item("ovf", "", "Images/node"), "image.library", "holds no OVF descriptor"},
		"item that may not be read": {func(t *testing.T, s *server, c *spec.Cluster) {
			item("ovf", ovatest.Descriptor(), "Images/node")(t, s, c)
			s.Mux.HandleFunc("/rest/com/vmware/content/library/item/download-session", func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(http.StatusForbidden)
			})
		}, "image.library", "ContentLibrary.DownloadSession"},
		"no OVA":                    {set(from(spec.Image{OVA: "absent.ova"})), "image.ova", "no such file"},
		"not an OVA":                {set(from(spec.Image{OVA: "site.go"})), "image.ova", "is not an OVA"},
		"OVA of another Kubernetes": {ova("v1.34.3", "v1.33.4"), "image.ova", "holds Kubernetes v1.33.4, not v1.34.3"},
		"OVA with BusLogic":         {ova("VirtualSCSI", "buslogic"), "image.ova", "change it to PVSCSI"},
		"OVA of no VM":              {ova("VirtualSystem ", "Other ", "VirtualSystem>", "Other>"), "image.ova", "does not describe one VM"},
		"VMDK":                      {set(from(spec.Image{VMDK: vcentertest.VMDK})), "image.vmdk", "only on a standalone host"},

		"privileges on the folder": {site(func(s *server) {
			s.Deny(s.Folder, "VirtualMachine.Inventory.Delete",
				"VirtualMachine.Config.AdvancedConfig", "VirtualMachine.Provisioning.MarkAsTemplate")
		}), "vsphere:user",
			"lacks VirtualMachine.Config.AdvancedConfig, VirtualMachine.Inventory.Delete on the VM folder /dc1/vm/kubernetes"},
		"privilege on the pool": {site(func(s *server) { s.Deny(s.Pool, "Resource.AssignVMToPool") }),
			"vsphere:user", "AssignVMToPool on the resource pool /dc1/host/rack1/Resources"},
		"privilege on the datastore": {site(func(s *server) { s.Deny(s.Datastore, "Datastore.AllocateSpace") }),
			"vsphere:user", "AllocateSpace on the datastore /dc1/datastore/ds1"},
		"privilege on the network": {site(func(s *server) { s.Deny(s.Network, "Network.Assign") }),
			"vsphere:user", "Network.Assign on the network /dc1/network/apps"},
		"privilege on the template": {site(func(s *server) { s.Deny(s.Template.Self, "VirtualMachine.Provisioning.DeployTemplate") }),
			"vsphere:user", "DeployTemplate on the template"},
		"privilege on vCenter": {site(func(s *server) { s.Deny(s.Admin.ServiceContent.RootFolder, "StorageProfile.View") }),
			"vsphere:user", "StorageProfile.View on the vCenter /"},
	})

	wantFailures(t, vcentertest.NewHost, onHost(spec.Image{VMDK: vcentertest.VMDK}), map[string]failure{
		"template on a host": {set(from(spec.Image{Template: "ubuntu"})), "image.template", "ESXi host, which cannot clone"},
		"tags on a host": {set(func(c *spec.Cluster) { c.Placement.Tags = map[string]string{"a": "b"} }),
			"placement.tags", "needs vCenter"},
		"policy on a host": {set(func(c *spec.Cluster) { c.Placement.StoragePolicy = "gold" }),
			"placement.storagePolicy", "needs vCenter"},
		"CSI on a host": {set(func(c *spec.Cluster) { c.CSI = &spec.CSI{} }), "csi", "needs vCenter"},
		"cloud on a host": {set(func(c *spec.Cluster) { c.CloudProvider.Mode = spec.CloudInCluster }),
			"cloudProvider.mode", "needs vCenter"},
		"device on a host": {set(func(c *spec.Cluster) { c.ControlPlane.PCIDevices = []string{"10de:20b5"} }),
			"controlPlane.pciDevices", "needs vCenter"},
		"no VMDK":         {set(from(spec.Image{VMDK: "[ds1] nod.vmdk"})), "image.vmdk", `mean "node.vmdk"`},
		"VMDK of no size": {set(from(spec.Image{VMDK: "[ds1] node-flat.vmdk"})), "image.vmdk", "vmkfstools"},
		"VMDK too large":  {set(func(c *spec.Cluster) { c.ControlPlane.Disk = 19 * spec.GiB }), "controlPlane.disk", "use 20Gi or more"},
		"privilege on a host": {site(func(s *server) { s.Deny(s.Datastore, "Datastore.FileManagement") }),
			"vsphere:user", "lacks Datastore.FileManagement"},
		"managed host": {site(func(s *server) { s.Hosts[0].Summary.ManagementServerIp = "192.0.2.7" }),
			spec.ServerField, "the vCenter at 192.0.2.7 manages this host"},
		"free licence": {site(func(s *server) {
			s.Registry.Get(*s.Admin.ServiceContent.LicenseManager).(*simulator.LicenseManager).Licenses = []types.LicenseManagerLicenseInfo{
				{EditionKey: "esx.hypervisor.cpuPackageCoreLimited", Name: "vSphere 8 Hypervisor"},
			}
		}), spec.ServerField, "free licence (vSphere 8 Hypervisor)"},
	})
}

func TestASoundSiteGetsNoWarning(t *testing.T) {
	if report := preflight(t, vcentertest.New(t), initializing(t)); report.Problems != nil || report.Warnings != nil {
		t.Errorf("got %v and %q", report.Problems, report.Warnings)
	}
}

func TestWhatMayGoWrongIsAWarning(t *testing.T) {
	s := vcentertest.New(t)
	s.Template.Config.Tools, datastoreOf(s).Summary.FreeSpace = nil, 150<<30
	s.Template.Summary.Storage.Committed = 2 << 30
	wantWarning(t, preflight(t, s, initializing(t)), "image.template: vCenter has never seen VMware Tools", "thin disks can grow to")
	wantWarning(t, preflight(t, vcentertest.NewHost(t), initializing(t, onHost(spec.Image{VMDK: vcentertest.VMDK}))), "not highly available")
}

func TestAnUnsupportedVSphereIsAWarning(t *testing.T) {
	s := vcentertest.New(t)
	s.Rewrite(strings.NewReplacer("<version>8.0.3<", "<version>7.0.3<").Replace)
	wantWarning(t, preflight(t, s, initializing(t)), "this is vSphere 7.0.3")
}

func TestARollNeedsRoomOnlyForItsSurge(t *testing.T) {
	s := vcentertest.New(t)
	request := initializing(t, general(func(p *spec.WorkerPool) { p.Memory, p.Replicas = 100*spec.GiB, new(3) }))
	request.NewVMs = slices.DeleteFunc(request.NewVMs, func(a vcenter.NewVM) bool { return a.Name.IsControlPlane() })
	for _, newVM := range request.NewVMs {
		mark, err := machine.Mark{
			ClusterID: ourID,
			Cluster:   "prod",
			Name:      newVM.Name.String(),
			Shape:     machine.Shape{"placement.datastore": "ds1"},
		}.Encode()
		must.Succeed(t, err)
		s.AddVM(newVM.Name.String(), map[string]string{machine.MarkKey: mark})
	}
	for free, fields := range map[int64][]string{150: nil, 90: {"placement.datastore"}} {
		datastoreOf(s).Summary.FreeSpace = free << 30
		wantFields(t, preflight(t, s, request).Problems, fields...)
	}
}

func TestAPoolAtRestKeepsItsSiteAndOnlyWarns(t *testing.T) {
	s := vcentertest.New(t)
	request := initializing(t)
	request.Known, request.NewVMs = preflight(t, s, request).Sites, nil
	s.Rename(s.Folder, "moved")
	s.Deny(s.Network, "Network.Assign")
	report := preflight(t, s, request)
	wantWarning(t, report, "placement.folder: there is no", "lacks Network.Assign")
	if !reflect.DeepEqual(report.Sites["general"], request.Known["general"]) {
		t.Errorf("got %+v", report.Sites)
	}
}

func TestTheRoleHoldsOnlyWhatTheStackUses(t *testing.T) {
	privileges := func(edits ...func(*spec.Cluster)) (all []string) {
		for _, grant := range preflight(t, vcentertest.New(t), initializing(t, edits...)).Role {
			all = append(all, grant.Privileges...)
		}
		return all
	}
	plain, imported := privileges(), privileges(from(spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t))}))
	for _, privilege := range []string{"VApp.Import", "VirtualMachine.Provisioning.MarkAsTemplate", "VirtualMachine.Inventory.Create"} {
		if slices.Contains(plain, privilege) || !slices.Contains(imported, privilege) {
			t.Errorf("%s is not asked for an OVA alone", privilege)
		}
	}
}
