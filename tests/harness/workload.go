package harness

import (
	"context"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/testutil/must"
)

// The lab's image for workloads, and the port on which it answers with its pod's name.
const (
	Toolbox = "lab.test/toolbox:1"
	WebPort = 8080
)

// App is a web server with a Service and a budget that keeps one replica.
type App struct {
	Name     string
	Replicas int32
	// node, if set, is where its pods must run.
	Node string
	// pool, if set, is where they would rather run.
	Pool     string
	NodePort int32
}

// Deploy returns the Service's node port once every replica is ready.
func (a App) Deploy(t *testing.T, client *kubernetes.Clientset) int32 {
	t.Helper()
	ctx, labels, create := t.Context(), map[string]string{"app": a.Name}, metav1.CreateOptions{}
	meta, selector := metav1.ObjectMeta{Name: a.Name, Labels: labels}, &metav1.LabelSelector{MatchLabels: labels}
	pod := corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(8)), Containers: []corev1.Container{{
		Name: "web", Image: Toolbox,
		ReadinessProbe: &corev1.Probe{
			PeriodSeconds: 2, TimeoutSeconds: 5,
			ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(WebPort)}},
		},
		// As any careful app does, it serves on until the proxies have heard that it is leaving.
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}},
	}}}
	if a.Node != "" {
		pod.NodeSelector = map[string]string{corev1.LabelHostname: a.Node}
	}
	if a.Pool != "" {
		pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: kubeadm.PoolLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{a.Pool}},
			}},
		}}}}
	}
	_, err := client.AppsV1().Deployments(Namespace).Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &a.Replicas, Selector: selector, Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: pod},
	}}, create)
	must.Succeed(t, err)
	_, err = client.PolicyV1().PodDisruptionBudgets(Namespace).Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(1)), Selector: selector},
	}, create)
	must.Succeed(t, err)
	service, err := client.CoreV1().Services(Namespace).Create(ctx, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeNodePort, Selector: labels, Ports: []corev1.ServicePort{{Port: WebPort, NodePort: a.NodePort}},
	}}, create)
	must.Succeed(t, err)

	Eventually(t, 3*time.Minute, func(ctx context.Context) error {
		budget, err := client.PolicyV1().PodDisruptionBudgets(Namespace).Get(ctx, a.Name, metav1.GetOptions{})
		if err == nil && budget.Status.CurrentHealthy < a.Replicas {
			return fmt.Errorf("%s has %d healthy replicas", a.Name, budget.Status.CurrentHealthy)
		}
		return err
	})
	return service.Spec.Ports[0].NodePort
}

// FetchFrom has a pod on one node fetch an app by its Service's DNS name, and returns the answer.
func FetchFrom(t *testing.T, client *kubernetes.Clientset, node string, a App) string {
	t.Helper()
	pods, url := client.CoreV1().Pods(Namespace), fmt.Sprintf("http://%s.%s.svc.cluster.local:%d", a.Name, Namespace, WebPort)
	pod, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "fetch-"}, Spec: corev1.PodSpec{
		NodeName: node, RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{
			Name: "curl", Image: Toolbox,
			Command: []string{"curl", "-sf", "--max-time", "5", "--retry", "60", "--retry-delay", "1", "--retry-all-errors", url},
		}},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	Eventually(t, 3*time.Minute, func(ctx context.Context) error {
		now, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && now.Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("the fetch of %s is %s", url, now.Status.Phase)
		}
		return err
	})
	answer, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(t.Context())
	must.Succeed(t, err)
	return string(answer)
}
