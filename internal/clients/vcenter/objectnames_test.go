package vcenter_test

import (
	"slices"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest/admin"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// history is a cluster with one control plane VM, and the plan in its state.
type history struct {
	*server
	t      *testing.T
	edits  []func(*spec.Cluster)
	marked machine.Shape
	sites  map[string]machine.Site
	shapes map[string]machine.Shape
	report vcenter.Report
}

func built(t *testing.T, s *server, edits ...func(*spec.Cluster)) *history {
	t.Helper()
	h := &history{server: s, t: t}
	h.update(edits...)
	h.marked = h.shapes[spec.ControlPlanePool]
	addMarked(t, s, machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Shape: h.marked})
	return h
}

// asOfTheFirstRelease takes from the state what that did not record.
func (h *history) asOfTheFirstRelease() {
	for key, site := range h.sites {
		site.FolderID, site.Template.Content = "", ""
		h.sites[key] = site
	}
}

// update plans with further edits, keeps the plan, and returns the fields for which the VM would be replaced.
func (h *history) update(edits ...func(*spec.Cluster)) []string {
	h.t.Helper()
	h.edits = append(h.edits, edits...)
	request := initializing(h.t, h.edits...)
	request.Known, request.Shapes = h.sites, h.shapes
	request.InventoryScan, h.shapes = inventoryScan(h.t, h.server, request), map[string]machine.Shape{}
	for _, pool := range request.Cluster.Pools() {
		h.shapes[pool.Name] = machine.ShapeOf(request.Cluster, request.InventoryScan.MarkedNames[pool.Name].ApplyTo(pool), nil)
	}
	changes := h.shapes[spec.ControlPlanePool].Changes(h.marked)
	if len(changes) == 0 {
		request.NewVMs = nil
	}
	h.report = preflight(h.t, h.server, request)
	must.Succeed(h.t, h.report.Problems.Err())
	h.sites = h.report.Sites
	return changes
}

func (h *history) want(edit func(*spec.Cluster), fields ...string) {
	h.t.Helper()
	if got := h.update(edit); !slices.Equal(got, fields) {
		h.t.Errorf("the machine is replaced for %q, want %q", got, fields)
	}
}

func unchanged(*spec.Cluster) {}

func template(name string) func(*spec.Cluster) { return from(spec.Image{Template: name}) }

func write(vm *simulator.VirtualMachine, content string) {
	disk := object.VirtualDeviceList(vm.Config.Hardware.Device).SelectByType(&types.VirtualDisk{})[0]
	disk.GetVirtualDevice().Backing.(*types.VirtualDiskFlatVer2BackingInfo).ContentId = content
}

func TestAnotherSpellingOfEachObjectChangesNothing(t *testing.T) {
	for name, withState := range map[string]bool{"with the state": true, "by the marks alone": false} {
		t.Run(name, func(t *testing.T) {
			s := vcentertest.New(t)
			h := built(t, s, func(c *spec.Cluster) {
				c.Placement.StoragePolicy = "vSAN Default Storage Policy"
				c.ControlPlane.ExtraNetworks = []spec.ExtraNetwork{{Name: "apps"}}
			})
			h.asOfTheFirstRelease()
			policy := h.sites[spec.ControlPlanePool].StoragePolicyID
			for _, edit := range []func(*spec.Cluster){
				func(c *spec.Cluster) {
					c.Placement.Datacenter, c.Placement.Cluster, c.Placement.ResourcePool = "/dc1/", "host/rack1/", "Resources"
					c.Placement.Datastore, c.Placement.Folder = "/dc1/datastore/ds1", "/dc1/vm/kubernetes/"
					c.Network.Name = "/dc1/network/apps"
					c.ControlPlane.ExtraNetworks[0].Name = "network/apps"
					c.Image.Template = "kubernetes/ubuntu"
				},
				func(c *spec.Cluster) {
					c.Placement = spec.Placement{
						Datacenter: s.Datacenter.Value, Cluster: s.Cluster.String(), ResourcePool: s.Pool.Value,
						Datastore: s.Datastore.Value, Folder: s.Folder.Value, StoragePolicy: policy,
					}
					c.Network.Name, c.Image.Template = s.Network.Value, s.Template.Self.Value
				},
			} {
				if !withState {
					h.sites, h.shapes = nil, nil
				}
				h.want(edit)
			}
		})
	}
}

