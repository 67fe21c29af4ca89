package kube

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/pager"
)

// dnsBudget is the name of Slipway's disruption budget for CoreDNS.
const dnsBudget = "slipway-coredns"

func isDNSPod(pod corev1.Pod) bool {
	return pod.Namespace == metav1.NamespaceSystem && pod.Labels["k8s-app"] == "kube-dns"
}

func isPodReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// dns is CoreDNS as it is now, without the pods that have ended or are going.
type dns struct {
	deployment *appsv1.Deployment
	pods       []corev1.Pod
}

// dns finds none in a cluster whose owner has removed CoreDNS or scaled it to nothing.
func (c *Client) dns(ctx context.Context) (d dns, found bool, err error) {
	d.deployment, err = c.api.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, coreDNS, metav1.GetOptions{})
	if err != nil || d.deployment.Spec.Replicas != nil && *d.deployment.Spec.Replicas == 0 {
		return d, false, ignoreNotFound(err)
	}
	list, err := c.api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{
		LabelSelector: metav1.FormatLabelSelector(d.deployment.Spec.Selector),
	})
	if err != nil {
		return d, false, err
	}
	d.pods = slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
	return d, true, nil
}

// CheckDNS fails while CoreDNS has no ready pod, with the reason of one that crashes. It makes one attempt.
func (c *Client) CheckDNS(ctx context.Context) error {
	d, found, err := c.dns(ctx)
	if !found || slices.ContainsFunc(d.pods, isPodReady) {
		return err
	}
	err = errors.New("CoreDNS has no ready pod")
	if len(d.pods) > 0 {
		err = errors.Join(err, c.containerFault(ctx, d.pods[0]))
	}
	return err
}

// SpreadDNS evicts one of CoreDNS's pods if all run on one node. They start on the first node, and nothing else would ever spread them.
func (c *Client) SpreadDNS(ctx context.Context) error {
	return retry(ctx, "spreading CoreDNS", func(ctx context.Context) error {
		d, _, err := c.dns(ctx)
		staying := slices.IndexFunc(d.pods, isPodReady)
		if err != nil || len(d.pods) < 2 || staying < 0 ||
			slices.ContainsFunc(d.pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != d.pods[staying].Spec.NodeName }) {
			return err
		}
		if room, err := c.hasNodesFor(ctx, d, 2); err != nil || !room {
			return err
		}
		moving := d.pods[(staying+1)%len(d.pods)]
		err = c.evict(ctx, moving)
		// A budget that refuses has its reason, and the next node that joins tries again.
		if apierrors.IsTooManyRequests(err) {
			return nil
		}
		return ignoreNotFound(err)
	})
}

// EnsureDNSBudget gives CoreDNS a disruption budget of one pod, if that many nodes can run its pods. With fewer, the budget would block
// a drain for ever. It yields to a budget of the user's, since a pod under two budgets cannot be evicted.
func (c *Client) EnsureDNSBudget(ctx context.Context, nodes int) error {
	budgets := c.api.PolicyV1().PodDisruptionBudgets(metav1.NamespaceSystem)
	return retry(ctx, "updating CoreDNS's disruption budget", func(ctx context.Context) error {
		d, wanted, err := c.dns(ctx)
		if wanted {
			wanted, err = c.hasNodesFor(ctx, d, nodes)
		}
		if err != nil {
			return err
		}
		list, err := budgets.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		exists := false
		for _, budget := range list.Items {
			exists = exists || budget.Name == dnsBudget
			wanted = wanted && (budget.Name == dnsBudget || !d.isUnder(budget))
		}
		switch {
		case exists && !wanted:
			return ignoreNotFound(budgets.Delete(ctx, dnsBudget, metav1.DeleteOptions{}))
		case wanted && !exists:
			_, err = budgets.Create(ctx, &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Name: dnsBudget},
				Spec: policyv1.PodDisruptionBudgetSpec{
					Selector:                   d.deployment.Spec.Selector,
					MaxUnavailable:             new(intstr.FromInt32(1)),
					UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
				},
			}, metav1.CreateOptions{})
		}
		return ignoreExists(err)
	})
}

func (d dns) isUnder(budget policyv1.PodDisruptionBudget) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(d.deployment.Spec.Template.Labels))
}

// errEnough stops the pager, which has no other way to end early.
var errEnough = errors.New("enough nodes were seen")

// hasNodesFor tells whether that many nodes would take a new pod of CoreDNS. It stops listing once it has found enough.
func (c *Client) hasNodesFor(ctx context.Context, d dns, wanted int) (bool, error) {
	pod := d.deployment.Spec.Template.Spec
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.api.CoreV1().Nodes().List(ctx, options)
	})
	pages.PageSize = 10
	pages.PageBufferSize = 0
	err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: labels.Set(pod.NodeSelector).String()}, func(item runtime.Object) error {
		if node := item.(*corev1.Node); c.toMachineNode(node).Ready && admits(node, pod) {
			wanted--
			if wanted == 0 {
				return errEnough
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

func admits(node *corev1.Node, pod corev1.PodSpec) bool {
	return !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		tolerated := slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(&taint) })
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerated
	})
}
