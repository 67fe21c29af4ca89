package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakGates rolls two workers under a StatefulSet with no disruption budget, whose replicas need a minute to catch up.
func TestSoakGates(t *testing.T) {
	old := []string{"gates-general-0-g1", "gates-general-1-g1"}
	s := harness.SoakStack(t, "gates", 1, 2)
	s.Up(t)
	user, client := harness.BuiltCLI(t, s), s.Client(t)
	db := slowApp{client}
	db.deploy(t)
	t.Cleanup(func() { db.logIfFailed(t) })

	s.EditPool(func(p *spec.WorkerPool) { p.Memory += spec.GiB })
	s.Gates.Timeout = spec.Duration(3 * time.Minute)
	stopWatching := func() {}
	defer func() { stopWatching() }()
	scenario := t

	canary := harness.Step(t, "a canary waits at a hold and at a condition, and stops after one node", func(t *testing.T) {
		s.Gates.Settle = new(spec.Duration(time.Second))
		s.Gates.Conditions = []spec.GateCondition{{
			APIVersion: "v1", Kind: "ConfigMap", Namespace: harness.Namespace, Name: "storage", JSONPath: ".data.state", Values: []string{"healthy"},
		}}
		setHold(t, client, old, `"month end"`)
		out := follow(t, user, []string{"up", "--yes", "--nodes", "1"},
			cue{`waits for its hold to be lifted (slipway/hold="month end")`, func() {
				db.awaitAvailable(t)
				stopWatching = db.watch(scenario)
				mustBeInService(t, client, old...)
				setHold(t, client, old, "null")
			}},
			cue{"waits for gates.conditions[0] to hold: no ConfigMap matches", func() {
				time.Sleep(3 * time.Second)
				mustBeInService(t, client, old...)
				storage := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "storage"}, Data: map[string]string{"state": "healthy"}}
				_, err := client.CoreV1().ConfigMaps(harness.Namespace).Create(t.Context(), storage, metav1.CreateOptions{})
				must.Succeed(t, err)
			}})
		harness.WantSaid(t, out, "It waits for that annotation to go")
		names := harness.VMNames(t)
		old = slices.DeleteFunc(old, func(name string) bool { return !slices.Contains(names, name) })
		if len(old) != 1 || len(names) != 3 {
			t.Fatalf("the VMs are %v", names)
		}
	})

	harness.Step(t, "plain Pulumi resumes, and by default waits for the replica that the canary evicted", func(t *testing.T) {
		s.Gates.Settle, s.Gates.Conditions = nil, nil
		out, err := s.Watch(t, `waits for the StatefulSet default/db, which has 1 of 2 pods available`, func(*os.Process) {
			time.Sleep(3 * time.Second)
			mustBeInService(t, client, old...)
			db.letCatchUp(t)
		})
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if names := harness.VMNames(t); slices.Contains(names, old[0]) {
			t.Errorf("the VMs are %v", names)
		}
		s.MustBeWhole(t)
	}, canary)
}

// cue is what to do when a command has printed a text.
type cue struct {
	text string
	act  func()
}

// follow runs a command that must succeed and reach the cues in order, and returns all that it printed.
func follow(t *testing.T, user harness.CLI, args []string, cues ...cue) string {
	t.Helper()
	cmd := user.Command(t, args...)
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	must.Succeed(t, errors.Join(err, cmd.Start()))
	// A cue that fails must not leave the command waiting at its gate.
	defer func() { _ = cmd.Process.Signal(os.Interrupt) }()
	var out strings.Builder
	defer func() { t.Logf("slipway %s:\n%s", strings.Join(args, " "), &out) }()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		out.WriteString(lines.Text() + "\n")
		if len(cues) > 0 && strings.Contains(lines.Text(), cues[0].text) {
			cues[0].act()
			cues = cues[1:]
		}
	}
	must.Succeed(t, cmd.Wait())
	if len(cues) > 0 {
		t.Fatalf("it never said %q", cues[0].text)
	}
	return out.String()
}

