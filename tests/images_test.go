package tests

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
)

// asNode makes an OVA boot what the lab's template does.
var asNode = []string{"the-image", goodTemplate}

// TestImages has a node from each source of an image on vCenter, and all that can be said of where a VM goes.
func TestImages(t *testing.T) {
	vc := administer(t)
	datastore, err := vc.finder.Datastore(t.Context(), "vsan-1")
	must.Succeed(t, err)
	vc.AddItem(datastore.Reference(), "Node Images", "debian", "ovf", ovatest.Descriptor(asNode...))
	vc.snapshot(t, goodTemplate)
	vc.AddTags("owner", "VirtualMachine", "platform", "payments")
	packed := ovatest.Pack(t, asNode...)
	var downloads atomic.Int32
	web := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { downloads.Add(1); _, _ = w.Write(packed) }))

	s := newStack(t, "images", 1, 1)
	s.VCenter.Thumbprint, s.TrustedCAs = vc.thumbprint(t), []string{web.authority}
	t.Setenv(spec.InsecureVariable, "")
	t.Setenv("SSL_CERT_DIR", t.TempDir()+"/.slipway/trust")
	s.Placement.Tags, s.Placement.StoragePolicy = map[string]string{"owner": "platform"}, "vSAN Default Storage Policy"
	s.ControlPlane.Image = spec.Image{OVA: ovatest.Write(t, packed)}
	s.ControlPlane.ExtraDisks = []spec.ExtraDisk{{Size: 7 * spec.GiB}}
	s.pool(func(p *spec.WorkerPool) {
		p.Image.LinkedClone, p.Disk, p.PCIDevices = new(true), 20*spec.GiB, []string{"10de:20b5"}
	})
	for name, image := range map[string]spec.Image{
		"library": {Library: "Node Images/debian"},
		"url":     {OVA: web.URL + "/node.ova", SHA256: fmt.Sprintf("%x", sha256.Sum256(packed))},
	} {
		s.WorkerPools[name] = spec.WorkerPool{Machines: spec.Machines{Replicas: new(1), Image: image}}
	}
	wantTag := func(t *testing.T, tag string) {
		for _, name := range vmNames(t) {
			mustEqual(t, "the tags of "+name, vc.Tags(vc.vm(t, name).Self), []string{tag})
		}
	}

	step(t, "mistakes are found together, and nothing is made", func(t *testing.T) {
		s.refuses(t, func() { s.Placement.Datastore, s.Placement.Tags["owner"] = "vsan1", "platfrom" }, upArgs(), `did you mean "vsan-1"`, `did you mean "platform"`)
		mustEqual(t, "files", datastoreFiles(t), s.filesBefore)
	})
	step(t, "doctor prints the role", func(t *testing.T) {
		s.save(t)
		role := string(run(t, "slipway", "doctor", "--stack", s.name, "--stack-dir", filepath.Dir(s.file)))
		for _, want := range []string{
			"VM folder /North Lab/vm/Kube Nodes, with propagation\n", "  VApp.Import\n", "  ContentLibrary.ReadStorage\n", "  distributed switch /North Lab/network/",
		} {
			if !strings.Contains(role, want) {
				t.Errorf("the role lacks %q:\n%s", want, role)
			}
		}
	})
	step(t, "create", func(t *testing.T) {
		s.must(t, "up", "--yes")
		s.mustBeWhole(t)
		wantTag(t, "platform")
		devices := func(pool string) object.VirtualDeviceList {
			return vc.vm(t, inPool(vmNames(t), pool)[0]).Config.Hardware.Device
		}
		var sizes []int64
		for _, disk := range devices("cp").SelectByType((*types.VirtualDisk)(nil)) {
			sizes = append(sizes, disk.(*types.VirtualDisk).CapacityInBytes)
		}
		if slices.Sort(sizes); !slices.Equal(sizes, []int64{7 << 30, int64(s.ControlPlane.Disk)}) {
			t.Errorf("the control plane's disks have %v bytes", sizes)
		}
		if n := len(devices("general").SelectByType((*types.VirtualPCIPassthrough)(nil))); n != 1 {
			t.Errorf("the worker has %d GPUs", n)
		}
		config := vc.vm(t, inPool(vmNames(t), "library")[0]).Config
		if cores := config.Hardware.NumCoresPerSocket; cores == nil || *cores != config.Hardware.NumCPU {
			t.Errorf("the worker's %d CPUs are not in one socket", config.Hardware.NumCPU)
		}
		if logs := config.Flags.EnableLogging; logs == nil || !*logs {
			t.Error("the worker writes no vmware.log")
		}
	})
	step(t, "a second preview is empty, and reads no OVA", func(t *testing.T) {
		before := downloads.Load()
		if s.mustBeSettled(t); downloads.Load() != before {
			t.Error("the OVA was fetched again")
		}
	})
	step(t, "tags and a renewed certificate change no VM", func(t *testing.T) {
		before := vms(t)
		lab(t, "vcenter", "renew-certificate")
		s.fails(t, upArgs(), "vcenter.thumbprint: is not that of the certificate")
		s.Placement.Tags["owner"], s.VCenter = "payments", spec.Trust{CA: vc.authority(t)}
		s.up(t)
		mustBeUntouched(t, before)
		wantTag(t, "payments")
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

// TestSoakESXi has a control plane from an OVA and a worker from a VMDK, on a host that cannot clone.
func TestSoakESXi(t *testing.T) {
	onlyInSoak(t)
	t.Setenv(spec.ServerVariable, "10.20.0.1:8443")
	const disk = "[datastore1] " + goodTemplate + ".vmdk"
	task, err := object.NewVirtualDiskManager(administer(t).Client).CreateVirtualDisk(t.Context(), disk, nil, &types.FileBackedVirtualDiskSpec{CapacityKb: 20 << 20})
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(t.Context()))

	s := newStack(t, "onehost", 1, 1)
	s.Placement, s.Image = spec.Placement{Datastore: "datastore1"}, spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t, asNode...))}
	s.pool(func(p *spec.WorkerPool) {
		p.Image, p.ExtraDisks = spec.Image{VMDK: disk}, []spec.ExtraDisk{{Size: spec.GiB}}
	})
	step(t, "create", func(t *testing.T) {
		if out := s.must(t, "up", "--yes"); !strings.Contains(out, "standalone ESXi host, so the cluster is not highly available") {
			t.Errorf("there is no warning about the one host:\n%s", out)
		}
		s.mustBeWhole(t)
	})
	step(t, "a second preview is empty", s.mustBeSettled)
	step(t, "a roll takes the old disk away", func(t *testing.T) {
		old := inPool(vmNames(t), "general")[0]
		s.Replace = []string{old}
		s.up(t)
		s.mustBeWhole(t)
		mustEqual(t, "its files", slices.DeleteFunc(datastoreFiles(t), func(file string) bool { return !strings.Contains(file, old) }), nil)
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}
