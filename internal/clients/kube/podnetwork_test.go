package kube

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/testutil/must"
)

var crashing = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
	Name:                 "agent",
	State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
	LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
}}}

func daemonPod(set, hostPath string, status corev1.PodStatus) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: inSystem(set + "-x"), Status: status, Spec: corev1.PodSpec{
		NodeName: "new", HostNetwork: true,
		Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: hostPath}}}},
	}}
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Name: set, Controller: new(true)}}
	return pod
}

func TestOnlyAPodThatTheNodeNeedsIsAFault(t *testing.T) {
	agent := daemonPod("flannel", "/etc/cni/net.d", crashing)
	for name, test := range map[string]struct {
		pods  []runtime.Object
		fault bool
		want  string
	}{
		"the pod network crashes": {[]runtime.Object{agent}, true,
			"kube-system/flannel-x exits with status 1. Its last log lines:\n    fake logs"},
		"for lack of kube-proxy": {[]runtime.Object{agent, daemonPod(kubeProxy, "/run", corev1.PodStatus{Phase: corev1.PodPending})},
			false, "kube-proxy-x is starting"},
		"an exporter crashes": {[]runtime.Object{daemonPod("exporter", "/proc", crashing)}, false, ""},
	} {
		c, _ := newClient(test.pods...)
		err := c.CheckSystemPods(t.Context(), "new")
		if wait.IsFault(err) != test.fault || (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// triedNode has a probe whose pod has been made, and has the given status.
type triedNode struct {
	networkProbe
	pod    *corev1.Pod
	asked  []int
	silent int
}

func tryNode(t *testing.T, status corev1.PodStatus, objects ...runtime.Object) *triedNode {
	t.Helper()
	c, api := newClient(append(objects, dnsDeployment(), readyNode("new"))...)
	n := &triedNode{}
	n.networkProbe = networkProbe{Client: c, node: "new", name: "probe", ask: func(_ context.Context, _ string, port int) error {
		n.asked = append(n.asked, port)
		if port == n.silent {
			return errors.New("i/o timeout")
		}
		return nil
	}}
	n.reach = func(context.Context, string) error { return nil }
	if err := n.attempt(t.Context()); err == nil || wait.IsFault(err) {
		t.Fatalf("a probe that was only just made gives %v", err)
	}
	pods := api.CoreV1().Pods(metav1.NamespaceSystem)
	pod, err := pods.Get(t.Context(), n.name, metav1.GetOptions{})
	must.Succeed(t, err)
	pod.Status = status
	n.pod, err = pods.Update(t.Context(), pod, metav1.UpdateOptions{})
	must.Succeed(t, err)
	return n
}

func TestAProbeRunsTheClustersOwnImageAndAsksAcrossNodes(t *testing.T) {
	n := tryNode(t, readyPod, dnsPod("near", "new", "10.244.1.2"), dnsPod("far", "old", "10.244.0.2"))
	must.Succeed(t, n.attempt(t.Context()))
	config, image := n.pod.Annotations[corefileKey], n.pod.Spec.Containers[0].Image
	if !strings.Contains(config, "forward . 10.244.0.2 {") || image != "mirror.example.test/coredns:v1.14.2" ||
		!slices.Equal(n.asked, []int{peerPort, servicePort}) {
		t.Errorf("it runs %s, was asked on %v, and has\n%s", image, n.asked, config)
	}
	for port, want := range map[int]string{peerPort: "does not reach CoreDNS's pods on old", servicePort: "no answer from the Service"} {
		n.silent = port
		if err := n.attempt(t.Context()); !wait.IsFault(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPodThatGetsNoNetworkIsAFaultInTheRuntimesWords(t *testing.T) {
	event := &corev1.Event{ObjectMeta: inSystem("probe.1"), Reason: "FailedCreatePodSandBox", Message: `failed to find plugin "bridge"`}
	n := tryNode(t, corev1.PodStatus{Phase: corev1.PodPending}, event)
	if err := n.attempt(t.Context()); !wait.IsFault(err) || !strings.Contains(err.Error(), event.Message) {
		t.Errorf("got %v", err)
	}
}

func TestAClusterWhoseDNSIsDownCanStillGetANode(t *testing.T) {
	n := tryNode(t, readyPod)
	must.Succeed(t, n.attempt(t.Context()))
	n.graceEnds = time.Now().Add(time.Hour)
	if n.attempt(t.Context()) == nil {
		t.Error("CoreDNS got no time to start")
	}
	if n.CheckDNS(t.Context()) == nil {
		t.Error("DNS passes for working")
	}
}
