package tests

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	// confidential is in each secret setting that a test makes up.
	confidential = "Mauve-Heron-41"
	awkwardText  = "  it's \"" + confidential + "\", $(touch /ran) `id` \\n\n\t#: {a: [b]}\n\n"
)

func (s *stack) addExtras() {
	s.Files = []spec.File{{Path: "/etc/a dir/it's.txt", Mode: "0640"}}
	s.secrets = map[string]spec.Text{"files[0].content": awkwardText}
	s.PreKubeadmCommands = []spec.Text{`cat "/etc/a dir/it's.txt"; [ -e /etc/kubernetes/kubelet.conf ] || echo before, >>/root/order`}
	s.PostKubeadmCommands = []spec.Text{"[ -e /etc/kubernetes/kubelet.conf ]\necho after >>/root/order"}
	s.Kubelet.Args = map[string]spec.Text{"max-pods": "77"}
	s.ControlPlane.APIServer = spec.Component{
		Program: spec.Program{Args: map[string]spec.Text{"event-ttl": "2h0m0s"}},
		Mounts:  []spec.Mount{{Path: "/etc/a dir"}},
	}
	s.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": "4294967296"}
}

func (s *stack) checkExtras(t *testing.T) {
	client := s.client(t)
	for _, node := range listNodes(t, client) {
		inGuest := func(args ...string) string {
			return string(run(t, "lab", append([]string{"vm", "exec", node.Name, "--"}, args...)...))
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
	controlPlane := inPool(vmNames(t), spec.ControlPlanePool)[0]
	for pod, parts := range map[string][]string{"kube-apiserver-": {"--event-ttl=2h0m0s", "MountPath:/etc/a dir"}, "etcd-": {"--quota-backend-bytes=4294967296"}} {
		found, err := client.CoreV1().Pods(metav1.NamespaceSystem).Get(t.Context(), pod+controlPlane, metav1.GetOptions{})
		must.Succeed(t, err)
		for _, part := range parts {
			if !strings.Contains(found.Spec.Containers[0].String(), part) {
				t.Errorf("%s lacks %s", found.Name, part)
			}
		}
	}

	mustEqual(t, "guestinfo with a secret", s.leaksInGuestinfo(t), nil)
	s.mustNotLeakToOperator(t)
}
