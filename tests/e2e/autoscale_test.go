package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
	"github.com/slipway/slipway/tests/harness"
)

// autoscaledCluster has one control plane, a pool of 0 to 3 workers, and a watcher that serves the autoscaler.
type autoscaledCluster struct {
	*harness.Stack
	api     *kubernetes.Clientset
	address string
}

const autoscaledTaint = "example.test/batch"

func newAutoscaledCluster(t *testing.T, name string) *autoscaledCluster {
	c := &autoscaledCluster{Stack: harness.SoakStack(t, name, 1, 0)}
	c.EditPool(func(p *spec.WorkerPool) {
		p.Replicas, p.Autoscale = nil, &spec.Autoscale{Max: 3}
		p.Taints = []spec.Taint{{Key: autoscaledTaint, Effect: "NoSchedule"}}
	})
	harness.Setup(t, "create with no worker", func(t *testing.T) {
		c.Up(t)
		harness.MustEqual(t, "workers", harness.InPool(harness.VMNames(t), "general"), nil)
	})
	c.api = c.Client(t)

	free, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	c.address = free.Addr().String()
	must.Succeed(t, free.Close())
	runUntilTheEnd(t, harness.BuiltCLI(t, c.Stack).Command(t, "watch", "--listen=", "--autoscaler", c.address))
	return c
}

// runUntilTheEnd starts a program for the rest of a test, and shows the end of its log if the test fails.
func runUntilTheEnd(t *testing.T, cmd *exec.Cmd) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must.Succeed(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	must.Succeed(t, cmd.Start())
	t.Cleanup(func() {
		// It may have ended by itself, which its log shows.
		_ = cmd.Process.Signal(syscall.SIGTERM)
		kill := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		ended := cmd.Wait()
		must.Succeed(t, log.Close())
		if t.Failed() {
			text, err := os.ReadFile(log.Name())
			must.Succeed(t, err)
			lines := strings.Split(string(text), "\n")
			t.Logf("%s ended with %v, after:\n%s", filepath.Base(cmd.Path), ended, strings.Join(lines[max(0, len(lines)-150):], "\n"))
		}
	})
}

// awaitWorkers returns them by name, once they are Ready and the watcher has cleared the request, which follows its update.
func (c *autoscaledCluster) awaitWorkers(t *testing.T, count int) []string {
	t.Helper()
	harness.Eventually(t, 4*time.Minute, func(ctx context.Context) error {
		if err := harness.CheckReady(ctx, c.api, 1+count); err != nil {
			return err
		}
		requests, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "slipway-autoscaler-"+c.Name, metav1.GetOptions{})
		if err == nil && requests.Data["requests"] != "" {
			return errors.New("a request is still open: " + requests.Data["requests"])
		}
		return err
	})
	workers := harness.InPool(harness.VMNames(t), "general")
	if len(workers) != count {
		t.Fatalf("the VMs are %v, want %d", workers, count)
	}
	slices.Sort(workers)
	return workers
}

func (c *autoscaledCluster) mustBeKeptByPulumi(t *testing.T) {
	t.Helper()
	before := harness.VMNames(t)
	c.Up(t, "--expect-no-changes")
	harness.MustEqual(t, "VMs after pulumi up", harness.VMNames(t), before)
}

