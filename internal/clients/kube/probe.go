package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Probes are short-lived pods that test a node. They run images that the cluster already uses.

// FaultPatience is how long something may be seen to fail before it counts as broken.
const FaultPatience = 2 * time.Minute

// probeMeta makes the Node a probe's owner. So a probe that a killed update leaves blocks no drain, and is deleted with its Node.
func probeMeta(name string, node *corev1.Node) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            name,
		Labels:          map[string]string{"app.kubernetes.io/name": "slipway-probe", "app.kubernetes.io/managed-by": "slipway"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}},
	}
}

// probeSpec meets the restricted Pod Security Standard, and fits a node that is tainted or has no resources left.
func probeSpec(container corev1.Container) corev1.PodSpec {
	container.Name = "probe"
	container.ImagePullPolicy = corev1.PullIfNotPresent
	container.Resources = corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("0"), corev1.ResourceMemory: resource.MustParse("0")},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("170Mi")},
	}
	container.SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		RunAsUser:                new(int64(65532)),
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		// CoreDNS's program has this as a file capability, and cannot be started without it.
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"NET_BIND_SERVICE"}},
	}
	return corev1.PodSpec{
		Containers:                    []corev1.Container{container},
		Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		AutomountServiceAccountToken:  new(false),
		TerminationGracePeriodSeconds: new(int64(0)),
	}
}

// isRefusal tells whether admission has turned a probe down. Webhooks and policies choose among these answers.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// deleteQuietly deletes a probe's object, even if the context has ended. One that cannot be deleted does no harm.
func deleteQuietly(ctx context.Context, remove func(context.Context, string, metav1.DeleteOptions) error, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	_ = remove(ctx, name, metav1.DeleteOptions{})
}
