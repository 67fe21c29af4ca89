package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const awkwardText = "  it's \"" + harness.Confidential + "\", $(touch /ran) `id` \\n\n\t#: {a: [b]}\n\n"

func addExtras(s *harness.Stack) {
	s.Files = []spec.File{{Path: "/etc/a dir/it's.txt", Mode: "0640"}}
	s.Secrets = map[string]spec.Text{"files[0].content": awkwardText}
	s.PreKubeadmCommands = []spec.Text{`cat "/etc/a dir/it's.txt"; [ -e /etc/kubernetes/kubelet.conf ] || echo before, >>/root/order`}
	s.PostKubeadmCommands = []spec.Text{"[ -e /etc/kubernetes/kubelet.conf ]\necho after >>/root/order"}
	s.Kubelet.Args = map[string]spec.Text{"max-pods": "77"}
	s.ControlPlane.APIServer = spec.Component{
		Program: spec.Program{Args: map[string]spec.Text{"event-ttl": "2h0m0s"}},
		Mounts:  []spec.Mount{{Path: "/etc/a dir"}},
	}
	s.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": "4294967296"}
}

func checkExtras(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	for _, node := range harness.ListNodes(t, client) {
		inGuest := func(args ...string) string {
			return string(harness.Run(t, "lab", append([]string{"vm", "exec", node.Name, "--"}, args...)...))
		}
		path := s.Files[0].Path
		if text, mode := inGuest("cat", path), inGuest("stat", "-c", "%a", path); text != awkwardText || mode != "640\n" {
			t.Errorf("%s has %q with the mode %s", node.Name, text, mode)
		}
		if order := inGuest("sh", "-c", "cat /root/order; [ ! -e /ran ]"); order != "before,\nafter\n" {
			t.Errorf("the commands on %s wrote %q", node.Name, order)
		}
		if pods := node.Status.Capacity.Pods().Value(); pods != 77 {
			t.Errorf("%s has room for %d pods", node.Name, pods)
		}
	}
	controlPlane := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0]
	for pod, parts := range map[string][]string{
		"kube-apiserver-": {"--event-ttl=2h0m0s", "MountPath:/etc/a dir"}, "etcd-": {"--quota-backend-bytes=4294967296"},
	} {
		found, err := client.CoreV1().Pods(metav1.NamespaceSystem).Get(t.Context(), pod+controlPlane, metav1.GetOptions{})
		must.Succeed(t, err)
		for _, part := range parts {
			if !strings.Contains(found.Spec.Containers[0].String(), part) {
				t.Errorf("%s lacks %s", found.Name, part)
			}
		}
	}

	harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
	s.MustNotLeakToOperator(t)
}
