package kube

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/plan/machine"
)

// systemDirectories hold what belongs to the machine, and what every machine makes anew.
var systemDirectories = []string{
	"/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/opt/cni", "/proc", "/run", "/sbin", "/sys", "/tmp", "/usr",
	"/var/cache", "/var/lib/calico", "/var/lib/cni", "/var/lib/containerd", "/var/lib/docker", "/var/lib/kubelet",
	"/var/log", "/var/run", "/var/tmp",
}

// hostDirectories are, by path, the hostPath volumes in which pods keep data without a PersistentVolume.
type hostDirectories map[string]machine.Volume

// add leaves out DaemonSets' pods and static ones, which serve their node and start empty on each new one.
func (d hostDirectories) add(pod *corev1.Pod) {
	owner := metav1.GetControllerOf(pod)
	if owner != nil && owner.Kind == "DaemonSet" || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) {
		return
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath == nil || !mayHoldData(*volume.HostPath) || !writesTo(pod, volume.Name) {
			continue
		}
		name := path.Clean(volume.HostPath.Path)
		directory, seen := d[name]
		if !seen {
			directory = machine.Volume{Name: name, User: "the pod " + pod.Namespace + "/" + pod.Name}
		}
		if i, listed := slices.BinarySearch(directory.Nodes, pod.Spec.NodeName); !listed {
			directory.Nodes = slices.Insert(directory.Nodes, i, pod.Spec.NodeName)
		}
		d[name] = directory
	}
}

func mayHoldData(source corev1.HostPathVolumeSource) bool {
	if source.Type != nil && (*source.Type == corev1.HostPathSocket || *source.Type == corev1.HostPathCharDev) {
		return false
	}
	name := path.Clean(source.Path)
	return name != "/" && !slices.ContainsFunc(systemDirectories, func(system string) bool { return strings.HasPrefix(name+"/", system+"/") })
}

func writesTo(pod *corev1.Pod, volume string) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && !m.ReadOnly })
	})
}
