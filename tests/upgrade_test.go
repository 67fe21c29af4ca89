package tests

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestUpgrade(t *testing.T) {
	s := newStack(t, "upgrade", 3, 2)
	use := func(version, template string) func() {
		return func() { s.KubernetesVersion, s.Image.Template = spec.MustVersion(version), template }
	}
	step(t, "create at 1.33", func(t *testing.T) {
		s.useVersion("v1.33.4")
		s.up(t)
		s.mustBeWhole(t)
		mustRunEtcd(t, "3.5")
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
		s.upgradeUnderLoad(t, "v1.34.3", "v1.12.1")
		mustRunEtcd(t, "3.6")
	})
	soakStep(t, "a broken template stops at the first machine", func(t *testing.T) {
		s.rollToFaultAndBack(t, goodTemplate+"-broken", s.Bootstrap.Timeout, "this template is broken on purpose")
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

func TestSoakUpgradeEtcd(t *testing.T) {
	s := soakStack(t, "etcd", 3, 2)
	step(t, "create at 1.36", func(t *testing.T) {
		s.useVersion("v1.36.8")
		s.up(t)
		s.mustBeWhole(t)
		s.mustRun(t, "v1.36.8", "v1.14.2")
		mustRunEtcd(t, "3.6")
	})
	step(t, "a flag that the next etcd has dropped is refused", func(t *testing.T) {
		s.refuses(t, func() {
			s.useVersion("v1.37.3")
			s.ControlPlane.Etcd.Args = map[string]spec.Text{"experimental-compaction-batch-limit": "500"}
		}, upArgs(), "is a flag that etcd 3.7 dropped")
	})
	step(t, "the upgrade loses nothing and keeps serving", func(t *testing.T) {
		s.upgradeUnderLoad(t, "v1.37.3", "v1.14.6")
		mustRunEtcd(t, "3.7")
	})
	step(t, "the members' own versions refuse a way back", func(t *testing.T) {
		s.refuses(t, func() { s.ControlPlane.EtcdImageTag = "3.6.11-0" }, upArgs(), "would run etcd 3.6, which is a downgrade")
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

func TestSoakVendorBuild(t *testing.T) {
	const version = "v1.36.8+vmware.1"
	s := soakStack(t, "vendor", 1, 1)
	s.useVersion(version)
	s.up(t)
	s.mustBeWhole(t)
	s.mustBeConfiguredFor(t, version)
	s.mustRun(t, version, "v1.14.2")
	s.mustBeSettled(t)

	s.useVersion("v1.37.3")
	s.up(t)
	s.mustBeWhole(t)
	s.mustRun(t, "v1.37.3", "v1.14.6")
	s.destroy(t)
}

func (s *stack) useVersion(version string) {
	s.KubernetesVersion, s.Image.Template = spec.MustVersion(version), "debian-kube-"+version
}

// upgradeUnderLoad takes a cluster of five nodes to a version, while one client writes to the API and another fetches from an app.
func (s *stack) upgradeUnderLoad(t *testing.T, version, coreDNS string) {
	client := s.client(t)
	port := app{name: "web", replicas: 2}.deploy(t, client)
	s.useVersion(version)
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
	s.mustBeConfiguredFor(t, version)
	s.mustRun(t, version, coreDNS)
	mustBeApart(t)
	s.mustBeSettled(t)

	proxy, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kube-proxy", metav1.GetOptions{})
	if must.Succeed(t, err); !strings.Contains(proxy.Data["config.conf"], "\nmode: iptables\n") {
		t.Errorf("kube-proxy's mode is not stated:\n%s", proxy.Data["config.conf"])
	}
}

// mustRunEtcd asks each member for its own minor version, and for the one that they have agreed on.
func mustRunEtcd(t *testing.T, minor string) {
	t.Helper()
	const dir = "/etc/kubernetes/pki/etcd/"
	for _, name := range inPool(vmNames(t), spec.ControlPlanePool) {
		// The leader raises the agreed version some seconds after the last old member has gone.
		eventually(t, time.Minute, func(context.Context) error {
			have := decode[struct{ EtcdServer, EtcdCluster string }](t, run(t, "lab", "vm", "exec", name, "--",
				"curl", "-sS", "--max-time", "20", "--cacert", dir+"ca.crt", "--cert", dir+"healthcheck-client.crt", "--key", dir+"healthcheck-client.key",
				"https://localhost:2379/version"))
			if !strings.HasPrefix(have.EtcdServer, minor+".") || have.EtcdCluster != minor+".0" {
				return fmt.Errorf("%s has %+v, and should run etcd %s", name, have, minor)
			}
			return nil
		})
	}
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
	client, tag := s.client(t), spec.MustVersion(version).ImageTag()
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
			if strings.Contains(image, "/kube-") && !strings.HasSuffix(image, tag) || strings.Contains(image, "/coredns") && !strings.HasSuffix(image, coreDNS) {
				return fmt.Errorf("%s runs %s", pod.Name, image)
			}
		}
		return nil
	})
}
