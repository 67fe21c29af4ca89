package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// logNodesOnFailure shows the journals, and the end of the control plane's logs.
func logNodesOnFailure(t *testing.T) {
	if !t.Failed() {
		return
	}
	const script = `journalctl --no-pager -n 40 -u slipway-maintenance; journalctl --no-pager -n 40 -u kubelet
		ls -l /var/lib/kubelet/pki; grep quota /etc/kubernetes/manifests/etcd.yaml; ctr -n k8s.io tasks list
		tail -n 8 /var/log/pods/kube-system_*/*/*.log | cut -c 1-300`
	for _, name := range harness.VMNames(t) {
		out, err := harness.Command(t, "lab", "vm", "exec", name, "--", "sh", "-c", script).CombinedOutput()
		t.Logf("%s (%v):\n%s", name, err, out)
	}
}

// TestSoakExpiredCertificates keeps a cluster off for longer than its certificates last, the kubelets' too.
func TestSoakExpiredCertificates(t *testing.T) {
	const kubeletLife = 2 * time.Minute
	s := harness.SoakStack(t, "expired", 1, 1)
	s.Certificates = spec.Certificates{Validity: spec.Duration(3 * time.Minute), RenewBefore: spec.Duration(time.Minute)}
	s.ControlPlane.ControllerManager.Args = map[string]spec.Text{"cluster-signing-duration": spec.Text(kubeletLife.String())}
	s.Up(t)
	defer logNodesOnFailure(t)
	r, names := newRescue(t, s), harness.VMNames(t)
	controlPlane, worker := r.controlPlane(t), harness.InPool(names, "general")[0]

	harness.Setup(t, "the cluster is off until all has expired", func(t *testing.T) {
		must.Succeed(t, harness.PutConfigMap(t.Context(), s.Client(t), "precious"))
		for _, name := range names {
			harness.Lab(t, "vm", "off", name)
		}
		kubeletsExpire := time.Now().Add(kubeletLife)
		time.Sleep(time.Until(s.Outputs(t).CertificateExpiry[controlPlane]))
		time.Sleep(time.Until(kubeletsExpire))
		for _, name := range names {
			harness.Lab(t, "vm", "on", name)
		}
		s.Certificates = spec.Certificates{}
	})
	harness.Step(t, "a preview names the renewal and makes none", func(t *testing.T) {
		harness.WantSaid(t, s.Pulumi(t, "preview"), "renew the expired certificates of "+controlPlane, "if it has expired, on "+worker)
		const check = "openssl x509 -noout -checkend 0 -in /var/lib/kubelet/pki/kubelet-client-current.pem || true"
		for _, name := range names {
			harness.MustShow(t, name, check, "Certificate will expire")
		}
	})
	renewed := harness.Step(t, "an ordinary update renews them in place", func(t *testing.T) {
		out := string(r.Exits(t, 0, "up --yes"))
		t.Log(out)
		harness.WantSaid(t, out, "no machine changes", "renew the expired certificates of "+controlPlane)
		harness.MustEqual(t, "VMs", harness.VMNames(t), names)
	})
	harness.Step(t, "the new kubeconfig, the worker and its pods work", func(t *testing.T) {
		client := s.Client(t)
		harness.MustHaveConfigMap(t, client, "precious")
		app := harness.App{Name: "after", Replicas: 1, Node: worker}
		app.Deploy(t, client)
		// This takes the pod network, kube-proxy, CoreDNS and the kubelet's logs.
		if answer := harness.FetchFrom(t, client, worker, app); !strings.Contains(answer, app.Name) {
			t.Errorf("the app answers %q", answer)
		}
	}, renewed)
	harness.Step(t, "the dates are recorded, and nothing is left to do", func(t *testing.T) {
		for name, expiry := range s.Outputs(t).CertificateExpiry {
			if time.Until(expiry) < 364*24*time.Hour {
				t.Errorf("the certificate of %s expires on %s", name, expiry)
			}
		}
		s.Pulumi(t, "preview", "--expect-no-changes")
	}, renewed)
}

// TestSoakRaiseQuota has one member, and kube-vip, whose address goes when etcd is full.
func TestSoakRaiseQuota(t *testing.T) {
	const flag = "quota-backend-bytes"
	s := harness.SoakStack(t, "quota", 1, 0)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: s.Endpoint.Host}
	s.ControlPlane.Etcd.Args = map[string]spec.Text{flag: smallQuota}
	s.Up(t)
	defer logNodesOnFailure(t)
	r := newRescue(t, s)
	old := r.controlPlane(t)

	harness.Setup(t, "etcd fills up", r.fillEtcd)
	harness.Step(t, "a quota that is still too small is refused", func(t *testing.T) {
		s.ControlPlane.Etcd.Args[flag] = "25165825"
		s.MustFail(t, harness.UpArgs(), spec.EtcdQuotaField, "set it to at least")
		harness.MustShow(t, old, "cat /etc/kubernetes/manifests/etcd.yaml", flag+"="+smallQuota)
	})
	harness.Step(t, "an update with no preview raises it, and then rolls", func(t *testing.T) {
		s.ControlPlane.Etcd.Args[flag] = "1073741824"
		t.Log(s.Up(t))
		now, client := r.controlPlane(t), s.Client(t)
		if now == old {
			t.Errorf("%s was not replaced", old)
		}
		harness.MustShow(t, now, "cat /etc/kubernetes/manifests/etcd.yaml", flag+"=1073741824")
		harness.MustHaveConfigMap(t, client, "filler-3")
		must.Succeed(t, harness.PutConfigMap(t.Context(), client, "room-again"))
	})
}
