package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// newVolumes stands for mkfs and mount, since the lab's guests see no disks.
const newVolumes = `for dir in etcd kubelet containerd; do
	mkdir -p /var/lib/$dir
	mount -t tmpfs tmpfs /var/lib/$dir
	mkdir /var/lib/$dir/lost+found
done
echo "$SLIPWAY_NODE_NAME $SLIPWAY_ENDPOINT" >/root/variables`

// TestSoakInput gives a cluster settings that look harmless, and sees what its node makes of them.
func TestSoakInput(t *testing.T) {
	s := harness.SoakStack(t, "input", 1, 0)
	s.ControlPlane.APIServer.Args = map[string]spec.Text{"enable-admission-plugins": "PodNodeSelector"}
	harness.Setup(t, "create", func(t *testing.T) { s.Up(t) })

	harness.Step(t, "a list of admission plugins keeps NodeRestriction", func(t *testing.T) { mustRestrictNodes(t, s) })
	harness.Step(t, "a block outside config is refused", func(t *testing.T) { checkOutdentedBlock(t, s) })
	harness.Step(t, "a plan names a control plane that has lost NodeRestriction", func(t *testing.T) { checkLostRestriction(t, s) })
	s.Change(t, "a successor starts on new volumes", func(t *testing.T) {
		s.PreKubeadmCommands = []spec.Text{newVolumes}
		s.Up(t)
		s.MustBeWhole(t)
		node := harness.VMNames(t)[0]
		harness.MustShow(t, node, "cat /root/variables; stat -f -c %T /var/lib/etcd/member /var/lib/kubelet/pods /var/lib/containerd/io.containerd.metadata.v1.bolt | xargs",
			node+" "+s.Endpoint.Host, "tmpfs tmpfs tmpfs")
		mustRestrictNodes(t, s)
		if out := s.Pulumi(t, "preview", "--expect-no-changes"); strings.Contains(out, "runs without") {
			t.Errorf("the plan still warns:\n%s", out)
		}
	})
	s.Change(t, "a flag is given twice", func(t *testing.T) { checkRepeatedFlag(t, s) })
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

// mustRestrictNodes tries, as the node, to give it a label that only an administrator may set.
func mustRestrictNodes(t *testing.T, s *harness.Stack) {
	node, config := harness.VMNames(t)[0], s.RESTConfig(t)
	config.Impersonate = rest.ImpersonationConfig{UserName: "system:node:" + node, Groups: []string{"system:nodes"}}
	_, err := harness.ClientFor(t, config).CoreV1().Nodes().Patch(t.Context(), node, types.MergePatchType,
		[]byte(`{"metadata": {"labels": {"node-restriction.kubernetes.io/trusted": "true"}}}`),
		metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "not allowed to modify labels") {
		t.Errorf("the node's attempt to label itself ended with %v", err)
	}
	harness.MustShow(t, node, "grep admission-plugins /etc/kubernetes/manifests/kube-apiserver.yaml", "PodNodeSelector")
}

// checkOutdentedBlock puts the file where Pulumi finds it by itself, as a user's is.
func checkOutdentedBlock(t *testing.T, s *harness.Stack) {
	s.Save(t)
	text, err := os.ReadFile(s.File)
	must.Succeed(t, err)
	file := filepath.Join(harness.Root, "stacks", "Pulumi."+s.StackName+".yaml")
	must.Succeed(t, os.WriteFile(file, append(text, "\ndeletionProtection: true\n"...), 0o600))
	defer func() { must.Succeed(t, os.Remove(file)) }()

	before := harness.VMs(t)
	for _, line := range []string{"pulumi up --yes --skip-preview --non-interactive", "slipway plan", "slipway up --yes"} {
		words := strings.Fields(line + " --stack " + s.StackName)
		out, err := harness.Command(t, words[0], words[1:]...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "deletionProtection: is outside config") {
			t.Errorf("%s ended with %v:\n%s", line, err, out)
		}
	}
	harness.MustBeUntouched(t, before)
}

// checkLostRestriction gives the API server the flag that the first release gave it.
func checkLostRestriction(t *testing.T, s *harness.Stack) {
	node, client := harness.VMNames(t)[0], s.Client(t)
	harness.Lab(t, "vm", "exec", node, "--", "sh", "-c",
		"sed s/NodeRestriction,// /etc/kubernetes/manifests/kube-apiserver.yaml >/etc/kubernetes/edited && mv /etc/kubernetes/edited /etc/kubernetes/manifests/kube-apiserver.yaml")
	harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
		pod, err := client.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, "kube-apiserver-"+node, metav1.GetOptions{})
		if err == nil && (strings.Contains(pod.Spec.String(), "NodeRestriction") || len(pod.Status.ContainerStatuses) == 0 ||
			!pod.Status.ContainerStatuses[0].Ready) {
			return errors.New("the API server has not started again")
		}
		return err
	})
	if out := s.Pulumi(t, "preview", "--expect-no-changes"); !strings.Contains(out, node+" runs without NodeRestriction") {
		t.Errorf("the plan does not say so:\n%s", out)
	}
}

// checkRepeatedFlag has the API server answer two names, each with one of the certificates that the node has anyway.
func checkRepeatedFlag(t *testing.T, s *harness.Stack) {
	pair := func(name, host string) string {
		return "/etc/kubernetes/pki/" + name + ".crt,/etc/kubernetes/pki/" + name + ".key:" + host
	}
	s.PreKubeadmCommands = nil
	s.ControlPlane.APIServer.Args["tls-sni-cert-key"] = spec.Text(pair("front-proxy-client",
		"a.example.test") + "\n" + pair("apiserver-etcd-client", "b.example.test"))
	s.Up(t)
	for host, want := range map[string]string{
		"a.example.test": "front-proxy-client", "b.example.test": "kube-apiserver-etcd-client", "": "kube-apiserver",
	} {
		// Which certificate comes is the question, not whether it is good.
		dialer := tls.Dialer{Config: &tls.Config{ServerName: host, InsecureSkipVerify: true}}
		connection, err := dialer.DialContext(t.Context(), "tcp", s.Endpoint.HostPort())
		must.Succeed(t, err)
		if got := connection.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName; got != want {
			t.Errorf("%q is served with %s, want %s", host, got, want)
		}
		must.Succeed(t, connection.Close())
	}
}
