package vcenter_test

import (
	"encoding/pem"
	"html"
	"io"
	"log"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func addAdapter(vm *simulator.VirtualMachine, backing types.BaseVirtualDeviceBackingInfo) {
	card := &types.VirtualVmxnet3{}
	card.Backing = backing
	vm.Config.Hardware.Device = append(vm.Config.Hardware.Device, card)
}

func onStandard(name string) types.BaseVirtualDeviceBackingInfo {
	backing := &types.VirtualEthernetCardNetworkBackingInfo{}
	backing.DeviceName = name
	return backing
}

func onPortGroup(t *testing.T, s *server, group types.ManagedObjectReference) types.BaseVirtualDeviceBackingInfo {
	backing, err := object.NewDistributedVirtualPortgroup(s.Admin, group).EthernetCardBackingInfo(t.Context())
	must.Succeed(t, err)
	return backing
}

func harden(s *server, key, value string) {
	s.Template.Config.ExtraConfig = append(s.Template.Config.ExtraConfig, &types.OptionValue{Key: key, Value: value})
}

func linked(c *spec.Cluster) {
	c.Image.LinkedClone, c.ControlPlane.Disk = new(true), vcentertest.DiskGiB*spec.GiB
	general(func(p *spec.WorkerPool) { p.Disk = c.ControlPlane.Disk })(c)
}

func TestEachImageThatWouldFailAfterItsClone(t *testing.T) {
	adapter := func(backing types.BaseVirtualDeviceBackingInfo) func(*testing.T, *server, *spec.Cluster) {
		return site(func(s *server) { addAdapter(s.Template, backing) })
	}
	wantFailures(t, vcentertest.New, func(*spec.Cluster) {}, map[string]failure{
		"network that is gone": {adapter(onStandard("packer")), "image.template",
			`an adapter on the network "packer", which is not in /dc1, or this account`},
		"segment that is gone": {adapter(&types.VirtualEthernetCardOpaqueNetworkBackingInfo{OpaqueNetworkId: "7"}),
			"image.template", `an adapter on the network "7"`},
		"network that the hosts lack": {site(func(s *server) {
			addAdapter(s.Template, onStandard("VM Network"))
			eachHost(s, func(h *simulator.HostSystem) { h.Network = []types.ManagedObjectReference{s.Network} })
		}), "image.template", "no usable host of /dc1/host/rack1 has the network VM Network, on which the image"},
		"hidden port group": {func(t *testing.T, s *server, _ *spec.Cluster) {
			addAdapter(s.Template, onPortGroup(t, s, s.Uplinks))
			s.Hide(s.Uplinks)
		}, "image.template", "which this account cannot see"},
		"guest that may not write": {site(func(s *server) { harden(s, "isolation.tools.setInfo.disable", "TRUE") }),
			"image.template", "can publish neither"},
		"guestinfo too small": {site(func(s *server) { harden(s, "tools.setinfo.sizelimit", "4096") }),
			"image.template", "sizeLimit to 4096"},
		"hardened OVA": {func(t *testing.T, _ *server, c *spec.Cluster) {
			const muted = `<vmw:ExtraConfig vmw:key="isolation.tools.setinfo.disable" vmw:value="true"/><vmw:Config `
			c.Image = spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t, "<vmw:Config ", muted))}
		}, "image.ova", "can publish neither"},
		"linked clone with no snapshot": {set(linked), "image.linkedClone", "the template /dc1/vm/kubernetes/ubuntu has none"},
	})
}

func TestAnImageThatWorksIsNotRefused(t *testing.T) {
	s := vcentertest.New(t)
	standard := s.Registry.Any("Network").Reference()
	eachHost(s, func(h *simulator.HostSystem) { h.Network = append(h.Network, standard) })
	addAdapter(s.Template, onStandard("VM Network"))
	addAdapter(s.Template, onPortGroup(t, s, s.Network))
	addAdapter(s.Template, &types.VirtualEthernetCardDistributedVirtualPortBackingInfo{
		Port: types.DistributedVirtualSwitchPortConnection{PortgroupKey: "gone"},
	})
	harden(s, "isolation.tools.setinfo.disable", "FALSE")
	harden(s, "tools.setInfo.sizeLimit", "1048576")
	s.Template.Snapshot = &types.VirtualMachineSnapshotInfo{RootSnapshotList: []types.VirtualMachineSnapshotTree{{Name: "built"}}}
	report := preflight(t, s, initializing(t, linked))
	if report.Problems != nil || report.Warnings != nil {
		t.Errorf("got %v and %q", report.Problems, report.Warnings)
	}
	wantHeld(t, s, report.Role, standard, "Network.Assign")
	s.Deny(standard, "Network.Assign")
	must.Fail(t, preflight(t, s, initializing(t)).Problems, "lacks Network.Assign on the network /dc1/network/VM Network")
}

