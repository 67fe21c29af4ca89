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

// Drain empties a cordoned node, and tells report what it is waiting for. When it is forced past its
// deadline it returns with pods perhaps still there: the caller powers the VM off before it deletes the Node,
// so no pod ever runs twice.
func (c *Client) Drain(ctx context.Context, name string, settings spec.Drain, report func(string)) error {
	d := &drainer{Client: c, node: name, bare: settings.Force, report: report}
	err := wait.For(ctx, settings.Timeout.Std(), d.pass)
	if !errors.Is(err, wait.ErrTimeout) {
		return err
	}
	if !settings.Force {
		return fmt.Errorf("draining %s for %s %w; mend that, raise drain.timeout, or set drain.force", name, settings.Timeout, err)
	}
	d.override = true
	if err := wait.For(ctx, forcedGrace, d.pass); !errors.Is(err, wait.ErrTimeout) {
		return err
	}
	return nil
}

type drainer struct {
	*Client
	node string
	// bare allows evicting pods that no controller would make again.
	bare bool
	// override deletes pods instead of asking their budgets.
	override bool
	report   func(string)
	// first has the pods that the node had when the drain began.
	first map[types.UID]bool
}

// pass asks every pod to go, and fails with what remains.
func (d *drainer) pass(ctx context.Context) error {
	node, found, err := d.Node(ctx, d.node)
	if err != nil || !found || d.override && !node.Ready {
		return err
	}
	helper := &drain.Helper{
		Ctx: ctx, Client: d.api, Force: d.bare, GracePeriodSeconds: -1,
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
	if d.first == nil {
		d.first = map[types.UID]bool{}
		for _, pod := range list.Pods() {
			d.first[pod.UID] = true
		}
	}
	for _, pod := range list.Pods() {
		// Evicted, it would only come back: the node is now the emptiest. But no VM is powered off under a mounted volume.
		if !d.first[pod.UID] && toleratesCordon(pod) && !slices.ContainsFunc(pod.Spec.Volumes, isClaim) {
			continue
		}
		if blocker := d.remove(ctx, helper, pod, node.Ready); blocker != "" {
			blockers = append(blockers, fmt.Sprintf("the pod %s/%s %s", pod.Namespace, pod.Name, blocker))
		}
	}
	// A dead kubelet unmounts nothing. Its volumes are let go when the VM is destroyed.
	if len(blockers) == 0 && node.Ready {
		if blockers, err = d.attachedVolumes(ctx); err != nil {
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

// remove says why a pod is still there, or "" when it no longer counts.
func (d *drainer) remove(ctx context.Context, helper *drain.Helper, pod corev1.Pod, kubeletAlive bool) string {
	var err error
	switch {
	case pod.DeletionTimestamp != nil:
	case d.override:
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
