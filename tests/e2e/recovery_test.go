package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// smallQuota is reached by two dozen ConfigMaps.
const smallQuota = "25165824"

// TestSoakRecovery follows the manual's recipes on one control plane, behind the default endpoint.
func TestSoakRecovery(t *testing.T) {
	harness.OnlyInSoak(t)
	s := harness.NewStack(t, "rescue", 1, 0)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: s.Endpoint.Host}
	s.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": smallQuota}
	s.Up(t)
	r := newRescue(t, s)

	harness.Step(t, "a named snapshot is checked first", r.nameMissingSnapshot)
	harness.Step(t, "a restored VM is taken back", r.takeBackRestoredVM)
	setAside := harness.Step(t, "a full etcd is saved and restored", r.restoreFullEtcd)
	harness.Step(t, "a lost quorum keeps the last write", r.restoreSurvivor)
	harness.Step(t, "a destroy that cannot see the VMs keeps the keys", r.destroyBlindly, setAside)
}

type rescue struct{ harness.CLI }

func newRescue(t *testing.T, s *harness.Stack) rescue {
	program, err := exec.LookPath("slipway")
	must.Succeed(t, err)
	r := rescue{harness.CLI{Stack: s, Program: filepath.Join(t.TempDir(), "slipway")}}
	must.Succeed(t, os.Symlink(program, r.Program))
	return r
}

// controlPlane names the one that is the cluster's now.
func (r rescue) controlPlane(t *testing.T) string {
	t.Helper()
	names := slices.DeleteFunc(harness.VMNames(t), func(text string) bool { return harness.PoolOf(r.Name, text) != spec.ControlPlanePool })
	if len(names) != 1 {
		t.Fatalf("the control planes are %v", names)
	}
	return names[0]
}

func (rescue) reconfigure(t *testing.T, name string, config types.VirtualMachineConfigSpec) {
	t.Helper()
	vm, err := harness.Administer(t).Finder.VirtualMachine(t.Context(), name)
	must.Succeed(t, err)
	// The lab's VMs are busy now and then.
	harness.Eventually(t, time.Minute, func(ctx context.Context) error {
		task, err := vm.Reconfigure(ctx, config)
		if err != nil {
			return err
		}
		return task.Wait(ctx)
	})
}

func takenBack(instance string) types.VirtualMachineConfigSpec {
	return types.VirtualMachineConfigSpec{
		InstanceUuid: instance, ExtraConfig: object.OptionValueListFromMap(map[string]string{machine.TakeBackKey: instance}),
	}
}

func (r rescue) nameMissingSnapshot(t *testing.T) {
	t.Run("by the command", func(t *testing.T) { r.Exits(t, 1, "restore /nonexistent/typo.db --yes", "typo.db: no such file") })
	t.Run("by the setting", func(t *testing.T) {
		r.Restore = &spec.Restore{Snapshot: "/nonexistent/typo.db"}
		defer func() { r.Restore = nil }()
		r.MustFail(t, []string{"preview"}, "restore.snapshot", "typo.db: no such file")
	})
}

// takeBackRestoredVM changes the UUIDs in place, since the lab cannot copy a disk.
func (r rescue) takeBackRestoredVM(t *testing.T) {
	const instance, bios = "50000000-0000-4000-8000-000000000001", "42000000-0000-4000-8000-000000000001"
	name := r.controlPlane(t)
	original := harness.Administer(t).VM(t, name).Config
	defer func() {
		r.Replace = nil
		r.reconfigure(t, name, types.VirtualMachineConfigSpec{InstanceUuid: original.InstanceUuid, Uuid: original.Uuid})
	}()
	r.reconfigure(t, name, types.VirtualMachineConfigSpec{InstanceUuid: instance})
	r.MustFail(t, []string{"preview"}, machine.TakeBackKey+"="+instance)
	r.reconfigure(t, name, takenBack(instance))
	r.Up(t, "--expect-no-changes")

	r.reconfigure(t, name, types.VirtualMachineConfigSpec{Uuid: bios})
	r.MustFail(t, []string{"preview"}, "has a new BIOS UUID", original.Uuid)
	r.Replace = []string{name}
	r.Pulumi(t, "preview")
}

// fillEtcd returns once kube-vip has given the address up.
func (r rescue) fillEtcd(t *testing.T) {
	configMaps := r.Client(t).CoreV1().ConfigMaps(harness.Namespace)
	for i := 0; ; i++ {
		filler := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("filler-", i)}, Data: map[string]string{"x": strings.Repeat("x", 1e6)},
		}
		if _, err := configMaps.Create(t.Context(), filler, metav1.CreateOptions{}); err != nil {
			must.Fail(t, err, "database space exceeded")
			break
		}
	}
	// kube-vip cannot renew its lease in a full etcd.
	harness.Eventually(t, time.Minute, func(context.Context) error {
		if slices.ContainsFunc(harness.VMs(t), func(vm harness.VM) bool { return slices.Contains(vm.Addresses, r.Endpoint.Host) }) {
			return errors.New("the virtual address is still held")
		}
		return nil
	})
}

