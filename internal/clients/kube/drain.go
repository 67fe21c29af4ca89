package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/drain"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// forcedGrace is how long pods that were deleted by force get to stop before their VM is powered off.
const forcedGrace = time.Minute

// Drain empties a cordoned node, and tells report what it is waiting for. A forced drain may return with pods still
// there. The caller powers the VM off before it deletes the Node, so no pod ever runs twice.
func (c *Client) Drain(ctx context.Context, name string, settings spec.Drain, report func(string)) error {
	d := &drainer{Client: c, node: name, evictUnmanaged: settings.Force, report: report}
	err := wait.For(ctx, settings.Timeout.Std(), d.pass)
	if !errors.Is(err, wait.ErrTimeout) {
		return err
	}
	if !settings.Force {
		return fmt.Errorf("draining %s for %s %w; fix that, raise drain.timeout, or set drain.force", name, settings.Timeout, err)
	}
	d.ignoreBudgets = true
	if err := wait.For(ctx, forcedGrace, d.pass); !errors.Is(err, wait.ErrTimeout) {
		return err
	}
	return nil
}

type drainer struct {
	*Client
	node string
	// evictUnmanaged allows evicting pods that no controller would make again.
	evictUnmanaged bool
	// ignoreBudgets deletes pods instead of evicting them.
	ignoreBudgets bool
	report        func(string)
	// initialPods are those that the node had when the drain began.
	initialPods map[types.UID]bool
}

// pass tries once to evict every pod, and fails with what is left.
func (d *drainer) pass(ctx context.Context) error {
	node, found, err := d.Node(ctx, d.node)
	if err != nil || !found || d.ignoreBudgets && !node.Ready {
		return err
	}
	helper := &drain.Helper{
		Ctx: ctx, Client: d.api, Force: d.evictUnmanaged, GracePeriodSeconds: -1,
		IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, Out: io.Discard, ErrOut: io.Discard,
	}
	list, refusals := helper.GetPodsForDeletion(d.node)
	if list == nil {
		return errors.Join(refusals...)
	}
	var blockers []string
	for _, refusal := range refusals {
		blockers = append(blockers, strings.ReplaceAll(refusal.Error(), " (use --force to override)", ""))
	}
	if d.initialPods == nil {
		d.initialPods = map[types.UID]bool{}
		for _, pod := range list.Pods() {
			d.initialPods[pod.UID] = true
		}
	}
	for _, pod := range list.Pods() {
		// A pod that came during the drain and tolerates the cordon would only come back, since this node is now the emptiest.
		// It is evicted all the same if it has a volume, which must be unmounted before the power-off.
		if !d.initialPods[pod.UID] && toleratesCordon(pod) && !slices.ContainsFunc(pod.Spec.Volumes, isClaim) {
			continue
		}
		if blocker := d.remove(ctx, helper, pod, node.Ready); blocker != "" {
			blockers = append(blockers, fmt.Sprintf("the pod %s/%s %s", pod.Namespace, pod.Name, blocker))
		}
	}
	// A dead kubelet unmounts nothing. Its volumes are let go when the VM is destroyed.
	if len(blockers) == 0 && node.Ready {
		blockers, err = d.attachedVolumes(ctx)
		if err != nil {
			return err
		}
	}
	if len(blockers) == 0 {
		return nil
	}
	d.report(blockers[0])
	return errors.New(strings.Join(blockers, "; "))
}

func isClaim(volume corev1.Volume) bool {
	return volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil
}

func toleratesCordon(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == corev1.TaintNodeUnschedulable) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == "")
	})
}

// remove evicts or deletes a pod. It returns why the pod is still there, or "" if it need not be waited for.
func (d *drainer) remove(ctx context.Context, helper *drain.Helper, pod corev1.Pod, kubeletAlive bool) string {
	var err error
	switch {
	case pod.DeletionTimestamp != nil:
	case d.ignoreBudgets:
		err = helper.DeletePod(pod)
	default:
		err = d.evict(ctx, pod)
	}
	switch {
	case apierrors.IsNotFound(err), err == nil && !kubeletAlive:
		return ""
	case err == nil:
		return "is still stopping"
	case apierrors.IsTooManyRequests(err):
		if budgets := d.budgetsOf(ctx, pod); budgets != "" {
			return "is held by the disruption budget " + budgets
		}
	}
	return "cannot be evicted: " + err.Error()
}

func (d *drainer) budgetsOf(ctx context.Context, pod corev1.Pod) string {
	budgets, err := d.api.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return ""
	}
	var names []string
	for _, budget := range budgets.Items {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			names = append(names, budget.Namespace+"/"+budget.Name)
		}
	}
	return strings.Join(names, ", ")
}

// attachedVolumes leaves out the volumes of the pods that stay to the end, such as a DaemonSet's.
func (d *drainer) attachedVolumes(ctx context.Context) ([]string, error) {
	attachments, err := d.api.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	staying, err := d.volumesInUse(ctx)
	if err != nil {
		return nil, err
	}
	var blockers []string
	for _, attachment := range attachments.Items {
		if volume := attachment.Spec.Source.PersistentVolumeName; attachment.Spec.NodeName == d.node && volume != nil && !staying[*volume] {
			blockers = append(blockers, "the volume "+*volume+" is still attached")
		}
	}
	return blockers, nil
}

func (d *drainer) volumesInUse(ctx context.Context) (map[string]bool, error) {
	pods, err := d.api.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + d.node})
	if err != nil {
		return nil, err
	}
	volumes := map[string]bool{}
	for _, pod := range pods.Items {
		for _, volume := range pod.Spec.Volumes {
			name := pod.Name + "-" + volume.Name
			if volume.PersistentVolumeClaim != nil {
				name = volume.PersistentVolumeClaim.ClaimName
			} else if volume.Ephemeral == nil {
				continue
			}
			claim, err := d.api.CoreV1().PersistentVolumeClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
			if err == nil {
				volumes[claim.Spec.VolumeName] = true
			} else if !apierrors.IsNotFound(err) {
				return nil, err
			}
		}
	}
	return volumes, nil
}

// evict bypasses client-go's own method, which retries a refusal for ten seconds at a time.
func (c *Client) evict(ctx context.Context, pod corev1.Pod) error {
	return c.api.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}).Do(ctx).Error()
}
