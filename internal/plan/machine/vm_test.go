package machine

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
)

// These files are what running clusters have on their VMs. A change to one replaces or orphans every machine,
// so -update is the answer only to a new case.
func TestTheMarkIsAFormat(t *testing.T) {
	static := netip.MustParseAddr("10.20.0.20")
	tests := map[string]struct {
		cluster spec.Cluster
		pool    string
		address netip.Addr
	}{
		"defaults":      {spectest.Cluster(t), "cp", static},
		"control-plane": {spectest.Cluster(t, everything), "cp", static},
		"extended":      {spectest.Cluster(t, extended), "cp", static},
		"balancer":      {spectest.Cluster(t, behindHAProxy), spec.BalancerPool, static},
		"dhcp-worker": {spectest.Cluster(t, spectest.Pool("general", func(p *spec.WorkerPool) { p.Network.DHCP = true })),
			"general", netip.Addr{}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			mark := Mark{
				ClusterID: "abc", Cluster: "prod", Name: Name{"prod", Slot{test.pool, 0}, 1}.String(), Address: test.address,
				Version: test.cluster.KubernetesVersion, Shape: shapeOf(test.cluster, test.pool), Disks: 1,
			}
			if test.pool == spec.BalancerPool {
				mark.Version, mark.Backends = spec.Version{}, []netip.Addr{static.Next(), static.Next().Next()}
			}
			text, err := mark.Encode()
			if err != nil {
				t.Fatal(err)
			}
			golden.Check(t, "mark-"+name+".txt", []byte(MarkKey+" = "+text+"\n"))
			var read Mark
			if err := json.Unmarshal([]byte(text), &read); err != nil || !reflect.DeepEqual(read, mark) {
				t.Errorf("read back %+v, %v", read, err)
			}
		})
	}
}

func TestTheStatusIsAFormat(t *testing.T) {
	statuses := []Status{{
		Name: "prod-cp-0-g1", InstanceUUID: "5001", RunsInit: true, Claims: 1, Superseded: true,
		Address: netip.MustParseAddr("10.20.0.20"), CertificateExpiry: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
	}}
	for _, phase := range []Phase{Cloned, Joining, Failed, Joined, Leaving, Left} {
		statuses = append(statuses, Status{Phase: phase})
	}
	statuses = append(statuses, Status{APIAddress: &APIAddress{Host: "a", PublicHost: "b", Port: 443, Names: []string{"c"}, Authority: "d"}})
	var lines string
	for _, status := range statuses {
		text, err := json.Marshal(status)
		if err != nil {
			t.Fatal(err)
		}
		lines += StatusKey + " = " + string(text) + "\n"
	}
	golden.Check(t, "status.txt", []byte(lines))
}

func TestALeavingMachineStillCountsAsJoined(t *testing.T) {
	for phase, want := range map[Phase]bool{Cloned: false, Joining: false, Failed: false, Joined: true, Leaving: true, Left: false} {
		if got := (VM{Status: Status{Phase: phase}}).HasJoined(); got != want {
			t.Errorf("%q: got %t", phase, got)
		}
	}
}
