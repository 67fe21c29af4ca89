package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/slipway/slipway/internal/clients/wait"
)

// logLines is how much of a failing container's log an error shows.
const logLines = 10

// CheckSystemPods checks the pods that a node cannot do without. It fails while one is starting, and with a wait.Fault
// while one crashes or cannot pull its image. It makes one attempt.
func (c *Client) CheckSystemPods(ctx context.Context, node string) error {
	return c.checkPods(ctx, node, func(pod corev1.Pod) bool { return isNetworkPod(pod) || isControlPlanePod(pod) })
}

func (c *Client) checkPods(ctx context.Context, node string, needed func(corev1.Pod) bool) error {
	pods, err := c.api.CoreV1().Pods("").List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String(),
	})
	if err != nil {
		return err
	}
	var faults []error
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil || !needed(pod) {
			continue
		}
		if fault := c.containerFault(ctx, pod); fault != nil {
			faults = append(faults, fault)
		} else if isNetworkAgent(pod) && pod.Status.Phase == corev1.PodPending {
			// The others may fail for lack of it.
			return fmt.Errorf("the pod %s/%s is starting", pod.Namespace, pod.Name)
		}
	}
	return wait.Fault(errors.Join(faults...))
}

func isNetworkPod(pod corev1.Pod) bool { return isNetworkAgent(pod) || isDNSPod(pod) }

// isNetworkAgent recognises kube-proxy, and any pod network's agent by the directories into which it installs itself.
func isNetworkAgent(pod corev1.Pod) bool {
	owner := metav1.GetControllerOf(&pod)
	if owner == nil || owner.Kind != "DaemonSet" || !pod.Spec.HostNetwork {
		return false
	}
	return owner.Name == kubeProxy || slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && (strings.HasPrefix(v.HostPath.Path, "/etc/cni") || strings.HasPrefix(v.HostPath.Path, "/opt/cni"))
	})
}

func isControlPlanePod(pod corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) && pod.Labels["tier"] == "control-plane"
}

// containerFault describes the first container that has crashed or cannot start, with its last log lines.
func (c *Client) containerFault(ctx context.Context, pod corev1.Pod) error {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		subject := fmt.Sprintf("the container %s of the pod %s/%s", status.Name, pod.Namespace, pod.Name)
		waiting, ended := status.State.Waiting, status.State.Terminated
		if waiting != nil && waiting.Reason == "CrashLoopBackOff" {
			ended = status.LastTerminationState.Terminated
		}
		switch {
		case ended != nil && ended.ExitCode != 0:
			return fmt.Errorf("%s exits with status %d%s", subject, ended.ExitCode, c.lastLines(ctx, pod.Namespace, pod.Name, status.Name))
		case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			return fmt.Errorf("%s does not start: %s: %s", subject, waiting.Reason, waiting.Message)
		}
	}
	return nil
}

// lastLines is the end of a sentence about a container. It is empty if the log cannot be had.
func (c *Client) lastLines(ctx context.Context, namespace, pod, container string) string {
	log, err := c.api.CoreV1().Pods(namespace).GetLogs(pod, &corev1.PodLogOptions{
		Container: container, TailLines: new(int64(logLines)), LimitBytes: new(int64(8 << 10)),
	}).DoRaw(ctx)
	text := strings.TrimSpace(string(log))
	if err != nil || text == "" {
		return ""
	}
	return ". Its last log lines:\n    " + strings.ReplaceAll(text, "\n", "\n    ")
}
