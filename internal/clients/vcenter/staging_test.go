package vcenter_test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vmdk"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest/admin"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func nothing(machine.Name) bool { return false }

// stager runs the preflight, and returns what a Machine then does.
func stager(t *testing.T, s *server, request vcenter.Request) func(index int) (string, error) {
	t.Helper()
	report, fleet := preflight(t, s, request), fleetOf(s)
	must.Succeed(t, report.Problems.Err())
	return func(index int) (string, error) {
		return fleet.StageImage(deadline(t), request.Cluster, named("cp", index, 1), *report.Sites["cp"].Staging)
	}
}

func TestALibraryItemIsDescribedLikeATemplate(t *testing.T) {
	s := vcentertest.New(t)
	session := admin.Login(t, s.Settings)
	id := session.AddItem(s.Datastore, "Images", "node", "ovf", ovatest.Descriptor())
	site, problems := resolve(t, s, from(spec.Image{Library: "Images/node"}))
	want := machine.Template{
		UUID: id, Content: "1", GuestID: "debian11_64Guest", Firmware: "efi",
		SCSIType: "pvscsi", SCSIControllers: 1, AdapterType: "vmxnet3", NeedsCDROM: true,
		Disks: []machine.Disk{{GiB: 10, Thin: true}}, Networks: []string{"outside"},
		Hardware: 13, Kubernetes: initializing(t).Cluster.KubernetesVersion,
	}
	if problems != nil || !reflect.DeepEqual(site.Template, want) {
		t.Errorf("got %+v and %v", site.Template, problems)
	}

	// The simulator does not name the VM behind a VM template, so these answers are the test's own.
	id = session.AddItem(s.Datastore, "Templates", "node", "ovf", "")
	for path, value := range map[string]string{
		"/rest/com/vmware/content/library/item/id:": fmt.Sprintf(`{"id": %q, "name": "node", "type": "vm-template"}`, id),
		"/rest/vcenter/vm-template/library-items/":  fmt.Sprintf(`{"vm_template": %q}`, s.Template.Self.Value),
	} {
		s.Mux.HandleFunc(path+id, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, `{"value": %s}`, value) })
	}
	site, problems = resolve(t, s, from(spec.Image{Library: "Templates/node"}))
	if problems != nil || site.Template.UUID != id || site.Template.SCSIType != "lsilogic-sas" {
		t.Errorf("got %+v and %v", site.Template, problems)
	}
	role := preflight(t, s, initializing(t, from(spec.Image{Library: "Templates/node"}))).Role
	const deploy = "VirtualMachine.Provisioning.DeployTemplate"
	wantHeld(t, s, role, s.Template.Self, deploy)
	if role[0].Path != "" || !slices.Contains(role[0].Privileges, deploy) {
		t.Errorf("the first grant is %+v", role[0])
	}
}

func TestAnOVAIsImportedOnceAndThenNotNeeded(t *testing.T) {
	s, content := vcentertest.New(t), ovatest.Pack(t)
	web := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }))
	t.Cleanup(web.Close)
	request := initializing(t, from(spec.Image{OVA: web.URL + "/node.ova", SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}))
	request.Cluster.TrustedCAs = []string{string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}))}
	foreseen, stage := preflight(t, s, request).Sites["cp"].Template, stager(t, s, request)

	uuids, errs := make([]string, 3), make([]error, 3)
	var group sync.WaitGroup
	for i := range uuids {
		group.Go(func() { uuids[i], errs[i] = stage(i) })
	}
	group.Wait()
	web.Close()
	again, err := stager(t, s, request)(0)
	for _, err := range append(errs, err) {
		must.Succeed(t, err)
	}
	name := machine.ImportName("prod", ourID, request.Cluster.Image)
	if len(slices.Compact(append(uuids, again))) != 1 || len(s.Calls("HttpNfcLeaseComplete")) != 1 || !slices.Equal(s.VMs(), []string{name}) {
		t.Fatalf("got %v, %s and the VMs %v", uuids, again, s.VMs())
	}
	made, problems := resolve(t, s, from(spec.Image{Template: name}))
	foreseen.UUID, foreseen.Kubernetes = again, (spec.Version{})
	if problems != nil || !reflect.DeepEqual(made.Template, foreseen) {
		t.Errorf("made %+v, and foresaw %+v: %v", made.Template, foreseen, problems)
	}

	// A clone inherits the mark.
	s.AddCopy("kept", s.Registry.FindByName(name, s.Registry.Get(s.Folder).(*simulator.Folder).ChildEntity).(*simulator.VirtualMachine))
	for _, c := range []struct {
		pools []spec.Pool
		left  []string
	}{{request.Cluster.Pools(), []string{"kept", name}}, {initializing(t).Cluster.Pools(), []string{"kept"}}} {
		must.Succeed(t, fleetOf(s).DeleteUnusedImages(deadline(t), c.pools, nothing))
		if !slices.Equal(s.VMs(), c.left) {
			t.Errorf("the sweep leaves %v, want %v", s.VMs(), c.left)
		}
	}
}