// restoreFullEtcd is the way for machines without the maintenance channel.
func (r rescue) restoreFullEtcd(t *testing.T) {
	old := r.controlPlane(t)
	r.fillEtcd(t)
	if out := string(r.Exits(t, 0, "backup full.db")); !strings.Contains(out, "raised an alarm") {
		t.Errorf("the backup says %s", out)
	}
	r.Exits(t, 0, "backup --verify full.db")
	t.Run("status names the cause", func(t *testing.T) { r.Exits(t, 1, "status", "reached its quota", "slipway etcd defrag") })

	harness.Lab(t, "vm", "off", old)
	restore := "restore full.db --yes --set-aside " + old
	r.Exits(t, 1, restore, "quota-backend-bytes", "set it to 1073741824")
	harness.MustEqual(t, "VMs after the refusal", harness.VMNames(t), []string{old})
	r.ControlPlane.Etcd.Args["quota-backend-bytes"] = "1073741824"
	t.Log(string(r.Exits(t, 0, restore)))
	client := r.Client(t)
	harness.MustHaveConfigMap(t, client, "filler-3")
	must.Succeed(t, harness.PutConfigMap(t.Context(), client, "room-again"))
	kept := harness.Administer(t).VM(t, old+"-set-aside")
	if devices := object.VirtualDeviceList(kept.Config.Hardware.Device); len(devices.SelectByType((*types.VirtualEthernetCard)(nil))) > 0 ||
		len(devices.SelectByType((*types.VirtualDisk)(nil))) != 1 {
		t.Errorf("the old VM has an adapter, or not its disk: %v", devices)
	}
}

// restoreSurvivor adds a member that never starts, which costs the quorum just as two lost VMs of three do.
func (r rescue) restoreSurvivor(t *testing.T) {
	const keys = "/etc/kubernetes/pki/etcd/"
	survivor := r.controlPlane(t)
	if err := harness.PutConfigMap(t.Context(), r.Client(t), "last-write"); err != nil {
		t.Error(err)
	}
	harness.Lab(t, "vm", "exec", survivor, "--", "curl", "-fsS", "--max-time", "20", "--cacert", keys+"ca.crt", "--cert",
		keys+"healthcheck-client.crt",
		"--key", keys+"healthcheck-client.key", "-d", `{"peerURLs": ["https://127.0.0.1:1"]}`, "https://localhost:2379/v3/cluster/member/add")
	// The backup waits for the API for as long as the plan does.
	backup := r.Command(t, "backup", "survivor.db")
	var said strings.Builder
	backup.Stdout, backup.Stderr = &said, &said
	r.Replace = []string{survivor}
	defer func() { r.Replace, r.Restore = nil, nil }()
	preview := r.Stack.Command(t, "preview")
	must.Succeed(t, backup.Start())
	planned, err := preview.CombinedOutput()
	if err := backup.Wait(); err != nil || !strings.Contains(said.String(), "comes from "+survivor) {
		t.Errorf("the backup ends with %v:\n%s", err, &said)
	}
	if text := string(planned); err == nil || !strings.Contains(text, "lost its quorum") || !strings.Contains(text, "recover --from-survivor") {
		t.Fatalf("the preview ends with %v:\n%s", err, text)
	}

	database := filepath.Join(t.TempDir(), "db")
	must.Succeed(t, os.WriteFile(database, harness.Run(t, "lab", "vm", "exec", survivor, "--", "cat", "/var/lib/etcd/member/snap/db"), 0o600))
	harness.Lab(t, "vm", "delete", survivor)
	r.Replace = nil
	r.MustRefuse(t, func() {}, harness.UpArgs(), "every control plane VM is gone", "voids every backup")
	r.Restore = &spec.Restore{Snapshot: database}
	r.Up(t)
	harness.MustHaveConfigMap(t, r.Client(t), "last-write")
	r.Restore = nil
	r.Up(t)
	r.Pulumi(t, "preview", "--expect-no-changes")
}

func (r rescue) destroyBlindly(t *testing.T) {
	name := r.controlPlane(t)
	grant := harness.Command(t, "lab", "vcenter", "grant")
	grant.Stdin = strings.NewReader(`{"role": [{"path": "/North Lab/datastore", "privileges": ["Datastore.Browse"], "propagate": true}]}`)
	must.Succeed(t, grant.Run())
	mustStop := func(reason string) {
		destroy := r.Stack.Command(t, "destroy", "--yes", "--skip-preview")
		destroy.Env = append(destroy.Env, spec.UserVariable+"=least@vsphere.local", spec.PasswordVariable+"=Cast'off-4Lm8")
		out, err := destroy.CombinedOutput()
		if err == nil || !strings.Contains(string(out), reason) || !strings.Contains(string(r.Export(t)), wire.IdentityType) {
			t.Fatalf("the destroy ends with %v, and should keep the cluster's identity and say %q:\n%s", err, reason, out)
		}
	}
	mustStop("the cluster's API answers")
	harness.Lab(t, "vm", "off", name)
	mustStop("SLIPWAY_VMS_ARE_GONE=" + r.Name)

	r.reconfigure(t, name, takenBack("50000000-0000-4000-8000-000000000002"))
	if out := string(r.Exits(t, 0, "destroy --yes")); !strings.Contains(out, "No plain snapshot of it can then be restored") {
		t.Errorf("the destroy says %s", out)
	}
	harness.MustEqual(t, "VMs after the destroy", harness.VMNames(t), []string{r.Name + "-cp-0-g1-set-aside"})
}
