package autoscaler

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

func TestTheTemplateHasWhatPodsSelect(t *testing.T) {
	s := newSite(t, spectest.Racks, autoscaled("gpu", 0, 3), spectest.Pool("gpu", func(p *spec.WorkerPool) {
		p.CPUs, p.Memory = 4, 16*spec.GiB
		p.Labels, p.Roles, p.PCIDevices = map[string]string{"tier": "batch"}, []string{"worker"}, []string{"10de:20b5", "8086:1572"}
		p.Taints = []spec.Taint{{Key: "gpu", Effect: "NoSchedule"}, {Key: "node.cilium.io/agent-not-ready", Effect: "NoExecute"}}
	}))
	answer, err := s.client.NodeGroupTemplateNodeInfo(t.Context(), &externalgrpc.GroupQuery{Group: "gpu/b"})
	must.Succeed(t, err)
	if !bytes.Equal(answer.GetEmbeddedNode(), answer.GetNode()) {
		t.Error("older and newer autoscalers get different nodes")
	}
	var node corev1.Node
	must.Succeed(t, node.Unmarshal(answer.GetNode()))
	want := map[string]string{
		"kubernetes.io/hostname": node.Name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
		"topology.kubernetes.io/zone": "b", "topology.kubernetes.io/region": "north",
		"node.kubernetes.io/instance-type": "vsphere-vm.cpu-4.mem-16gb.os-ubuntu",
		"node-role.kubernetes.io/worker":   "", "tier": "batch", "slipway/pool": "gpu", "slipway/cluster-id": "id",
	}
	if !maps.Equal(node.Labels, want) {
		t.Errorf("the labels are %v, want %v", node.Labels, want)
	}
	if !slices.Equal(node.Spec.Taints, []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}}) {
		t.Errorf("the taints are %v", node.Spec.Taints)
	}
	if gpus := node.Status.Allocatable[nvidiaGPU]; gpus.Value() != 1 || node.Status.Conditions[0].Status != corev1.ConditionTrue {
		t.Errorf("the status is %v", node.Status)
	}
}

func poolWith(args map[string]spec.Text) (pool spec.Pool) {
	pool.CPUs, pool.Memory, pool.Disk, pool.Kubelet.Args = 4, 6400*spec.MiB, 10000*spec.MiB, args
	return pool
}

func TestAllocatableFollowsTheKubeletsFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"": "4000m 6044Mi 8100Mi 110",
		"kube-reserved=cpu=250m,memory=1Gi,pid=100 system-reserved=cpu=1,ephemeral-storage=100Mi": "2750m 5020Mi 8000Mi 110",
		"eviction-hard=memory.available<25% max-pods=250":                                         "4000m 4608Mi 8100Mi 250",
		"eviction-hard= pods-per-core=10":                                                         "4000m 6144Mi 9000Mi 40",
		"kube-reserved=cpu=8,memory=lots max-pods=many":                                           "0m 6044Mi 8100Mi 110",
	} {
		args := map[string]spec.Text{}
		for flag := range strings.FieldsSeq(flags) {
			name, value, _ := strings.Cut(flag, "=")
			args[name] = spec.Text(value)
		}
		pool := poolWith(args)
		left := allocatable(capacityOf(pool), pool.Kubelet)
		got := fmt.Sprintf("%dm %dMi %dMi %d",
			left.Cpu().MilliValue(), left.Memory().Value()>>20, left.StorageEphemeral().Value()>>20, left.Pods().Value())
		if got != want {
			t.Errorf("with %q got %s, want %s", flags, got, want)
		}
	}
}

func FuzzAllocatable(f *testing.F) {
	f.Add("cpu=100m,memory=1Gi", "memory.available<5%,nodefs.available<1Gi")
	f.Add("cpu=-1,memory=1e999999999,pods=1e-999999999", "memory.available<NaN%,nodefs.available<-5%")
	f.Fuzz(func(t *testing.T, reserved, thresholds string) {
		pool := poolWith(map[string]spec.Text{"kube-reserved": spec.Text(reserved), "eviction-hard": spec.Text(thresholds)})
		capacity := capacityOf(pool)
		for name, left := range allocatable(capacity, pool.Kubelet) {
			if left.Sign() < 0 || left.Cmp(capacity[name]) > 0 {
				t.Errorf("%s of %s is allocatable", left.String(), name)
			}
		}
	})
}
