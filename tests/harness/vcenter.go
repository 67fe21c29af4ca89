package harness

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"testing"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest/admin"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Administrator works in the vCenter or on the host that the environment names.
type Administrator struct {
	admin.Session
	Finder *find.Finder
}

// Administer logs in to the lab's vCenter.
func Administer(t *testing.T) Administrator {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the lab")
	}
	session := admin.Login(t, spec.VCenter{
		Server: os.Getenv(spec.ServerVariable), User: os.Getenv(spec.UserVariable), Password: os.Getenv(spec.PasswordVariable),
	})
	finder := find.NewFinder(session.Client)
	datacenter, err := finder.DefaultDatacenter(t.Context())
	must.Succeed(t, err)
	return Administrator{session, finder.SetDatacenter(datacenter)}
}

// VM reads a VM's configuration, runtime and snapshots.
func (a Administrator) VM(t *testing.T, name string) (found mo.VirtualMachine) {
	t.Helper()
	vm, err := a.Finder.VirtualMachine(t.Context(), name)
	must.Succeed(t, err)
	must.Succeed(t, vm.Properties(t.Context(), vm.Reference(), []string{"config", "runtime", "snapshot"}, &found))
	return found
}

// Snapshot makes a template fit for linked clones, unless an earlier test has.
func (a Administrator) Snapshot(t *testing.T, name string) {
	t.Helper()
	template := a.VM(t, name)
	if template.Snapshot != nil {
		return
	}
	task, err := object.NewVirtualMachine(a.Client, template.Self).CreateSnapshot(t.Context(), "base", "", false, false)
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(t.Context()))
}

// Rack is the compute cluster of the stack local.
func (a Administrator) Rack(t *testing.T) *object.ClusterComputeResource {
	t.Helper()
	cluster, err := a.Finder.ClusterComputeResource(t.Context(), "Rack A")
	must.Succeed(t, err)
	return cluster
}

// Clone makes a VM from the good template. It may run concurrently.
func (a Administrator) Clone(ctx context.Context, name string, how types.VirtualMachineCloneSpec) (ref types.ManagedObjectReference, err error) {
	finder := find.NewFinder(a.Client)
	template, err := finder.VirtualMachine(ctx, "/North Lab/vm/"+GoodTemplate)
	folder, folderErr := finder.Folder(ctx, "/North Lab/vm/Kube Nodes")
	pool, poolErr := finder.ResourcePool(ctx, "/North Lab/host/Rack A/Resources")
	if err := errors.Join(err, folderErr, poolErr); err != nil {
		return ref, err
	}
	how.Location.Pool = new(pool.Reference())
	task, err := template.Clone(ctx, folder, name, how)
	if err != nil {
		return ref, err
	}
	info, err := task.WaitForResult(ctx)
	if err != nil {
		return ref, err
	}
	return info.Result.(types.ManagedObjectReference), nil
}

func (a Administrator) certificate(t *testing.T) *x509.Certificate {
	t.Helper()
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
	conn, err := dialer.DialContext(t.Context(), "tcp", net.JoinHostPort(a.URL().Hostname(), "443"))
	must.Succeed(t, err)
	defer func() { must.Succeed(t, conn.Close()) }()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0]
}

// Thumbprint is the SHA-256 thumbprint of vCenter's certificate.
func (a Administrator) Thumbprint(t *testing.T) string {
	return soap.ThumbprintSHA256(a.certificate(t))
}

// Authority is vCenter's self-signed certificate, in PEM.
func (a Administrator) Authority(t *testing.T) spec.Text {
	return spec.Text(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate(t).Raw}))
}

// MustBeApart wants each control plane on a host of its own, and one rule that holds just them. With no control
// plane it wants no rule.
func MustBeApart(t *testing.T) {
	t.Helper()
	vc := Administer(t)
	var want, have []string
	hosts := map[string]bool{}
	for _, name := range InPool(VMNames(t), spec.ControlPlanePool) {
		vm := vc.VM(t, name)
		want, hosts[vm.Runtime.Host.Value] = append(want, vm.Self.Value), true
	}
	config, err := vc.Rack(t).Configuration(t.Context())
	must.Succeed(t, err)
	for _, rule := range config.Rule {
		for _, ref := range rule.(*types.ClusterAntiAffinityRuleSpec).Vm {
			have = append(have, ref.Value)
		}
	}
	MustEqual(t, "the VMs in anti-affinity rules", have, want)
	if len(hosts) != len(want) || len(config.Rule) > 1 {
		t.Errorf("%d control planes are on %d hosts, under %d rules", len(want), len(hosts), len(config.Rule))
	}
}

// The lab's second account, which holds only what `lab vcenter grant` gives it.
const (
	LeastUser     = "least@vsphere.local"
	LeastPassword = "Cast'off-4Lm8"
)

// Grant gives [LeastUser] a role, in the form that `slipway doctor --json` prints.
func Grant(t *testing.T, role []byte) {
	t.Helper()
	cmd := Command(t, "lab", "vcenter", "grant")
	cmd.Stdin = bytes.NewReader(role)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("the role was not granted: %v\n%s", err, out)
	}
}

// Load counts the calls to vCenter by client, and the most clones that ran at once.
type Load struct {
	Calls  map[string]int
	Clones int
}

// TakeLoad returns what vCenter has been asked since the last call.
func TakeLoad(t *testing.T) Load { return Decode[Load](t, Run(t, "lab", "vcenter", "load", "--json")) }
