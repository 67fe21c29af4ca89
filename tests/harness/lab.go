package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// GoodTemplate is the lab's template for the version of the stack local.
const GoodTemplate = "debian-kube-v1.34.3"

// Lab runs the command `lab` and returns what it prints, trimmed.
func Lab(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(string(Run(t, "lab", args...)))
}

// VM is a virtual machine as `lab vms` reports it.
type VM struct {
	Name, UUID, PowerState string
	Addresses, Disks       []string
	Guestinfo              map[string]string
	CPUs, MemoryMB, Boots  int
}

// VMs lists the lab's VMs without the templates. On a standalone host an imported OVA stays a VM, which never boots.
func VMs(t *testing.T) []VM {
	t.Helper()
	return slices.DeleteFunc(Decode[[]VM](t, Run(t, "lab", "vms", "--json")), func(vm VM) bool {
		return vm.Boots == 0 && strings.Contains(vm.Name, "-image-")
	})
}

// VMNames lists the names of [VMs].
func VMNames(t *testing.T) (names []string) {
	t.Helper()
	for _, vm := range VMs(t) {
		names = append(names, vm.Name)
	}
	return names
}

// InPool keeps the names of one pool's machines.
func InPool(names []string, pool string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, "-"+pool+"-") })
}

// PoolOf returns the pool in a machine's name, or "" if the name is not of that cluster.
func PoolOf(cluster, text string) string {
	name, _ := machine.ParseName(cluster, text)
	return name.Pool
}

// DatastoreFiles lists every file on the lab's datastores.
func DatastoreFiles(t *testing.T) []string {
	t.Helper()
	return Decode[[]string](t, Run(t, "lab", "files", "--json"))
}

// GuestinfoWrite is one value that vCenter or a guest gave to a guestinfo key.
type GuestinfoWrite struct{ VM, Key, Value string }

// GuestinfoHistory has every value that was ever written for one cluster's VMs.
func GuestinfoHistory(t *testing.T, cluster string) []GuestinfoWrite {
	t.Helper()
	return slices.DeleteFunc(Decode[[]GuestinfoWrite](t, Run(t, "lab", "guestinfo", "--json")), func(w GuestinfoWrite) bool {
		return !strings.HasPrefix(w.VM, cluster+"-")
	})
}

// MustBeUntouched fails unless each VM is still there and has neither stopped nor rebooted.
func MustBeUntouched(t *testing.T, before []VM) {
	t.Helper()
	after := VMs(t)
	for _, old := range before {
		if !slices.ContainsFunc(after, func(now VM) bool {
			return now.UUID == old.UUID && now.Boots == old.Boots && now.PowerState == old.PowerState
		}) {
			t.Fatalf("%s was deleted, stopped or rebooted", old.Name)
		}
	}
}

// HolderOf returns the VM that has a virtual address.
func HolderOf(t *testing.T, address string) (name string) {
	t.Helper()
	Eventually(t, time.Minute, func(context.Context) error {
		holders := slices.DeleteFunc(VMs(t), func(vm VM) bool { return !slices.Contains(vm.Addresses, address) })
		if len(holders) != 1 {
			return fmt.Errorf("%d VMs hold %s", len(holders), address)
		}
		name = holders[0].Name
		return nil
	})
	return name
}

// MustShow runs a script in a guest, and wants each of the texts in its output.
func MustShow(t *testing.T, vm, script string, parts ...string) {
	t.Helper()
	out := Lab(t, "vm", "exec", vm, "--", "sh", "-c", script)
	for _, part := range parts {
		if !strings.Contains(out, part) {
			t.Errorf("%s does not show %q:\n%s", vm, part, out)
		}
	}
}
