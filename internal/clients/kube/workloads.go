package kube

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slipway/slipway/internal/plan/workload"
)

// WorkloadsOn returns the workloads whose pods a drain of the node would move elsewhere. It makes one attempt.
func (c *Client) WorkloadsOn(ctx context.Context, node string) ([]workload.Workload, error) {
	var owners []workload.Ref
	onNode := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	err := each(ctx, c.api.CoreV1().Pods("").List, onNode, func(pod *corev1.Pod) {
		if owner, moves := movingOwner(pod); moves && pod.Spec.NodeName == node && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	})
	if err != nil {
		return nil, err
	}
	var workloads []workload.Workload
	for _, owner := range owners {
		ref, err := c.deploymentOf(ctx, owner)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(workloads, func(w workload.Workload) bool { return w.Ref == ref }) {
			continue
		}
		found, err := c.Workload(ctx, ref)
		if err != nil {
			return nil, err
		}
		workloads = append(workloads, found)
	}
	return workloads, nil
}

// movingOwner returns a pod's controller, unless the pod has none, runs to completion as a Job's does, or belongs to its node.
func movingOwner(pod *corev1.Pod) (ref workload.Ref, moves bool) {
	owner := metav1.GetControllerOf(pod)
	completes := pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	if owner == nil || completes || hasEnded(pod) || owner.Kind == "DaemonSet" || owner.Kind == "Node" {
		return ref, false
	}
	return refTo(pod.Namespace, owner), true
}

func refTo(namespace string, owner *metav1.OwnerReference) workload.Ref {
	known := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group == appsv1.GroupName &&
		slices.Contains([]string{workload.Deployment, workload.ReplicaSet, workload.StatefulSet}, owner.Kind)
	return workload.Ref{Kind: owner.Kind, CustomKind: !known, Namespace: namespace, Name: owner.Name, UID: string(owner.UID)}
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// deploymentOf returns a ReplicaSet's Deployment, and any other workload as it is.
func (c *Client) deploymentOf(ctx context.Context, ref workload.Ref) (workload.Ref, error) {
	if ref.CustomKind || ref.Kind != workload.ReplicaSet {
		return ref, nil
	}
	set, err := c.api.AppsV1().ReplicaSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return ref, ignoreNotFound(err)
	}
	if owner := metav1.GetControllerOf(set); owner != nil && !refTo(ref.Namespace, owner).CustomKind {
		return refTo(ref.Namespace, owner), nil
	}
	return ref, nil
}

// controller is what Deployments, ReplicaSets and StatefulSets have in common.
type controller struct {
	meta      metav1.ObjectMeta
	replicas  *int32
	available int32
	selector  *metav1.LabelSelector
	template  corev1.PodTemplateSpec
}

func (c *Client) controller(ctx context.Context, ref workload.Ref) (controller, error) {
	apps := c.api.AppsV1()
	switch ref.Kind {
	case workload.Deployment:
		d, err := apps.Deployments(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return controller{}, err
		}
		return controller{d.ObjectMeta, d.Spec.Replicas, d.Status.AvailableReplicas, d.Spec.Selector, d.Spec.Template}, nil
	case workload.ReplicaSet:
		r, err := apps.ReplicaSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return controller{}, err
		}
		return controller{r.ObjectMeta, r.Spec.Replicas, r.Status.AvailableReplicas, r.Spec.Selector, r.Spec.Template}, nil
	default:
		s, err := apps.StatefulSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return controller{}, err
		}
		return controller{s.ObjectMeta, s.Spec.Replicas, s.Status.AvailableReplicas, s.Spec.Selector, s.Spec.Template}, nil
	}
}

// Workload returns one as it is now. It makes one attempt.
func (c *Client) Workload(ctx context.Context, ref workload.Ref) (workload.Workload, error) {
	if ref.CustomKind {
		found, err := c.withPods(ctx, ref, "")
		found.Replicas = len(found.Pods)
		return found, err
	}
	owner, err := c.controller(ctx, ref)
	// The pods of a template that names a node can go nowhere else, so there is nothing to wait for.
	if err != nil || string(owner.meta.UID) != ref.UID || owner.meta.DeletionTimestamp != nil || owner.template.Spec.NodeName != "" {
		return workload.Workload{Ref: ref}, ignoreNotFound(err)
	}
	selector, err := metav1.LabelSelectorAsSelector(owner.selector)
	if err != nil {
		return workload.Workload{}, err
	}
	found, err := c.withPods(ctx, ref, selector.String())
	found.Replicas = int(*cmp.Or(owner.replicas, new(int32(1))))
	// Only the status knows of minReadySeconds, and only the pods of an eviction a moment ago.
	found.Available = min(found.Available, int(owner.available))
	return found, err
}

// withPods counts every Ready pod as available.
func (c *Client) withPods(ctx context.Context, ref workload.Ref, selector string) (workload.Workload, error) {
	found := workload.Workload{Ref: ref}
	var unschedulable []*corev1.Pod
	err := each(ctx, c.api.CoreV1().Pods(ref.Namespace).List, metav1.ListOptions{LabelSelector: selector}, func(pod *corev1.Pod) {
		owner, moves := movingOwner(pod)
		if belongs := owner == ref || !ref.CustomKind && ref.Kind == workload.Deployment && owner.Kind == workload.ReplicaSet; !moves || !belongs {
			return
		}
		summary := toWorkloadPod(pod)
		found.Pods = append(found.Pods, summary)
		if summary.Ready {
			found.Available++
		}
		if summary.Unschedulable {
			unschedulable = append(unschedulable, pod.DeepCopy())
		}
	})
	if err != nil || len(unschedulable) == 0 {
		return found, err
	}
	unmatched, err := c.matchingNoNode(ctx, unschedulable)
	for i, pod := range found.Pods {
		found.Pods[i].NoNodeMatches = unmatched[pod.Name]
	}
	return found, err
}

func toWorkloadPod(pod *corev1.Pod) workload.Pod {
	summary := workload.Pod{Name: pod.Name, UID: string(pod.UID), Node: pod.Spec.NodeName, Since: pod.CreationTimestamp.Time, Problem: "is not Ready"}
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			summary.Problem = "is in " + waiting.Reason
		}
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady:
			summary.Ready, summary.Since = condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		// A nominated pod is only waiting for those that it preempts.
		case condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable && pod.Status.NominatedNodeName == "":
			summary.Unschedulable, summary.Problem = true, "cannot be scheduled: "+condition.Message
		}
	}
	if pod.DeletionTimestamp != nil {
		summary.Ready, summary.Unschedulable, summary.Problem = false, false, "is stopping"
	}
	return summary
}

// EvictPod asks once. refused says that the cluster does not let the pod go now, as when a disruption budget holds it.
func (c *Client) EvictPod(ctx context.Context, namespace, name string) (refused bool, err error) {
	err = c.evict(ctx, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
	if apierrors.IsTooManyRequests(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err) {
		return true, nil
	}
	return false, ignoreNotFound(err)
}
