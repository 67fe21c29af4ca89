package autoscaler

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	defaultMaxPods = 110
	nvidiaVendor   = "10de:"
	nvidiaGPU      = "nvidia.com/gpu"
)

// templateNode is what a new node of a zone pool will be like. The autoscaler needs it only until it has seen a real one.
func (s Snapshot) templateNode(pool spec.Pool) *corev1.Node {
	name := s.Cluster.Name + "-" + pool.Name + "-template"
	labels := kubeadm.Labels(pool)
	labels[corev1.LabelHostname] = name
	labels[corev1.LabelOSStable] = "linux"
	labels[corev1.LabelArchStable] = "amd64"
	labels[kubeadm.OwnerLabel] = s.ClusterID
	if guestID, known := s.guestID(pool); known {
		labels[corev1.LabelInstanceTypeStable] = kubeadm.InstanceType(pool, guestID)
	}
	taints := slices.DeleteFunc(kubeadm.Taints(s.Cluster, pool), func(t corev1.Taint) bool { return machine.IsStartupTaint(t.Key) })
	capacity := capacityOf(pool)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: allocatable(capacity, pool.Kubelet),
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// guestID comes with the image, so the VM of any pool that has the same one tells it.
func (s Snapshot) guestID(pool spec.Pool) (string, bool) {
	alike := map[string]bool{}
	for _, other := range s.Cluster.Pools() {
		alike[other.Name] = other.Image == pool.Image
	}
	i := slices.IndexFunc(s.VMs, func(vm machine.VM) bool { return alike[vm.Name.Pool] && s.Plan.Names(vm.Name) })
	if i < 0 {
		return "", false
	}
	return s.VMs[i].GuestID, true
}

// capacityOf estimates what the kernel leaves of the memory, and the other partitions and the file system of the disk. It errs
// low, since a node that turns out too small for the pod was made for nothing.
func capacityOf(pool spec.Pool) corev1.ResourceList {
	memory := pool.Memory - pool.Memory/50 - 128*spec.MiB
	disk := pool.Disk - pool.Disk/10
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(int64(pool.CPUs), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(int64(memory), resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(int64(disk), resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(maxPods(pool), resource.DecimalSI),
	}
	var gpus int64
	for _, device := range pool.PCIDevices {
		if strings.HasPrefix(strings.ToLower(device), nvidiaVendor) {
			gpus++
		}
	}
	if gpus > 0 {
		capacity[nvidiaGPU] = *resource.NewQuantity(gpus, resource.DecimalSI)
	}
	return capacity
}

func maxPods(pool spec.Pool) int64 {
	pods := int64(defaultMaxPods)
	if stated, err := strconv.ParseInt(string(pool.Kubelet.Args["max-pods"]), 10, 32); err == nil && stated > 0 {
		pods = stated
	}
	if perCore, err := strconv.ParseInt(string(pool.Kubelet.Args["pods-per-core"]), 10, 32); err == nil && perCore > 0 {
		pods = min(pods, perCore*int64(pool.CPUs))
	}
	return pods
}
