package vspherecloud

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
)

// RevisionAnnotation restarts a pod when its Secret changes. Neither program reads all of that again.
const RevisionAnnotation = "slipway/revision"

const (
	// standbys is how many replicas of a controller run, where there are nodes enough. One of them leads.
	standbys = 2
	// unprivileged is a user that owns nothing in any of the images.
	unprivileged = 65532
)

func selecting(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{nameLabel: name}}
}

// unawaited keeps Pulumi from waiting for pods whose nodes wait for the object.
func unawaited(namespace, name string) metav1.ObjectMeta {
	meta := named(namespace, name)
	meta.Annotations = map[string]string{"pulumi.com/skipAwait": "true"}
	return meta
}

func template(name string, pod corev1.PodSpec) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selecting(name).MatchLabels}, Spec: pod}
}

// deployment runs one pod on a node at most, so an update stops one before it starts another.
func deployment(namespace, name, revision string, replicas int, pod corev1.PodSpec) *appsv1.Deployment {
	pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{LabelSelector: selecting(name), TopologyKey: corev1.LabelHostname},
		},
	}}
	pods := template(name, pod)
	pods.Annotations = map[string]string{RevisionAnnotation: revision}
	return &appsv1.Deployment{TypeMeta: kind("apps/v1", "Deployment"), ObjectMeta: unawaited(namespace, name), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(replicas)), Selector: selecting(name), Template: pods,
		Strategy: appsv1.DeploymentStrategy{
			Type:          appsv1.RollingUpdateDeploymentStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))},
		},
	}}
}

// place puts a pod that holds a vCenter account on the control plane or, if that has no nodes, on this stack's
// workers. It tolerates their taints by name: a pod that tolerated all would come back to a node being drained.
func (s Setup) place(pod *corev1.PodSpec) (replicas int) {
	pod.PriorityClassName = "system-cluster-critical"
	// Cluster DNS may not run yet, and vCenter is not in it.
	pod.DNSPolicy = corev1.DNSDefault
	pod.NodeSelector = map[string]string{kubeadm.ControlPlaneRole: ""}
	if s.Cluster.IsHosted() {
		pod.NodeSelector = map[string]string{kubeadm.OwnerLabel: s.ClusterID}
	}
	for _, pool := range s.Cluster.AtMin().Pools() {
		if !pool.IsControlPlane() && !s.Cluster.IsHosted() {
			continue
		}
		replicas += *pool.Replicas
		for _, taint := range kubeadm.Taints(s.Cluster, pool) {
			tolerate(pod, taint.Key)
		}
	}
	return min(max(replicas, 1), standbys)
}

func tolerate(pod *corev1.PodSpec, keys ...string) {
	for _, key := range keys {
		if toleration := (corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists}); !slices.Contains(pod.Tolerations, toleration) {
			pod.Tolerations = append(pod.Tolerations, toleration)
		}
	}
}

func confined() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(unprivileged)), RunAsGroup: new(int64(unprivileged)),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

func fromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{
		Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}},
	}
}

// secretVolume shows some of a Secret's files.
func secretVolume(name, secret string, shown files) corev1.Volume {
	source := &corev1.SecretVolumeSource{SecretName: secret}
	for _, key := range shown.keys() {
		source.Items = append(source.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: source}}
}
