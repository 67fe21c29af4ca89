package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	commandTimeout = 20 * time.Minute
	goodTemplate   = "debian-kube-v1.34.3"
)

// command runs in the checkout. It outlives the test's context, so that cleaning up can use it.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	timeout := commandTimeout
	if *figures != "" {
		timeout = time.Hour
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	// A killed Pulumi's children may hold its output open.
	cmd.Dir, cmd.WaitDelay = root, 15*time.Second
	return cmd
}

// run returns a command's standard output, and fails the test if it fails.
func run(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	cmd := command(t, name, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

func lab(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(string(run(t, "lab", args...)))
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	must.Succeed(t, json.Unmarshal(data, &value))
	return value
}

type vm struct {
	Name, UUID, PowerState string
	Addresses, Disks       []string
	Guestinfo              map[string]string
	CPUs, MemoryMB, Boots  int
}

// vms leaves templates out. On a standalone host an imported OVA stays a VM, which never boots.
func vms(t *testing.T) []vm {
	t.Helper()
	return slices.DeleteFunc(decode[[]vm](t, run(t, "lab", "vms", "--json")), func(vm vm) bool { return vm.Boots == 0 && strings.Contains(vm.Name, "-image-") })
}

func vmNames(t *testing.T) (names []string) {
	t.Helper()
	for _, vm := range vms(t) {
		names = append(names, vm.Name)
	}
	return names
}

func inPool(names []string, pool string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, "-"+pool+"-") })
}

func datastoreFiles(t *testing.T) []string {
	t.Helper()
	return decode[[]string](t, run(t, "lab", "files", "--json"))
}

type guestinfoWrite struct{ VM, Key, Value string }

// guestinfoHistory has every value that was ever written for one cluster's VMs.
func guestinfoHistory(t *testing.T, cluster string) []guestinfoWrite {
	t.Helper()
	return slices.DeleteFunc(decode[[]guestinfoWrite](t, run(t, "lab", "guestinfo", "--json")), func(w guestinfoWrite) bool {
		return !strings.HasPrefix(w.VM, cluster+"-")
	})
}

func eventually(t *testing.T, timeout time.Duration, attempt func(context.Context) error) {
	t.Helper()
	must.Succeed(t, wait.For(t.Context(), timeout, attempt))
}

func mustEqual(t *testing.T, what string, have, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(have)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s: have %v, want %v", what, have, want)
	}
}
