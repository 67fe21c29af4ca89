package maintenance_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	year          = 365 * 24 * time.Hour
	kubeletPEM    = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	kubeletConfig = "root/etc/kubernetes/kubelet.conf"
	kubeletUser   = "users:\n- user:\n    client-certificate: " + kubeletPEM + "\n    client-key: " + kubeletPEM + "\n"
)

// agedNode has certificates that were issued some time ago, and a kubeadm that replaces them.
type agedNode struct {
	*guesttest.Guest
	t         *testing.T
	authority pki.Pair
}

func newAgedNode(t *testing.T, controlPlaneAge, kubeletAge time.Duration) agedNode {
	identity, err := pki.NewIdentity(time.Now().Add(-3 * year))
	must.Succeed(t, err)
	n := agedNode{Guest: guesttest.New(t), t: t, authority: identity.Kubernetes}
	for _, name := range strings.Fields("apiserver apiserver-etcd-client apiserver-kubelet-client front-proxy-client " +
		"etcd/server etcd/peer etcd/healthcheck-client") {
		n.Write("root/etc/kubernetes/pki/"+name+".crt", n.issue(controlPlaneAge).Certificate)
	}
	kubelet := n.issue(kubeletAge)
	n.Write("root"+kubeletPEM, kubelet.Certificate+kubelet.Key)
	n.Write(kubeletConfig, kubeletUser)
	n.Write("renewed.crt", n.issue(0).Certificate)
	n.Kubeadm(`for file in etc/kubernetes/pki/*.crt etc/kubernetes/pki/etcd/*.crt; do cat "$GUEST/renewed.crt" >"$file"; done`)
	n.Fake("ctr", `case $3 in containers) echo running exited ;; *) [ "$7" = running ] ;; esac`)
	ln, err := exec.LookPath("ln")
	must.Succeed(t, err)
	must.Succeed(t, os.Symlink(ln, n.Path("bin/ln")))
	return n
}

func (n agedNode) issue(age time.Duration) pki.Pair {
	pair, err := n.authority.IssueClient("someone", "", time.Now().Add(-age), year)
	must.Succeed(n.t, err)
	return pair
}

func (n agedNode) renew(kubeadmConfig []byte) (maintenance.Expiries, error) {
	renewal := maintenance.Renewal{Node: "prod-cp-0-g1", Kubelet: n.issue(0), KubeadmConfig: kubeadmConfig}
	answer, err := maintenancetest.Run(n.t, n.Guest, renewal.Request())
	if err != nil {
		return maintenance.Expiries{}, err
	}
	if strings.Contains(string(answer), "PRIVATE") {
		n.t.Error("the answer holds a key")
	}
	return renewal.Expiries(answer)
}

func (n agedNode) wantCalls(prefix string, want int) {
	n.t.Helper()
	if calls := n.Calls(prefix); len(calls) != want {
		n.t.Errorf("got %q, want %d calls of %s", calls, want, prefix)
	}
}

func isNew(expiry time.Time) bool { return time.Until(expiry) > year-time.Hour }

func TestAnExpiredControlPlaneIsRenewedAndRestartedOnce(t *testing.T) {
	n := newAgedNode(t, 2*year, 2*year)
	for range 2 {
		expiries, err := n.renew([]byte("settings"))
		must.Succeed(t, err)
		if !isNew(expiries.APIServer) || !isNew(expiries.Kubelet) {
			t.Errorf("the dates are %v", expiries)
		}
	}
	n.wantCalls("kubeadm certs renew all --config work/files/kubeadm.yaml", 1)
	n.wantCalls("ctr -n k8s.io tasks kill --signal SIGKILL running", 5)
	n.wantCalls("systemctl restart kubelet", 1)
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip"} {
		names := func(call string) bool { return strings.Contains(call, `"`+program+`-prod-cp-0-g1"`) }
		if !slices.ContainsFunc(n.Calls("ctr"), names) {
			t.Errorf("%s was not restarted", program)
		}
	}
	if _, err := os.Readlink(n.Path("root" + kubeletPEM)); err != nil {
		t.Errorf("the kubelet could not rotate its certificate again: %v", err)
	}
}

func TestARenewalThatWasCutShortStillRestartsEverything(t *testing.T) {
	n := newAgedNode(t, 2*year, 0)
	n.Fake("systemctl", "echo no such unit >&2; exit 1")
	_, err := n.renew([]byte("settings"))
	must.Fail(t, err, "no such unit")
	n.Fake("systemctl", "")
	_, err = n.renew([]byte("settings"))
	must.Succeed(t, err)
	n.wantCalls("systemctl restart kubelet", 2)
}

func TestAWorkerTakesANewCertificateOnlyIfItsOwnHasExpired(t *testing.T) {
	for age, restarts := range map[time.Duration]int{year / 2: 0, year - time.Minute: 1, 2 * year: 1} {
		n := newAgedNode(t, 2*year, age)
		expiries, err := n.renew(nil)
		must.Succeed(t, err)
		if isNew(expiries.Kubelet) != (restarts == 1) || !expiries.APIServer.IsZero() {
			t.Errorf("after %s the dates are %v", age, expiries)
		}
		n.wantCalls("systemctl restart kubelet", restarts)
		n.wantCalls("kubeadm", 0)
		n.wantCalls("ctr", 0)
	}
}

func TestAKubeconfigThatHoldsItsCertificateGetsTheFile(t *testing.T) {
	n := newAgedNode(t, 0, 0)
	must.Succeed(t, os.RemoveAll(n.Path("root/var")))
	n.Write(kubeletConfig, "users:\n- user:\n    client-certificate-data: QUJD\n    client-key-data: REVG\n")
	expiries, err := n.renew(nil)
	must.Succeed(t, err)
	if got := n.Read(kubeletConfig); got != kubeletUser || !isNew(expiries.Kubelet) {
		t.Errorf("the certificate lasts until %s, and the kubeconfig is\n%s", expiries.Kubelet, got)
	}
}
