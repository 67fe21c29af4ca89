package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

func TestUpgrade(t *testing.T) {
	s := harness.NewStack(t, "upgrade", 3, 2)
	identityFile := s.UseBackupDirectory(t)
	use := func(version, template string) func() {
		return func() { s.KubernetesVersion, s.Image.Template = spec.MustVersion(version), template }
	}
	harness.Setup(t, "create at 1.33", func(t *testing.T) {
		s.UseVersion("v1.33.4")
		s.Up(t)
		s.MustBeWhole(t)
		mustRunEtcd(t, "3.5")
	})
	harness.Step(t, "a skipped minor and a downgrade are refused", func(t *testing.T) {
		s.MustRefuse(t, use("v1.35.0", harness.GoodTemplate), harness.UpArgs(), "kubernetesVersion: v1.35.0 skips a minor version")
		s.MustRefuse(t, use("v1.32.9", harness.GoodTemplate), harness.UpArgs(), "kubernetesVersion: v1.32.9 is a downgrade")
	})
	harness.Step(t, "a template with another kubeadm leaves the cluster untouched", func(t *testing.T) {
		before := harness.VMs(t)
		use("v1.34.3", "debian-kube-v1.33.4")()
		s.MustFail(t, harness.UpArgs(), "has kubeadm v1.33.4, and kubernetesVersion is v1.34.3")
		harness.MustBeUntouched(t, before)
		mustBeConfiguredFor(t, s, "v1.33.4")
	})
	upgraded := harness.Step(t, "the upgrade loses nothing and keeps serving", func(t *testing.T) {
		upgradeUnderLoad(t, s, "v1.34.3", "v1.12.1")
		mustRunEtcd(t, "3.6")
	})
	harness.Step(t, "each attempt took a backup of the cluster as it was", func(t *testing.T) {
		mustHaveBackupsFrom(t, s, identityFile, "v1.33.4")
	}, upgraded)
	s.Change(t, "a broken template stops at the first machine", func(t *testing.T) {
		harness.OnlyInSoak(t)
		rollToFaultAndBack(t, s, harness.GoodTemplate+"-broken", s.Bootstrap.Timeout, "this template is broken on purpose")
	}, upgraded)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

func TestSoakUpgradeEtcd(t *testing.T) {
	s := harness.SoakStack(t, "etcd", 3, 2)
	harness.Setup(t, "create at 1.36", func(t *testing.T) {
		s.UseVersion("v1.36.8")
		s.Up(t)
		s.MustBeWhole(t)
		mustRun(t, s, "v1.36.8", "v1.14.2")
		mustRunEtcd(t, "3.6")
	})
	harness.Step(t, "a flag that the next etcd has dropped is refused", func(t *testing.T) {
		s.MustRefuse(t, func() {
			s.UseVersion("v1.37.3")
			s.ControlPlane.Etcd.Args = map[string]spec.Text{"experimental-compaction-batch-limit": "500"}
		}, harness.UpArgs(), "is a flag that etcd 3.7 dropped")
	})
	upgraded := harness.Step(t, "the upgrade loses nothing and keeps serving", func(t *testing.T) {
		upgradeUnderLoad(t, s, "v1.37.3", "v1.14.6")
		mustRunEtcd(t, "3.7")
	})
	harness.Step(t, "the members' own versions refuse a way back", func(t *testing.T) {
		s.MustRefuse(t, func() { s.ControlPlane.EtcdImageTag = "3.6.11-0" }, harness.UpArgs(), "would run etcd 3.6, which is a downgrade")
	}, upgraded)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

func TestSoakVendorBuild(t *testing.T) {
	const version = "v1.36.8+vmware.1"
	s := harness.SoakStack(t, "vendor", 1, 1)
	s.UseVersion(version)
	s.Up(t)
	s.MustBeWhole(t)
	mustBeConfiguredFor(t, s, version)
	mustRun(t, s, version, "v1.14.2")
	s.MustBeSettled(t)

	s.UseVersion("v1.37.3")
	s.Up(t)
	s.MustBeWhole(t)
	mustRun(t, s, "v1.37.3", "v1.14.6")
	s.Destroy(t)
}

// upgradeUnderLoad takes a cluster of five nodes to a version, while one client writes to the API and another fetches from an app.
func upgradeUnderLoad(t *testing.T, s *harness.Stack, version, coreDNS string) {
	client := s.Client(t)
	port := harness.App{Name: "web", Replicas: 2}.Deploy(t, client)
	s.UseVersion(version)
	if preview := s.Pulumi(t, "preview"); !strings.Contains(preview, "+-15 to replace") {
		t.Errorf("the preview should replace five machines, VMs and nodes:\n%s", preview)
	}

	writer, fetcher := harness.StartWriter(t, client, "write"), harness.StartFetcher(t, fmt.Sprintf("http://%s:%d", s.Endpoint.Host, port))
	s.Up(t)
	writer.Finish(t, "API writes", 2*time.Second)
	fetcher.Finish(t, "the app", 2*time.Second)

	stored, err := client.CoreV1().ConfigMaps(harness.Namespace).List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	kept := map[string]bool{}
	for _, item := range stored.Items {
		kept[item.Name] = true
	}
	for _, n := range writer.Answered {
		if !kept[harness.WriteName("write", n)] {
			t.Errorf("the acknowledged write %d is lost", n)
		}
	}
	s.MustBeWhole(t)
	mustBeConfiguredFor(t, s, version)
	mustRun(t, s, version, coreDNS)
	harness.MustBeApart(t)
	s.MustBeSettled(t)

	proxy, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kube-proxy", metav1.GetOptions{})
	must.Succeed(t, err)
	if !strings.Contains(proxy.Data["config.conf"], "\nmode: iptables\n") {
		t.Errorf("kube-proxy's mode is not stated:\n%s", proxy.Data["config.conf"])
	}
}

// mustRunEtcd asks each member for its own minor version, and for the one that they have agreed on.
func mustRunEtcd(t *testing.T, minor string) {
	t.Helper()
	const dir = "/etc/kubernetes/pki/etcd/"
	for _, name := range harness.InPool(harness.VMNames(t), spec.ControlPlanePool) {
		// The leader moves to the new agreed version some seconds after the last old member has gone.
		harness.Eventually(t, time.Minute, func(context.Context) error {
			have := harness.Decode[struct{ EtcdServer, EtcdCluster string }](t, harness.Run(t, "lab", "vm", "exec", name, "--",
				"curl", "-sS", "--max-time", "20", "--cacert", dir+"ca.crt", "--cert", dir+"healthcheck-client.crt", "--key",
				dir+"healthcheck-client.key",
				"https://localhost:2379/version"))
			if !strings.HasPrefix(have.EtcdServer, minor+".") || have.EtcdCluster != minor+".0" {
				return fmt.Errorf("%s has %+v, and should run etcd %s", name, have, minor)
			}
			return nil
		})
	}
}

// rollToFaultAndBack rolls to a template that cannot make a node, and then takes the change back.
func rollToFaultAndBack(t *testing.T, s *harness.Stack, template string, timeout spec.Duration, want ...string) {
	before, client := harness.VMs(t), s.Client(t)
	controlPlanes := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)
	s.Image.Template, s.Bootstrap.Timeout, timeout = template, timeout, s.Bootstrap.Timeout
	s.MustFail(t, harness.UpArgs(), append(want, "did not become a node", "Its last log lines")...)
	harness.MustBeUntouched(t, before)
	if names := harness.VMNames(t); len(names) != len(before)+1 {
		t.Fatalf("the roll should have made one VM: %v", names)
	}
	for _, vm := range before {
		harness.AwaitReadiness(t, client, vm.Name, true)
	}
	harness.MustEqual(t, "etcd members", harness.EtcdMembers(t, controlPlanes[0]), controlPlanes)

	s.Image.Template, s.Bootstrap.Timeout = harness.GoodTemplate, timeout
	s.Up(t)
	s.MustBeWhole(t)
	// Only the slot that was begun gets a new machine.
	harness.MustBeUntouched(t, before[1:])
}

func mustBeConfiguredFor(t *testing.T, s *harness.Stack, version string) {
	t.Helper()
	config, err := s.Client(t).CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
	must.Succeed(t, err)
	if !strings.Contains(config.Data["ClusterConfiguration"], "kubernetesVersion: "+version) {
		t.Errorf("kubeadm's configuration is not for %s:\n%s", version, config.Data)
	}
}

// mustRun checks the version of every kubelet and of every pod of Kubernetes' own.
func mustRun(t *testing.T, s *harness.Stack, version, coreDNS string) {
	t.Helper()
	client, tag := s.Client(t), spec.MustVersion(version).ImageTag()
	for _, node := range harness.ListNodes(t, client) {
		if have := node.Status.NodeInfo.KubeletVersion; !strings.HasPrefix(have, version) {
			t.Errorf("%s runs %s", node.Name, have)
		}
	}
	harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
		pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			image := pod.Spec.Containers[0].Image
			if strings.Contains(image, "/kube-") && !strings.HasSuffix(image, tag) ||
				strings.Contains(image, "/coredns") && !strings.HasSuffix(image, coreDNS) {
				return fmt.Errorf("%s runs %s", pod.Name, image)
			}
		}
		return nil
	})
}
