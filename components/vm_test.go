package components_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// An input that is not ignored could reboot every control plane at once, or detach a pod's volume.
func TestNoInputOfAVMIsEverUpdated(t *testing.T) {
	var inputs []string
	// The plain twin of the arguments is what carries the names.
	for field := range (vsphere.VirtualMachineArgs{}).ElementType().Fields() {
		inputs = append(inputs, field.Tag.Get("pulumi"))
	}
	if want := reflect.TypeFor[vsphere.VirtualMachineArgs]().NumField(); len(inputs) != want {
		t.Fatalf("found %d inputs, want %d", len(inputs), want)
	}
	slices.Sort(inputs)
	for _, vm := range new(engine).up(t, spectest.Cluster(t)).some(t, vmType) {
		if ignored := slices.Sorted(slices.Values(vm.RegisterRPC.GetIgnoreChanges())); !slices.Equal(ignored, inputs) {
			t.Fatalf("%s ignores\n%v, want\n%v", vm.Name, ignored, inputs)
		}
	}
}

func TestAVMIsReplacedByItsNameAndDeletedByItsMachine(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	for _, vm := range e.some(t, vmType) {
		options, name := vm.RegisterRPC, e.named(t, wire.MachineType, vm.Name).Inputs["name"].StringValue()
		if !options.GetRetainOnDelete() || !options.GetDeleteBeforeReplaceDefined() || options.GetDeleteBeforeReplace() {
			t.Errorf("%s: want it retained, and expressly created before its predecessor goes", vm.Name)
		}
		if trigger := options.GetReplacementTrigger().GetStringValue(); trigger != name {
			t.Errorf("%s is replaced on %q, want %q", vm.Name, trigger, name)
		}
		wantInputs(t, vm, map[string]string{"name": name})
		e.wantWaits(t, vm, wire.MachineType, vm.Name)
	}
}

func TestAVMThatExistsCannotBeClonedAgain(t *testing.T) {
	before := spectest.Cluster(t)
	e := (&engine{before: &before}).up(t, before)
	for _, vm := range e.some(t, vmType) {
		if template := vm.Inputs["clone"].ObjectValue()["templateUuid"].StringValue(); !strings.HasPrefix(template, "none") {
			t.Errorf("a --replace of %s would clone %q", vm.Name, template)
		}
	}
}

func TestAVMRepeatsItsTemplateAndTakesItsPoolsSize(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) {
		p.CPUs, p.Memory, p.Disk = 6, 12*components.GiB, 70*components.GiB
	})))
	wantInputs(t, e.named(t, vmType, "c.general-1"), map[string]string{
		"numCpus": "6", "memory": "12288", "enableDiskUuid": "true", "enableLogging": "true", "numCoresPerSocket": "6",
		"folder": site.Folder, "resourcePoolId": site.ResourcePoolID, "datastoreId": site.DatastoreID,
		"clone.templateUuid": site.Template.UUID, "guestId": "ubuntu64Guest", "firmware": "efi", "efiSecureBootEnabled": "true",
		"scsiType": "lsilogic-sas", "scsiControllerCount": "2", "cdroms[0].clientDevice": "true",
		"networkInterfaces[0].networkId": site.NetworkID, "networkInterfaces[0].adapterType": "e1000e",
		"disks[0].size": "70", "disks[0].unitNumber": "0", "disks[0].thinProvisioned": "true", "disks[0].eagerlyScrub": "false",
		"disks[1].size": "8", "disks[1].unitNumber": "1", "disks[1].thinProvisioned": "false", "disks[1].eagerlyScrub": "true",
	})
}

func TestAVMIsMarkedWithWhatTheNextPlanNeeds(t *testing.T) {
	cluster := spectest.Cluster(t)
	e := new(engine).up(t, cluster)
	var mark machine.Mark
	must.Succeed(t, json.Unmarshal([]byte(inputAt(t, e.named(t, vmType, "c.cp-2"), `extraConfig["`+machine.MarkKey+`"]`).StringValue()), &mark))
	wantInputs(t, e.named(t, wire.MachineType, "c.cp-2"), map[string]string{"name": mark.Name, "address": mark.Address.String()})
	want := machine.Mark{
		ClusterID: clusterID, Cluster: "prod", Name: "prod-cp-2-g1", Address: mark.Address,
		Version: cluster.KubernetesVersion, Shape: machine.ShapeOf(cluster, cluster.Pools()[0], nil), Disks: len(site.Template.Disks),
		Endpoint: "10.20.0.10:6443", Block: mark.Block,
	}
	if !reflect.DeepEqual(mark, want) || len(mark.Block) != 4 || !slices.Contains(mark.Block, mark.Address) {
		t.Errorf("got %+v, want %+v", mark, want)
	}
}

// guestinfo returns all that the guests can read, unpacked.
func guestinfo(t *testing.T, e *engine) map[string]string {
	t.Helper()
	documents := map[string]string{}
	for _, vm := range e.some(t, vmType) {
		keys := vm.Inputs["extraConfig"].ObjectValue()
		for key, value := range keys {
			text := value.StringValue()
			if keys.HasValue(key + ".encoding") {
				packed, err := base64.StdEncoding.DecodeString(text)
				must.Succeed(t, err)
				reader, err := gzip.NewReader(bytes.NewReader(packed))
				must.Succeed(t, err)
				plain, err := io.ReadAll(reader)
				must.Succeed(t, err)
				text = string(plain)
			}
			if strings.HasPrefix(string(key), "guestinfo.") {
				documents[vm.Name+" "+string(key)] = text
			}
		}
	}
	return documents
}

func TestGuestinfoHoldsNoSecretAndOfTheEndpointOnlyWhatTheFounderProbes(t *testing.T) {
	documents := guestinfo(t, new(engine).up(t, spectest.Cluster(t)))
	if metadata := documents["c.cp-0 guestinfo.metadata"]; !strings.Contains(metadata, "prod-cp-0-g1") {
		t.Errorf("the metadata lacks the host's name:\n%s", metadata)
	}
	for key, text := range documents {
		for _, secret := range []string{password, identity, adminToken} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s", key, secret)
			}
		}
	}
	behindBalancer := guestinfo(t, new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.Endpoint = components.EndpointSpec{Type: components.EndpointExternal, Host: "api.example.test", Port: 443}
	})))
	const clusterInit = "c.cp-0 guestinfo.userdata"
	before, after, probes := strings.Cut(documents[clusterInit], `      - "virtual,e[nt]*,10.20.0.10"`+"\n")
	documents[clusterInit] = before + after
	if !probes {
		t.Error("the first control plane does not probe the virtual address")
	}
	if !reflect.DeepEqual(documents, behindBalancer) {
		t.Error("guestinfo changes with the endpoint")
	}
}
