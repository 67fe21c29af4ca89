package tests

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
)

// slipwayBeside runs the command in the directory of the stack's file, and returns its standard output and error.
func (s *stack) slipwayBeside(t *testing.T, args ...string) (out []byte, complaints string, err error) {
	t.Helper()
	s.save(t)
	cmd := command(t, "slipway", append(args, "--stack", s.name)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = filepath.Dir(s.file), &stderr
	out, err = cmd.Output()
	return out, stderr.String(), err
}

func (s *stack) foreseen(t *testing.T) []forecast.Change {
	t.Helper()
	out, complaints, err := s.slipwayBeside(t, "plan", "--json")
	if err != nil {
		t.Fatalf("%v\n%s", err, complaints)
	}
	return decode[forecast.Forecast](t, out).Changes
}

func (s *stack) mustBeRefusedBy(t *testing.T, subcommand string, want ...string) {
	t.Helper()
	_, complaints, err := s.slipwayBeside(t, subcommand)
	if err == nil || slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(complaints, text) }) {
		t.Errorf("slipway %s ended with %v, and should fail with %q:\n%s", subcommand, err, want, complaints)
	}
}

// TestSoakNeighbours has a second stack beside a running cluster.
func TestSoakNeighbours(t *testing.T) {
	shop := soakStack(t, "shop", 1, 1)
	shop.up(t)
	const controlPlane, worker = "shop-cp-0-g1", "shop-general-0-g1"
	macOf := func(name string) string {
		return lab(t, "vm", "exec", name, "--", "cat", "/sys/class/net/eth0/address")
	}
	// No mark has these.
	lab(t, "vm", "exec", worker, "--", "sh", "-c", "ip address add 10.20.0.80/24 dev eth0 && ip address add 10.20.0.11/24 dev eth0")
	before := vms(t)

	settings, err := json.Marshal(shop.Cluster)
	must.Succeed(t, err)
	staging := &stack{name: "staging", file: filepath.Join(t.TempDir(), "Pulumi.staging.yaml")}
	copyShop := func() {
		staging.Cluster = decode[spec.Cluster](t, settings)
		staging.Name, staging.Bootstrap.Timeout = staging.name, spec.Duration(2*time.Minute)
		staging.pool(func(p *spec.WorkerPool) { p.Replicas = new(0) })
	}
	staging.initialise(t)

	t.Run("a copy of the stack is refused", func(t *testing.T) {
		copyShop()
		want := []string{"endpoint.host: 10.20.0.10 is held by", controlPlane}
		staging.mustBeRefusedBy(t, "doctor", want...)
		staging.mustBeRefusedBy(t, "plan", want...)
		if !t.Failed() {
			staging.refuses(t, func() {}, upArgs(), want...)
		}
	})
	t.Run("an address that only Tools report is not handed out", func(t *testing.T) {
		copyShop()
		staging.Endpoint.Host, staging.Network.Addresses = "10.20.0.12", []spec.Range{netipx.MustParseIPRange("10.20.0.80-10.20.0.89")}
		if changes := staging.foreseen(t); len(changes) != 1 || changes[0].Address != "10.20.0.81" {
			t.Errorf("the plan is %+v", changes)
		}
	})
	t.Run("other spellings replace nothing", func(t *testing.T) {
		shop.Network.Name, shop.Image.Template = "/North Lab/network/apps-seg", "/North Lab/vm/"+shop.Image.Template
		shop.Placement = spec.Placement{
			Datacenter: "/North Lab", Cluster: "host/Rack A", ResourcePool: "Resources", Datastore: "/North Lab/datastore/vsan-1", Folder: "Kube Nodes/",
		}
		if changes := shop.foreseen(t); len(changes) > 0 {
			t.Fatalf("the plan is %+v", changes)
		}
		shop.up(t)
		mustBeUntouched(t, before)
		shop.must(t, "preview", "--expect-no-changes")
	})

	t.Run("a holder that the account cannot see", func(t *testing.T) {
		knocker := startKnocker(t, shop)
		top, err := administer(t).finder.Folder(t.Context(), "/North Lab/vm")
		must.Succeed(t, err)
		_, err = top.CreateFolder(t.Context(), "Staging")
		must.Succeed(t, err)
		copyShop()
		staging.Placement.Cluster, staging.Placement.Datastore, staging.Placement.Folder = "Rack B", "vsan-2", "Staging"
		// Doctor prints the role whatever else it finds.
		role, _, _ := staging.slipwayBeside(t, "doctor", "--json")
		grant(t, role)
		t.Cleanup(func() { grant(t, []byte(`{"role": []}`)) })
		t.Setenv(spec.UserVariable, leastUser)
		t.Setenv(spec.PasswordVariable, leastPassword)

		staging.mustBeRefusedBy(t, "doctor", "another cluster's API server", controlPlane)
		staging.fails(t, []string{"preview"}, "another cluster's API server", controlPlane)

		staging.Endpoint = spec.Endpoint{Type: shop.Endpoint.Type, Host: "10.20.0.11"}
		staging.fails(t, upArgs(), "10.20.0.20 is held by the MAC address "+macOf(controlPlane), "10.20.0.11 is held by the MAC address "+macOf(worker))
		if held := lab(t, "vm", "exec", "staging-cp-0-g1", "--", "ip", "-oneline", "address", "show", "scope", "global"); held != "" {
			t.Errorf("it has kept %s", held)
		}

		// The next update keeps off that address by itself.
		lab(t, "vm", "exec", worker, "--", "ip", "address", "delete", "10.20.0.11/24", "dev", "eth0")
		staging.up(t)
		if address := staging.outputs(t).Nodes[0].Address; address != "10.20.0.21" {
			t.Errorf("the second cluster is at %s", address)
		}
		staging.must(t, "destroy", "--yes")
		knocker.finishFlawless(t, "the first cluster's API")
		mustBeUntouched(t, before)
	})
	shop.destroy(t)
}
