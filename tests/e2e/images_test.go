package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// asNode makes an OVA boot what the lab's template does.
var asNode = []string{"the-image", harness.GoodTemplate}

// TestImages has a node from each source of an image on vCenter, and all that can be said of where a VM goes.
func TestImages(t *testing.T) {
	vc := harness.Administer(t)
	datastore, err := vc.Finder.Datastore(t.Context(), "vsan-1")
	must.Succeed(t, err)
	vc.AddItem(datastore.Reference(), "Node Images", "debian", "ovf", ovatest.Descriptor(asNode...))
	vc.Snapshot(t, harness.GoodTemplate)
	vc.AddTags("owner", "VirtualMachine", "platform", "payments")
	packed := ovatest.Pack(t, asNode...)
	var downloads atomic.Int32
	web := harness.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { downloads.Add(1); _, _ = w.Write(packed) }))

	s := harness.NewStack(t, "images", 1, 1)
	s.VCenter.Thumbprint, s.TrustedCAs = vc.Thumbprint(t), []string{web.Authority}
	t.Setenv(spec.InsecureVariable, "")
	t.Setenv("SSL_CERT_DIR", t.TempDir()+"/.slipway/trust")
	s.Placement.Tags, s.Placement.StoragePolicy = map[string]string{"owner": "platform"}, "vSAN Default Storage Policy"
	s.ControlPlane.Image = spec.Image{OVA: ovatest.Write(t, packed)}
	s.ControlPlane.ExtraDisks = []spec.ExtraDisk{{Size: 7 * spec.GiB}}
	s.EditPool(func(p *spec.WorkerPool) {
		p.Image.LinkedClone, p.Disk, p.PCIDevices = new(true), 20*spec.GiB, []string{"10de:20b5"}
	})
	for name, image := range map[string]spec.Image{
		"library": {Library: "Node Images/debian"},
		"url":     {OVA: web.URL + "/node.ova", SHA256: fmt.Sprintf("%x", sha256.Sum256(packed))},
	} {
		s.WorkerPools[name] = spec.WorkerPool{Machines: spec.Machines{Replicas: new(1), Image: image}}
	}
	wantTag := func(t *testing.T, tag string) {
		for _, name := range harness.VMNames(t) {
			harness.MustEqual(t, "the tags of "+name, vc.Tags(vc.VM(t, name).Self), []string{tag})
		}
	}

	harness.Step(t, "mistakes are found together, and nothing is made", func(t *testing.T) {
		s.MustRefuse(t, func() { s.Placement.Datastore, s.Placement.Tags["owner"] = "vsan1", "platfrom" }, harness.UpArgs(),
			`did you mean "vsan-1"`, `did you mean "platform"`)
		harness.MustEqual(t, "files", harness.DatastoreFiles(t), s.FilesBefore)
	})
	harness.Step(t, "doctor prints the role", func(t *testing.T) {
		s.Save(t)
		role := string(harness.Run(t, "slipway", "doctor", "--stack", s.StackName, "--stack-dir", filepath.Dir(s.File)))
		for _, want := range []string{
			"VM folder /North Lab/vm/Kube Nodes, with propagation\n", "  VApp.Import\n", "  ContentLibrary.ReadStorage\n",
			"  distributed switch /North Lab/network/",
		} {
			if !strings.Contains(role, want) {
				t.Errorf("the role lacks %q:\n%s", want, role)
			}
		}
	})
	created := harness.Step(t, "create", func(t *testing.T) {
		s.Pulumi(t, "up", "--yes")
		s.MustBeWhole(t)
		wantTag(t, "platform")
		devices := func(pool string) object.VirtualDeviceList {
			return vc.VM(t, harness.InPool(harness.VMNames(t), pool)[0]).Config.Hardware.Device
		}
		var sizes []int64
		for _, disk := range devices("cp").SelectByType((*types.VirtualDisk)(nil)) {
			sizes = append(sizes, disk.(*types.VirtualDisk).CapacityInBytes)
		}
		slices.Sort(sizes)
		if !slices.Equal(sizes, []int64{7 << 30, int64(s.ControlPlane.Disk)}) {
			t.Errorf("the control plane's disks have %v bytes", sizes)
		}
		if n := len(devices("general").SelectByType((*types.VirtualPCIPassthrough)(nil))); n != 1 {
			t.Errorf("the worker has %d GPUs", n)
		}
		config := vc.VM(t, harness.InPool(harness.VMNames(t), "library")[0]).Config
		if cores := config.Hardware.NumCoresPerSocket; cores == nil || *cores != config.Hardware.NumCPU {
			t.Errorf("the worker's %d CPUs are not in one socket", config.Hardware.NumCPU)
		}
		if logs := config.Flags.EnableLogging; logs == nil || !*logs {
			t.Error("the worker writes no vmware.log")
		}
	})
	harness.Step(t, "a second preview is empty, and reads no OVA", func(t *testing.T) {
		before := downloads.Load()
		s.MustBeSettled(t)
		if downloads.Load() != before {
			t.Error("the OVA was fetched again")
		}
	}, created)
	harness.Step(t, "tags and a renewed certificate change no VM", func(t *testing.T) {
		before := harness.VMs(t)
		harness.Lab(t, "vcenter", "renew-certificate")
		s.MustFail(t, harness.UpArgs(), "vcenter.thumbprint: is not that of the certificate")
		s.Placement.Tags["owner"], s.VCenter = "payments", spec.Trust{CA: vc.Authority(t)}
		s.Up(t)
		harness.MustBeUntouched(t, before)
		wantTag(t, "payments")
	}, created)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) }, created)
}

// TestSoakESXi has a control plane from an OVA and a worker from a VMDK, on a host that cannot clone.
func TestSoakESXi(t *testing.T) {
	harness.OnlyInSoak(t)
	t.Setenv(spec.ServerVariable, "10.20.0.1:8443")
	const disk = "[datastore1] " + harness.GoodTemplate + ".vmdk"
	task, err := object.NewVirtualDiskManager(harness.Administer(t).Client).CreateVirtualDisk(t.Context(), disk, nil,
		&types.FileBackedVirtualDiskSpec{CapacityKb: 20 << 20})
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(t.Context()))

	s := harness.NewStack(t, "onehost", 1, 1)
	s.Placement, s.Image = spec.Placement{Datastore: "datastore1"}, spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t, asNode...))}
	s.EditPool(func(p *spec.WorkerPool) {
		p.Image, p.ExtraDisks = spec.Image{VMDK: disk}, []spec.ExtraDisk{{Size: spec.GiB}}
	})
	harness.Setup(t, "create", func(t *testing.T) {
		if out := s.Pulumi(t, "up", "--yes"); !strings.Contains(out, "standalone ESXi host, so the cluster is not highly available") {
			t.Errorf("there is no warning about the one host:\n%s", out)
		}
		s.MustBeWhole(t)
	})
	harness.Step(t, "a second preview is empty", s.MustBeSettled)
	s.Change(t, "a roll takes the old disk away", func(t *testing.T) {
		old := harness.InPool(harness.VMNames(t), "general")[0]
		s.Replace = []string{old}
		s.Up(t)
		s.MustBeWhole(t)
		harness.MustEqual(t, "its files", slices.DeleteFunc(harness.DatastoreFiles(t), func(file string) bool {
			return !strings.Contains(file, old)
		}), nil)
	})
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}
