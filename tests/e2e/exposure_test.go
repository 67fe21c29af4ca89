package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// podFlags has one flag for the API server, the controller manager, the scheduler and etcd.
var podFlags = []string{"event-ttl=2h3m0s", "terminated-pod-gc-threshold=4321", "kube-api-burst=123", "quota-backend-bytes=3221225472"}

// TestSoakExposure looks for what a cluster's flags, commands and charts could give away, change or destroy unasked.
func TestSoakExposure(t *testing.T) {
	s := harness.SoakStack(t, "exposure", 1, 0)
	cp := &s.ControlPlane
	cp.Schedulable = true
	for i, program := range []*spec.Program{&cp.APIServer.Program, &cp.ControllerManager.Program, &cp.Scheduler.Program, &cp.Etcd} {
		name, value, _ := strings.Cut(podFlags[i], "=")
		program.Args = map[string]spec.Text{name: spec.Text(value)}
	}
	s.Secrets = map[string]spec.Text{
		"preKubeadmCommands[0]":  "echo before " + harness.Confidential,
		"postKubeadmCommands[0]": "echo after " + harness.Confidential + " >&2",
	}
	s.Addons = map[string]spec.Addon{"store": {Chart: &spec.Chart{Name: "./tests/testdata/hooked"}}}
	s.CNI = spec.CNI{Type: spec.CNIChart, Chart: &spec.Chart{
		Name: "flannel", Repository: "https://flannel-io.github.io/flannel", Version: "v0.28.3", Namespace: "kube-flannel",
	}}
	s.Up(t)

	harness.Step(t, "only the control plane has its flags", func(t *testing.T) { mustKeepFlagsToItself(t, s) })
	s.Change(t, "flags that the first release stored go with the next update", func(t *testing.T) { storeFlagAndUpdate(t, s) })
	s.Change(t, "a removed chart runs no delete hook", func(t *testing.T) { removeHookedChart(t, s) })
	s.Change(t, "a chart with no version is not upgraded", func(t *testing.T) {
		// The repository has a newer one.
		s.CNI.Chart.Version = ""
		s.Up(t)
		harness.MustEqual(t, "Helm's records", helmRecords(t, s.Client(t), "cni"), []string{"1 deployed"})
	})
	s.Change(t, "a control plane that joins gets its flags", func(t *testing.T) {
		old := harness.VMNames(t)
		s.Replace = old
		s.Up(t)
		s.Replace = nil
		if harness.VMNames(t)[0] == old[0] {
			t.Fatalf("%s was not replaced", old[0])
		}
		mustKeepFlagsToItself(t, s)
	})
	harness.Step(t, "what commands print stays on the node", func(t *testing.T) {
		harness.MustShow(t, harness.VMNames(t)[0], "cat /var/lib/slipway/commands.log", "before "+harness.Confidential,
			"after "+harness.Confidential)
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
		s.MustNotLeakToOperator(t)
		file := filepath.Join(t.TempDir(), "bundle.tar.gz")
		s.Slipway(t, "bundle", file)
		bundle, err := os.ReadFile(file)
		must.Succeed(t, err)
		if harness.FindSecret(bundle, []string{"[pre-kubeadm]", "[post-kubeadm]"}) == "" {
			t.Error("the bundle lacks the agent's log")
		}
		if found := harness.FindSecret(bundle, []string{harness.Confidential}); found != "" {
			t.Errorf("the bundle has %q", found)
		}
	})
	s.Destroy(t)
}

func kubeadmConfig(t *testing.T, s *harness.Stack) *corev1.ConfigMap {
	t.Helper()
	stored, err := s.Client(t).CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
	must.Succeed(t, err)
	return stored
}

func mustKeepFlagsToItself(t *testing.T, s *harness.Stack) {
	t.Helper()
	// A process may end while it is read.
	harness.MustShow(t, harness.VMNames(t)[0], `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`, podFlags...)
	shared := kubeadmConfig(t, s).Data["ClusterConfiguration"]
	for _, flag := range podFlags {
		if name, value, _ := strings.Cut(flag, "="); strings.Contains(shared, name) || strings.Contains(shared, value) {
			t.Errorf("every node can read --%s in\n%s", name, shared)
		}
	}
}

func storeFlagAndUpdate(t *testing.T, s *harness.Stack) {
	const none, one = "scheduler: {}", "scheduler: {extraArgs: [{name: kube-api-burst, value: '123'}]}"
	stored, before := kubeadmConfig(t, s), harness.VMs(t)
	text := stored.Data["ClusterConfiguration"]
	stored.Data["ClusterConfiguration"] = strings.Replace(text, none, "", 1) + "\n" + one + "\n"
	_, err := s.Client(t).CoreV1().ConfigMaps(metav1.NamespaceSystem).Update(t.Context(), stored, metav1.UpdateOptions{})
	must.Succeed(t, err)
	s.Up(t)
	mustKeepFlagsToItself(t, s)
	harness.MustBeUntouched(t, before)
	s.MustBeSettled(t)
}

func removeHookedChart(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	// A chart's controller would register this, and a delete hook remove it.
	_, err := client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "store"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "store.example.test",
			ClientConfig: admissionv1.WebhookClientConfig{
				Service: &admissionv1.ServiceReference{Namespace: "store", Name: "webhook"},
			},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
	defer watchObjects(t, client, "/api/v1/namespaces/store/persistentvolumeclaims/data", "/api/v1/persistentvolumes/hooked")()

	s.Addons = nil
	harness.WantSaid(t, s.Up(t), "the delete hooks of store/store", "delete ValidatingWebhookConfiguration store")
	for _, path := range []string{
		"/api/v1/namespaces/store/configmaps/ran",
		"/api/v1/namespaces/store/services/webhook",
		"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/store",
	} {
		if uidAt(t, client, path) != "" {
			t.Errorf("the cluster has %s", path)
		}
	}
	harness.MustEqual(t, "Helm's records", helmRecords(t, client, "store"), nil)
}
