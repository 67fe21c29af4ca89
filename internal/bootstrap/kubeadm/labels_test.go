package kubeadm

import (
	"maps"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestLabelsHoldThePoolAndItsRolesButNotKubeadms(t *testing.T) {
	pool := spec.Pool{
		Name: "cp", Machines: spec.Machines{Labels: map[string]string{"zone": "a"}, Roles: []string{"ingress", "control-plane"}},
	}
	want := map[string]string{"slipway/pool": "cp", "zone": "a", "node-role.kubernetes.io/ingress": ""}
	if got := Labels(pool); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTaints(t *testing.T) {
	const implied = "node-role.kubernetes.io/control-plane:NoSchedule"
	own := spec.Taint{Key: "a", Value: "b", Effect: "NoExecute"}
	tests := map[string]struct {
		pool        string
		schedulable bool
		taint       spec.Taint
		want        []string
	}{
		"a worker":                     {"general", false, own, []string{"a=b:NoExecute"}},
		"a control plane":              {"cp", false, own, []string{"a=b:NoExecute", implied}},
		"a schedulable control plane":  {"cp", true, own, []string{"a=b:NoExecute"}},
		"the implied taint stated too": {"cp", false, spec.Taint{Key: ControlPlaneRole, Effect: "NoSchedule"}, []string{implied}},
	}
	for name, test := range tests {
		cluster := spec.Cluster{ControlPlane: spec.ControlPlane{Schedulable: test.schedulable}}
		var got []string
		for _, taint := range Taints(cluster, spec.Pool{Name: test.pool, Machines: spec.Machines{Taints: []spec.Taint{test.taint}}}) {
			got = append(got, taint.ToString())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestInstanceTypeRoundsMemoryDown(t *testing.T) {
	pool := spec.Pool{Machines: spec.Machines{CPUs: 4, Memory: 15 * spec.GiB / 2}}
	for guestID, system := range map[string]string{
		"ubuntu64Guest": "ubuntu", "other3xLinux64Guest": "linux", "other4xLinux64Guest": "unknown",
	} {
		if got, want := InstanceType(pool, guestID), "vsphere-vm.cpu-4.mem-7gb.os-"+system; got != want {
			t.Errorf("%s: got %s, want %s", guestID, got, want)
		}
	}
}