func TestRenamedObjectsChangeNothing(t *testing.T) {
	for name, old := range map[string]bool{"of today": false, "of the first release": true} {
		t.Run(name, func(t *testing.T) {
			s := vcentertest.New(t)
			write(s.Template, "a1")
			h := built(t, s)
			if old {
				h.asOfTheFirstRelease()
			}
			h.want(nameAll(s, "renamed"))
			if old {
				wantWarning(t, h.report, `image.template: is the image that the machines were made from as "ubuntu"`)
			}
			h.want(nameAll(s, "again"))
			s.Rename(s.Template.Self, "as good as deleted")
			h.want(unchanged)
		})
	}
}

func TestAnotherObjectStillReplaces(t *testing.T) {
	s := vcentertest.New(t)
	write(s.Template, "a1")
	h := built(t, s)
	h.want(func(c *spec.Cluster) { c.Placement.Folder = "" }, "placement.folder")
	h.want(func(c *spec.Cluster) { c.Placement.Folder = "kubernetes/" })
	h.want(func(c *spec.Cluster) { c.ControlPlane.ExtraNetworks = []spec.ExtraNetwork{{Name: "apps"}} }, "extraNetworks[0].name")
	h.want(func(c *spec.Cluster) { c.ControlPlane.ExtraNetworks = nil })

	// It was updated in place, and named for that.
	write(s.Template, "b2")
	s.Rename(s.Template.Self, "patched")
	h.want(template("patched"), "image.template")
}

func TestANameThatPassesToAnotherTemplateMeansThatOne(t *testing.T) {
	s := vcentertest.New(t)
	h := built(t, s)
	s.Rename(s.Template.Self, "former")
	h.want(template("former"))
	s.AddVM("ubuntu", nil).Config.Template = true
	h.want(template("ubuntu"), "image.template")
	h.want(unchanged, "image.template")
	h.want(template("former"))
}

func TestALibraryItemAndADiskMayBeRespelled(t *testing.T) {
	s := vcentertest.New(t)
	id := admin.Login(t, s.Settings).AddItem(s.Datastore, "Images", "node", "ovf", ovatest.Descriptor())
	built(t, s, from(spec.Image{Library: "Images/node"})).want(from(spec.Image{Library: "Images/" + id}))

	built(t, vcentertest.NewHost(t), onHost(spec.Image{VMDK: vcentertest.VMDK})).want(func(c *spec.Cluster) {
		c.Image.VMDK, c.Placement.Datacenter = "[ds1] ./node.vmdk", "ha-datacenter"
	})
}

func TestATwinNetwork(t *testing.T) {
	s := vcentertest.New(t)
	h := built(t, s)
	folder := s.Registry.Get(s.Registry.Get(s.Datacenter).(*simulator.Datacenter).NetworkFolder).(*simulator.Folder)
	twin := &mo.Network{Name: "apps"}
	twin.Self = types.ManagedObjectReference{Type: "Network", Value: "network-77"}
	twin.Entity().Name = "apps"
	twin.Parent = &folder.Self
	s.Registry.Put(twin)
	folder.ChildEntity = append(folder.ChildEntity, twin.Self)
	// No host has it.
	wantResolved(t, s, unchanged)

	s.Hosts[0].Network = append(s.Hosts[0].Network, twin.Self)
	h.want(func(c *spec.Cluster) { c.Network.Name = s.Network.Value })
	h.want(func(c *spec.Cluster) { c.Network.Name = twin.Self.Value }, "network.name")
}