func TestATransportIsAWarningWhereCloudInitMeetsIt(t *testing.T) {
	s := vcentertest.New(t)
	for _, transport := range []string{"com.vmware.guestInfo", "iso"} {
		s.Template.Config.VAppConfig = &types.VmConfigInfo{OvfEnvironmentTransport: []string{transport}}
		report := preflight(t, s, initializing(t))
		wantWarning(t, report, "image.template: has a vApp transport", "25.1")
		if slices.Contains(held(s, report.Role, s.Folder), "VirtualMachine.Interact.SetCDMedia") != (transport == "iso") {
			t.Errorf("%s gives the role %+v", transport, report.Role)
		}
	}
	ignition := initializing(t)
	ignition.Cluster.Image.Format = spec.Ignition
	imported := initializing(t, from(spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t))}))
	if warnings := append(preflight(t, s, ignition).Warnings, preflight(t, s, imported).Warnings...); warnings != nil {
		t.Errorf("got %q", warnings)
	}
}

func TestALowerGuestinfoLimitIsAWarning(t *testing.T) {
	s := vcentertest.New(t)
	harden(s, "tools.setInfo.sizeLimit", "262144")
	wantWarning(t, preflight(t, s, initializing(t)), "sizeLimit to 262144")
}

func TestAVendorsBuildIsComparedWithWhatTheImageStates(t *testing.T) {
	s := vcentertest.New(t)
	for _, c := range []struct {
		stated, wanted string
		fits           bool
	}{
		{"v1.34.3+vmware.1", "v1.34.3+vmware.1", true},
		{"v1.34.3", "v1.34.3+vmware.1", true},
		{"v1.34.3+vmware.1", "v1.34.3", false},
		{"v1.34.3+vmware.1", "v1.34.3+vmware.2", false},
		{"v1.34.2+vmware.1", "v1.34.3+vmware.1", false},
	} {
		s.Template.Config.VAppConfig = stating(c.stated)
		_, problems := resolve(t, s, func(cluster *spec.Cluster) { cluster.KubernetesVersion = spec.MustVersion(c.wanted) })
		if c.fits != (problems == nil) {
			t.Errorf("%s for %s: %v", c.stated, c.wanted, problems)
		}
	}
}

func TestAnImportHasNoAdapterAndOneThatHasIsChecked(t *testing.T) {
	s := vcentertest.New(t)
	request := initializing(t, from(spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t))}))
	_, err := stager(t, s, request)(0)
	must.Succeed(t, err)
	name := machine.ImportName("prod", ourID, request.Cluster.Image)
	made := s.Registry.FindByName(name, s.Registry.Get(s.Folder).(*simulator.Folder).ChildEntity).(*simulator.VirtualMachine)
	if cards := object.VirtualDeviceList(made.Config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil)); len(cards) > 0 {
		t.Errorf("it has %d adapters", len(cards))
	}
	addAdapter(made, onStandard("gone"))
	must.Fail(t, preflight(t, s, request).Problems, `image.ova: has an adapter on the network "gone"`)
}

func TestAnUploadTrustsTheCertificateInItsLease(t *testing.T) {
	s := vcentertest.New(t)
	s.Settings.Insecure, s.Settings.Trust.Thumbprint = false, soap.ThumbprintSHA256(s.Certificate)
	host := httptest.NewUnstartedServer(s.Mux)
	host.Config.ErrorLog = log.New(io.Discard, "", 0)
	host.StartTLS()
	t.Cleanup(host.Close)
	stage := stager(t, s, initializing(t, from(spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t))})))
	lease := regexp.MustCompile(`<url>https://[^/]+(/nfc/[^<]+)</url><sslThumbprint></sslThumbprint>`)
	offer := func(certificate []byte) {
		s.Rewrite(func(answer string) string {
			return lease.ReplaceAllString(answer,
				"<url>"+host.URL+"$1</url><sslThumbprint/><sslCertificate>"+html.EscapeString(string(certificate))+"</sslCertificate>")
		})
	}
	offer(nil)
	_, err := stage(0)
	must.Fail(t, err, "cannot be sent to "+strings.TrimPrefix(host.URL, "https://"), "as vcenter.ca")
	offer(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw}))
	_, err = stage(0)
	must.Succeed(t, err)
}
