package tests

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
)

func TestUpgrade(t *testing.T) {
	s := newStack(t, "upgrade", 3, 2)
	use := func(version, template string) func() {
		return func() { s.KubernetesVersion, s.Image.Template = spec.MustVersion(version), template }
	}
	step(t, "create at 1.33", func(t *testing.T) {
		use("v1.33.4", "debian-kube-v1.33.4")()
		s.up(t)
		s.mustBeWhole(t)
	})
	step(t, "a skipped minor and a downgrade are refused", func(t *testing.T) {
		s.refuses(t, use("v1.35.0", goodTemplate), upArgs(), "kubernetesVersion: v1.35.0 skips a minor version")
		s.refuses(t, use("v1.32.9", goodTemplate), upArgs(), "kubernetesVersion: v1.32.9 is a downgrade")
	})
	step(t, "a template with another kubeadm leaves the cluster untouched", func(t *testing.T) {
		before := vms(t)
		use("v1.34.3", "debian-kube-v1.33.4")()
		s.fails(t, upArgs(), "has kubeadm v1.33.4, and kubernetesVersion is v1.34.3")
		mustBeUntouched(t, before)
		s.mustBeConfiguredFor(t, "v1.33.4")
	})
	step(t, "the upgrade loses nothing and keeps serving", func(t *testing.T) {
		client := s.client(t)
		port := app{name: "web", replicas: 2}.deploy(t, client)
		use("v1.34.3", goodTemplate)()
		if preview := s.must(t, "preview"); !strings.Contains(preview, "+-15 to replace") {
			t.Errorf("the preview should replace five machines, VMs and nodes:\n%s", preview)
		}

		writer, fetcher := startWriter(t, client, "write"), startFetcher(t, fmt.Sprintf("http://%s:%d", s.Endpoint.Host, port))
		s.up(t)
		writer.finish(t, "API writes", 2*time.Second)
		fetcher.finish(t, "the app", 2*time.Second)

		stored, err := client.CoreV1().ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{})
		must.Succeed(t, err)
		kept := map[string]bool{}
		for _, item := range stored.Items {
			kept[item.Name] = true
		}
		for _, n := range writer.answered {
			if !kept[writeName("write", n)] {
				t.Errorf("the acknowledged write %d is lost", n)
			}
		}
		s.mustBeWhole(t)
		s.mustBeConfiguredFor(t, "v1.34.3")
		s.mustRun(t, "v1.34.3", "v1.12.1")
		mustBeApart(t)
		s.mustBeSettled(t)
	})
	soakStep(t, "a broken template stops at the first machine", func(t *testing.T) {
		s.rollToFaultAndBack(t, goodTemplate+"-broken", s.Bootstrap.Timeout, "this template is broken on purpose")
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

// rollToFaultAndBack rolls to a template that cannot make a node, and then takes the change back.
func (s *stack) rollToFaultAndBack(t *testing.T, template string, timeout spec.Duration, want ...string) {
	before, client := vms(t), s.client(t)
	controlPlanes := inPool(vmNames(t), spec.ControlPlanePool)
	s.Image.Template, s.Bootstrap.Timeout, timeout = template, timeout, s.Bootstrap.Timeout
	s.fails(t, upArgs(), append(want, "did not become a node", "Its last log lines")...)
	mustBeUntouched(t, before)
	if names := vmNames(t); len(names) != len(before)+1 {
		t.Fatalf("the roll should have made one VM: %v", names)
	}
	for _, vm := range before {
		awaitReadiness(t, client, vm.Name, true)
	}
	mustEqual(t, "etcd members", etcdMembers(t, controlPlanes[0]), controlPlanes)

	s.Image.Template, s.Bootstrap.Timeout = goodTemplate, timeout
	s.up(t)
	s.mustBeWhole(t)
	// Only the slot that was begun gets a new machine.
	mustBeUntouched(t, before[1:])
}

func (s *stack) mustBeConfiguredFor(t *testing.T, version string) {
	t.Helper()
	config, err := s.client(t).CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
	if must.Succeed(t, err); !strings.Contains(config.Data["ClusterConfiguration"], "kubernetesVersion: "+version) {
		t.Errorf("kubeadm's configuration is not for %s:\n%s", version, config.Data)
	}
}

// mustRun checks the version of every kubelet and of every pod of Kubernetes' own.
func (s *stack) mustRun(t *testing.T, version, coreDNS string) {
	t.Helper()
	client := s.client(t)
	for _, node := range listNodes(t, client) {
		if have := node.Status.NodeInfo.KubeletVersion; !strings.HasPrefix(have, version) {
			t.Errorf("%s runs %s", node.Name, have)
		}
	}
	eventually(t, 2*time.Minute, func(ctx context.Context) error {
		pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			image := pod.Spec.Containers[0].Image
			if strings.Contains(image, "/kube-") && !strings.HasSuffix(image, version) || strings.Contains(image, "/coredns") && !strings.HasSuffix(image, coreDNS) {
				return fmt.Errorf("%s runs %s", pod.Name, image)
			}
		}
		return nil
	})
}
