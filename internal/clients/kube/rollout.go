package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/clients/wait"
)

const (
	// stableFor is how long pods must stay ready. It outlasts the first crash of a pod with no readiness probe, and
	// the pause between two pods' replacements.
	stableFor = 10 * time.Second
	// operatorStableFor also gives a new operator the time to take its lease and start on its work.
	operatorStableFor = time.Minute
	// templateGeneration is on a DaemonSet and, under podGeneration, on the pods that were made from its template.
	templateGeneration = appsv1.DeprecatedTemplateGeneration
	podGeneration      = "pod-template-generation"
)

// Rollout is a change to a Helm release that runs a pod on each node.
type Rollout struct {
	Namespace, Release string
	// OperatorNamespace is the namespace in which the release's operator keeps the pods, if it has one.
	OperatorNamespace string
	// SkippedNodes are those whose pods are not waited for.
	SkippedNodes []string
	// Patience is how long the rollout may make no progress. It has no overall deadline, which a large cluster would miss.
	Patience time.Duration
	Report   func(string)
}

// progress is the state of a rollout at one moment.
type progress struct {
	// done has the pods that are new and ready.
	done []types.UID
	// pending names what is still under way.
	pending string
	// waiting names an old pod that has not been replaced yet, and held a skipped node that may be using up maxUnavailable.
	waiting, held string
}

// AwaitRollout waits until the release's DaemonSets and operators run their new pods. Nodes that are not Ready when it starts are skipped.
// A DaemonSet counts their pods as unavailable, and may then touch no other; held names such a node.
func (c *Client) AwaitRollout(ctx context.Context, r Rollout) (held string, err error) {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return "", err
	}
	r.SkippedNodes = slices.Clone(r.SkippedNodes)
	for name, node := range nodes {
		if !node.Ready {
			r.SkippedNodes = append(r.SkippedNodes, name)
		}
	}
	stable := stableFor
	if r.OperatorNamespace != "" {
		stable = operatorStableFor
	}

	var last progress
	since := time.Now()
	seen := sets.New[types.UID]()
	finished := false
	// Each pod that is done ends one wait, so the timeout starts again.
	for !finished && err == nil {
		err = wait.For(ctx, r.Patience+stable, func(ctx context.Context) error {
			now, err := c.rolloutProgress(ctx, r)
			if err != nil {
				return err
			}
			if !reflect.DeepEqual(now, last) {
				last = now
				since = time.Now()
			}
			switch {
			case !seen.HasAll(now.done...):
				seen.Insert(now.done...)
				return nil
			case now.pending != "":
				err = errors.New(now.pending)
			case now.waiting != "" && now.held == "":
				err = errors.New(now.waiting)
			case time.Since(since) < stable:
				err = errors.New("its pods have not stayed ready yet")
			default:
				finished = true
				return nil
			}
			r.Report("waiting for the pod network: " + err.Error())
			return err
		})
	}
	if last.waiting == "" {
		return "", err
	}
	return last.held, err
}

func (c *Client) rolloutProgress(ctx context.Context, r Rollout) (p progress, err error) {
	ours := func(object metav1.ObjectMeta) bool {
		return object.Namespace == r.OperatorNamespace ||
			object.Annotations["meta.helm.sh/release-name"] == r.Release &&
				object.Annotations["meta.helm.sh/release-namespace"] == r.Namespace
	}
	daemons, err := c.api.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return p, err
	}
	for _, set := range daemons.Items {
		if ours(set.ObjectMeta) {
			if err := c.addDaemonSetProgress(ctx, set, r.SkippedNodes, &p); err != nil {
				return p, err
			}
		}
	}
	// Operators on the host's network are what new nodes depend on. The others may need a node that is yet to be repaired.
	for _, namespace := range slices.Compact([]string{r.Namespace, cmp.Or(r.OperatorNamespace, r.Namespace)}) {
		deployments, err := c.api.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return p, err
		}
		for _, d := range deployments.Items {
			updated := d.Status.ObservedGeneration >= d.Generation && d.Status.UpdatedReplicas == d.Status.Replicas
			if ours(d.ObjectMeta) && d.Spec.Template.Spec.HostNetwork &&
				(!updated || d.Status.Replicas > 0 && d.Status.AvailableReplicas == 0) {
				p.waiting = fmt.Sprintf("the Deployment %s/%s is not running its new pods", d.Namespace, d.Name)
			}
		}
	}
	return p, nil
}

func (c *Client) addDaemonSetProgress(ctx context.Context, set appsv1.DaemonSet, excused []string, p *progress) error {
	// Its owner replaces the pods, when they choose.
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return nil
	}
	pods, err := c.api.CoreV1().Pods(set.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: metav1.FormatLabelSelector(set.Spec.Selector),
	})
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, &set) })
	if set.Status.ObservedGeneration < set.Generation || len(own) < int(set.Status.DesiredNumberScheduled) {
		p.pending = fmt.Sprintf("the DaemonSet %s/%s has not made all its pods", set.Namespace, set.Name)
	}
	// After a change that was taken back, pods of an earlier generation are up to date too.
	allNew := set.Status.UpdatedNumberScheduled >= set.Status.DesiredNumberScheduled
	for _, pod := range own {
		node := nodeOfDaemon(pod)
		problem := daemonPodProblem(pod)
		name := fmt.Sprintf("the pod %s/%s on %s", pod.Namespace, pod.Name, node)
		switch {
		case slices.Contains(excused, node):
			if problem != "" {
				p.held = node
			}
		case problem != "":
			p.pending = name + " " + problem
		case allNew || pod.Labels[podGeneration] == set.Annotations[templateGeneration]:
			p.done = append(p.done, pod.UID)
		default:
			p.waiting = name + " has not been replaced"
		}
	}
	return nil
}

// nodeOfDaemon also knows the node of a pod that is not scheduled yet.
func nodeOfDaemon(pod corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
					return field.Values[0]
				}
			}
		}
	}
	return pod.Spec.NodeName
}

// daemonPodProblem is empty for a pod that is ready.
func daemonPodProblem(pod corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "is stopping"
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			return fmt.Sprintf("has its container %s in %s", container.Name, waiting.Reason)
		}
	}
	if !isPodReady(pod) {
		return "is not ready"
	}
	return ""
}