func TestSoakAutoscale(t *testing.T) {
	c := newAutoscaledCluster(t, "autoscale")
	connection, err := grpc.NewClient(c.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, connection.Close()) })
	provider := externalgrpc.NewCloudProviderClient(connection)

	// ask repeats a round as the autoscaler does, since the watcher refuses requests while it starts or another update runs.
	ask := func(t *testing.T, call func(context.Context) error) {
		t.Helper()
		harness.Eventually(t, time.Minute, func(ctx context.Context) error {
			if _, err := provider.Refresh(ctx, &externalgrpc.Empty{}); err != nil {
				return err
			}
			return call(ctx)
		})
	}
	wantTarget := func(t *testing.T, want int32) {
		t.Helper()
		ask(t, func(ctx context.Context) error {
			target, err := provider.NodeGroupTargetSize(ctx, &externalgrpc.GroupQuery{Group: "general"})
			if err == nil && target.GetSize() != want {
				return fmt.Errorf("the target is %d, want %d", target.GetSize(), want)
			}
			return err
		})
	}

	var workers []string
	grown := harness.Step(t, "a request past max grows the pool from 0 to 3", func(t *testing.T) {
		wantTarget(t, 0)
		ask(t, func(ctx context.Context) error {
			_, err := provider.NodeGroupIncreaseSize(ctx, &externalgrpc.Resize{Group: "general", Delta: 5})
			return err
		})
		wantTarget(t, 3)
		workers = c.awaitWorkers(t, 3)
		c.mustBeKeptByPulumi(t)
	})
	harness.Step(t, "the named node goes, and not the highest", func(t *testing.T) {
		node, err := c.api.CoreV1().Nodes().Get(t.Context(), workers[1], metav1.GetOptions{})
		must.Succeed(t, err)
		named := []*externalgrpc.Node{{Name: node.Name, ProviderId: node.Spec.ProviderID, Labels: node.Labels}}
		ask(t, func(ctx context.Context) error {
			_, err := provider.NodeGroupDeleteNodes(ctx, &externalgrpc.Deletion{Group: "general", Nodes: named})
			return err
		})
		harness.MustEqual(t, "workers", c.awaitWorkers(t, 2), []string{workers[0], workers[2]})
		wantTarget(t, 2)
		c.mustBeKeptByPulumi(t)
	}, grown)
}

func TestSoakRealAutoscaler(t *testing.T) {
	harness.OnlyInSoak(t)
	program, err := exec.LookPath("cluster-autoscaler")
	if err != nil {
		t.Skip("needs cluster-autoscaler on PATH, built with the provider externalgrpc")
	}
	c := newAutoscaledCluster(t, "autoscaler")
	kubeconfig, cloudConfig := filepath.Join(t.TempDir(), "kubeconfig"), filepath.Join(t.TempDir(), "cloud.yaml")
	must.Succeed(t, os.WriteFile(kubeconfig, []byte(c.Outputs(t).Kubeconfig), 0o600))
	harness.WriteJSON(t, cloudConfig, map[string]string{"address": c.address})
	runUntilTheEnd(t, harness.Command(t, program,
		"--cloud-provider=externalgrpc", "--cloud-config="+cloudConfig, "--kubeconfig="+kubeconfig, "--address=127.0.0.1:0", "--v=1",
		"--scan-interval=3s", "--scale-down-delay-after-add=0s", "--scale-down-unneeded-time=10s", "--unremovable-node-recheck-timeout=3s"))

	deployments := c.api.AppsV1().Deployments(harness.Namespace)
	grown := harness.Step(t, "pending pods grow the pool from zero", func(t *testing.T) {
		_, err := deployments.Create(t.Context(), oneToANode("batch", 2), metav1.CreateOptions{})
		must.Succeed(t, err)
		c.awaitWorkers(t, 2)
		harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
			deployment, err := deployments.Get(ctx, "batch", metav1.GetOptions{})
			if err == nil && deployment.Status.ReadyReplicas != 2 {
				return fmt.Errorf("%d pods are ready", deployment.Status.ReadyReplicas)
			}
			return err
		})
		c.mustBeKeptByPulumi(t)
	})
	harness.Step(t, "it shrinks to zero when they go", func(t *testing.T) {
		must.Succeed(t, deployments.Delete(t.Context(), "batch", metav1.DeleteOptions{}))
		c.awaitWorkers(t, 0)
		c.mustBeKeptByPulumi(t)
	}, grown)
}

// oneToANode has pods that fit the template only if that has the pool's labels, a host name and some resources.
func oneToANode(name string, replicas int32) *appsv1.Deployment {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}
	selector := &metav1.LabelSelector{MatchLabels: meta.Labels}
	pod := corev1.PodSpec{
		NodeSelector: map[string]string{"example.test/tier": "general", "node-role.kubernetes.io/worker": "", corev1.LabelOSStable: "linux"},
		Tolerations:  []corev1.Toleration{{Key: autoscaledTaint, Operator: corev1.TolerationOpExists}},
		Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: corev1.LabelHostname}},
		}},
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers: []corev1.Container{{Name: name, Image: harness.Toolbox, Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
		}}},
	}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: selector, Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: pod},
	}}
}