func TestADamagedOVAIsNeverUsed(t *testing.T) {
	s, good := vcentertest.New(t), ovatest.Pack(t)
	file := ovatest.Write(t, good)
	stage := stager(t, s, initializing(t, from(spec.Image{OVA: file, SHA256: fmt.Sprintf("%x", sha256.Sum256(good))})))
	must.Succeed(t, os.WriteFile(file, append(slices.Clone(good), "more"...), 0o600))
	_, err := stage(0)
	must.Fail(t, err, "image.ova: has the checksum")
	_, err = stager(t, s,
		initializing(t, from(spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t, `href="node.vmdk"`, `href="gone.vmdk"`))})))(0)
	must.Fail(t, err, "image.ova: lacks the file gone.vmdk")
	if n := len(s.Calls("HttpNfcLeaseComplete")); n != 0 {
		t.Fatalf("%d imports were completed", n)
	}
	// The simulator keeps an aborted import, as vSphere may after a killed one.
	must.Succeed(t, os.WriteFile(file, good, 0o600))
	_, err = stage(0)
	must.Succeed(t, err)
	must.Succeed(t, fleetOf(s).DeleteUnusedImages(deadline(t), nil, nothing))
	if s.VMs() != nil {
		t.Errorf("%v are left", s.VMs())
	}
}

func TestAStandaloneHostGetsAGrownCopyOfTheDisk(t *testing.T) {
	for name, image := range map[string]spec.Image{"vmdk": {VMDK: vcentertest.VMDK}, "ova": {OVA: ovatest.Write(t, ovatest.Pack(t))}} {
		t.Run(name, func(t *testing.T) {
			s := vcentertest.NewHost(t)
			request := initializing(t, onHost(image))
			stage := stager(t, s, request)
			disk := func(index int) string {
				return filepath.Join(s.Directory, machine.DiskDirectory("prod", ourID), named("cp", index, 1).String()+".vmdk")
			}
			// The first is made twice, as after a killed update.
			for _, index := range []int{0, 0, 1, 2} {
				_, err := stage(index)
				must.Succeed(t, err)
			}
			file, err := os.Open(disk(0))
			must.Succeed(t, err)
			descriptor, err := vmdk.ParseDescriptor(file)
			must.Succeed(t, err)
			if file.Close() != nil || spec.Size(descriptor.Capacity()) != request.Cluster.ControlPlane.Disk {
				t.Errorf("the disk has %d bytes", descriptor.Capacity())
			}

			unregistered := filepath.Join(s.Directory, named("cp", 1, 1).String())
			must.Succeed(t, os.Mkdir(unregistered, 0o700))
			must.Succeed(t, fleetOf(s).DeleteUnusedImages(deadline(t), nil, func(name machine.Name) bool { return name.Index == 2 }))
			for index, stays := range []bool{false, true, true} {
				if _, err := os.Stat(disk(index)); stays != (err == nil) {
					t.Errorf("disk %d: %v", index, err)
				}
			}
			must.Succeed(t, os.Remove(unregistered))
			must.Succeed(t, fleetOf(s).DeleteUnusedImages(deadline(t), nil, nothing))
			if left, _ := filepath.Glob(filepath.Join(s.Directory, "*")); len(left) != 2 || s.VMs() != nil {
				t.Errorf("beside the image's two files, these are left: %v %v", left, s.VMs())
			}
		})
	}
}

func TestARootDiskGoesWithItsVMAndNoOtherDoes(t *testing.T) {
	s := vcentertest.NewHost(t)
	const root, volume = "[ds1] root.vmdk", "[ds1] volume.vmdk"
	mark, err := machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Disks: 3, RootDisk: root}.Encode()
	must.Succeed(t, err)
	vm := s.AddVM(first, map[string]string{machine.MarkKey: mark})
	s.AddDisk(vm, 1, root)
	s.AddDisk(vm, 2, volume)
	s.FailOnce("DeleteVirtualDisk_Task", &types.FileNotFound{})
	must.Succeed(t, fleetOf(s).Destroy(deadline(t), mustGet(t, fleetOf(s), first)))
	if deleted := s.DeletedDisks(); !slices.Contains(deleted, root) || slices.Contains(deleted, volume) {
		t.Errorf("deleted %v", deleted)
	}
}