// setHold takes the annotation's value as JSON, in which null removes it.
func setHold(t *testing.T, client *kubernetes.Clientset, nodes []string, value string) {
	t.Helper()
	patch := []byte(`{"metadata": {"annotations": {"slipway/hold": ` + value + `}}}`)
	for _, name := range nodes {
		_, err := client.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
		must.Succeed(t, err)
	}
}

func mustBeInService(t *testing.T, client *kubernetes.Clientset, nodes ...string) {
	t.Helper()
	for _, name := range nodes {
		node, err := client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		must.Succeed(t, err)
		if node.Spec.Unschedulable {
			t.Errorf("%s is cordoned while a gate is closed", name)
		}
	}
}

// slowApp has two replicas on different nodes. Each is Ready after a minute, and not before the test lets it: a slow lab could
// otherwise take longer over the next node, and pass with no gate at all.
type slowApp struct{ *kubernetes.Clientset }

const caughtUp = "example.test/caught-up"

func (a slowApp) deploy(t *testing.T) {
	t.Helper()
	meta := metav1.ObjectMeta{Name: "db", Labels: map[string]string{"app": "db"}}
	selector := &metav1.LabelSelector{MatchLabels: meta.Labels}
	_, err := a.AppsV1().StatefulSets(harness.Namespace).Create(t.Context(), &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(2)), Selector: selector, PodManagementPolicy: appsv1.ParallelPodManagement,
		Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(1)),
			ReadinessGates:                []corev1.PodReadinessGate{{ConditionType: caughtUp}},
			Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: corev1.LabelHostname}},
			}},
			Containers: []corev1.Container{{Name: "db", Image: harness.Toolbox, ReadinessProbe: &corev1.Probe{
				InitialDelaySeconds: 60, PeriodSeconds: 2, TimeoutSeconds: 5, FailureThreshold: 10,
				ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(harness.WebPort)}},
			}}},
		}},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	a.letCatchUp(t)
}

func (a slowApp) pods(ctx context.Context) (*corev1.PodList, error) {
	return a.CoreV1().Pods(harness.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=db"})
}

// letCatchUp is for the two pods that exist now, once both have a node.
func (a slowApp) letCatchUp(t *testing.T) {
	t.Helper()
	patch := []byte(`{"status": {"conditions": [{"type": "` + caughtUp + `", "status": "True"}]}}`)
	harness.Eventually(t, time.Minute, func(ctx context.Context) error {
		pods, err := a.pods(ctx)
		if err != nil {
			return err
		}
		if len(pods.Items) < 2 || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
			return errors.New("db lacks two pods with a node")
		}
		for _, pod := range pods.Items {
			_, err := a.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (a slowApp) awaitAvailable(t *testing.T) {
	t.Helper()
	harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
		set, err := a.AppsV1().StatefulSets(harness.Namespace).Get(ctx, "db", metav1.GetOptions{})
		if err == nil && set.Status.AvailableReplicas < 2 {
			return fmt.Errorf("db has %d available replicas", set.Status.AvailableReplicas)
		}
		return err
	})
}

// watch wants one replica to be down at some time, and never two. A replica is down for a minute, so no poll can miss that.
func (a slowApp) watch(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	fewest := 2
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			if pods, err := a.pods(ctx); err == nil {
				fewest = min(fewest, len(slices.DeleteFunc(pods.Items, isDown)))
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
		if fewest != 1 {
			t.Errorf("at its worst db had %d of 2 replicas, want 1", fewest)
		}
	}
}

func isDown(pod corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (a slowApp) logIfFailed(t *testing.T) {
	if !t.Failed() {
		return
	}
	if record, err := a.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(context.Background(), "slipway-drains", metav1.GetOptions{}); err == nil {
		t.Logf("the record of drains: %v", record.Data)
	}
	if pods, err := a.pods(context.Background()); err == nil {
		for _, pod := range pods.Items {
			t.Logf("%s on %q: %+v", pod.Name, pod.Spec.NodeName, pod.Status.Conditions)
		}
	}
}
