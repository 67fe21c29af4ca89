package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

func foreseen(t *testing.T, s *harness.Stack) []forecast.Change {
	t.Helper()
	out, complaints, err := s.TrySlipway(t, "plan", "--json")
	if err != nil {
		t.Fatalf("%v\n%s", err, complaints)
	}
	return harness.Decode[forecast.Forecast](t, out).Changes
}

func mustBeRefusedBy(t *testing.T, s *harness.Stack, subcommand string, want ...string) {
	t.Helper()
	_, complaints, err := s.TrySlipway(t, subcommand)
	if err == nil || slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(complaints, text) }) {
		t.Errorf("slipway %s ended with %v, and should fail with %q:\n%s", subcommand, err, want, complaints)
	}
}

// TestSoakNeighbours has a second stack beside a running cluster.
func TestSoakNeighbours(t *testing.T) {
	shop := harness.SoakStack(t, "shop", 1, 1)
	shop.Up(t)
	const controlPlane, worker = "shop-cp-0-g1", "shop-general-0-g1"
	macOf := func(name string) string {
		return harness.Lab(t, "vm", "exec", name, "--", "cat", "/sys/class/net/eth0/address")
	}
	// No mark has these.
	harness.Lab(t, "vm", "exec", worker, "--", "sh", "-c", "ip address add 10.20.0.80/24 dev eth0 && ip address add 10.20.0.11/24 dev eth0")
	before := harness.VMs(t)

	settings, err := json.Marshal(shop.Cluster)
	must.Succeed(t, err)
	staging := &harness.Stack{StackName: "staging", File: filepath.Join(t.TempDir(), "Pulumi.staging.yaml")}
	copyShop := func() {
		staging.Cluster = harness.Decode[spec.Cluster](t, settings)
		staging.Name, staging.Bootstrap.Timeout = staging.StackName, spec.Duration(2*time.Minute)
		staging.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(0) })
	}
	staging.Init(t)

	t.Run("a copy of the stack is refused", func(t *testing.T) {
		copyShop()
		want := []string{"endpoint.host: 10.20.0.10 is held by", controlPlane}
		mustBeRefusedBy(t, staging, "doctor", want...)
		mustBeRefusedBy(t, staging, "plan", want...)
		if !t.Failed() {
			staging.MustRefuse(t, func() {}, harness.UpArgs(), want...)
		}
	})
	t.Run("an address that only Tools report is not handed out", func(t *testing.T) {
		copyShop()
		staging.Endpoint.Host, staging.Network.Addresses = "10.20.0.12", []spec.Range{netipx.MustParseIPRange("10.20.0.80-10.20.0.89")}
		if changes := foreseen(t, staging); len(changes) != 1 || changes[0].Address != "10.20.0.81" {
			t.Errorf("the plan is %+v", changes)
		}
	})
	t.Run("other spellings replace nothing", func(t *testing.T) {
		shop.Network.Name, shop.Image.Template = "/North Lab/network/apps-seg", "/North Lab/vm/"+shop.Image.Template
		shop.Placement = spec.Placement{
			Datacenter: "/North Lab", Cluster: "host/Rack A", ResourcePool: "Resources", Datastore: "/North Lab/datastore/vsan-1",
			Folder: "Kube Nodes/",
		}
		if changes := foreseen(t, shop); len(changes) > 0 {
			t.Fatalf("the plan is %+v", changes)
		}
		shop.Up(t)
		harness.MustBeUntouched(t, before)
		shop.Pulumi(t, "preview", "--expect-no-changes")
	})

	t.Run("a holder that the account cannot see", func(t *testing.T) {
		reader := harness.StartReader(t, shop)
		top, err := harness.Administer(t).Finder.Folder(t.Context(), "/North Lab/vm")
		must.Succeed(t, err)
		_, err = top.CreateFolder(t.Context(), "Staging")
		must.Succeed(t, err)
		copyShop()
		staging.Placement.Cluster, staging.Placement.Datastore, staging.Placement.Folder = "Rack B", "vsan-2", "Staging"
		// Doctor prints the role whatever else it finds.
		role, _, _ := staging.TrySlipway(t, "doctor", "--json")
		harness.Grant(t, role)
		t.Cleanup(func() { harness.Grant(t, []byte(`{"role": []}`)) })
		t.Setenv(spec.UserVariable, harness.LeastUser)
		t.Setenv(spec.PasswordVariable, harness.LeastPassword)

		mustBeRefusedBy(t, staging, "doctor", "another cluster's API server", controlPlane)
		staging.MustFail(t, []string{"preview"}, "another cluster's API server", controlPlane)

		staging.Endpoint = spec.Endpoint{Type: shop.Endpoint.Type, Host: "10.20.0.11"}
		staging.MustFail(t, harness.UpArgs(), "10.20.0.20 is held by the MAC address "+macOf(controlPlane),
			"10.20.0.11 is held by the MAC address "+macOf(worker))
		if held := harness.Lab(t, "vm", "exec", "staging-cp-0-g1", "--", "ip", "-oneline", "address", "show", "scope", "global"); held != "" {
			t.Errorf("it has kept %s", held)
		}

		// The next update keeps off that address by itself.
		harness.Lab(t, "vm", "exec", worker, "--", "ip", "address", "delete", "10.20.0.11/24", "dev", "eth0")
		staging.Up(t)
		if address := staging.Outputs(t).Nodes[0].Address; address != "10.20.0.21" {
			t.Errorf("the second cluster is at %s", address)
		}
		staging.Pulumi(t, "destroy", "--yes")
		reader.FinishFlawless(t, "the first cluster's API")
		harness.MustBeUntouched(t, before)
	})
	shop.Destroy(t)
}
