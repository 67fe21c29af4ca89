package kube

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestReadKeysLeavesNoPod(t *testing.T) {
	want, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	want.ID = ""
	encryption, err := kubeadm.Encryption(want.SecretsKey)
	must.Succeed(t, err)
	for name, c := range map[string]struct{ file, content, complaint string }{
		"sound":            {},
		"a missing file":   {"etcd/ca.key", "", "no such file"},
		"another CA's key": {"ca.key", want.Etcd.Key, "ca.key is not the key"},
		"another signer":   {"sa.key", want.Etcd.Key, "sa.key is not the key"},
		"edited":           {"encryption.yaml", "resources: []", "not as Slipway wrote it"},
	} {
		t.Run(name, func(t *testing.T) {
			disk := map[string]string{
				"ca.crt": want.Kubernetes.Certificate, "ca.key": want.Kubernetes.Key, "etcd/ca.crt": want.Etcd.Certificate, "etcd/ca.key": want.Etcd.Key,
				"front-proxy-ca.crt": want.FrontProxy.Certificate, "front-proxy-ca.key": want.FrontProxy.Key,
				"sa.pub": want.ServiceAccount.Public, "sa.key": want.ServiceAccount.Key, "encryption.yaml": string(encryption),
			}
			disk[c.file] = c.content
			node := newNode(corev1.ConditionTrue)
			etcd := &corev1.Pod{ObjectMeta: inSystem("etcd-" + node.Name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "etcd:3"}}}}
			// The last is what a killed run leaves.
			client, api := newClient(node, etcd, &corev1.Pod{ObjectMeta: inSystem(keysPod)})
			api.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
				pod := action.(clienttesting.CreateAction).GetObject().(*corev1.Pod)
				if container := pod.Spec.Containers[0]; pod.Spec.NodeName != node.Name || container.Image != "etcd:3" ||
					container.Command[0] != "/usr/bin/sleep" {
					t.Errorf("the pod is %+v", pod.Spec)
				}
				pod.Status.Phase = corev1.PodRunning
				return false, nil, nil
			})
			got, err := client.readKeys(t.Context(), node.Name, func(_ context.Context, path string) ([]byte, error) {
				if content := disk[strings.TrimPrefix(path, kubeadm.PKIDirectory+"/")]; content != "" {
					return []byte(content), nil
				}
				return nil, errors.New("no such file")
			})
			if c.complaint != "" {
				must.Fail(t, err, c.complaint)
			} else if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("the keys differ, with %v", err)
			}
			_, err = api.CoreV1().Pods(metav1.NamespaceSystem).Get(t.Context(), keysPod, metav1.GetOptions{})
			must.Fail(t, err, "not found")
		})
	}
}

func TestKeysDoNotTravelToAnUnverifiedServer(t *testing.T) {
	for _, cluster := range []string{"{server: 'https://127.0.0.1:1', insecure-skip-tls-verify: true}", "{server: 'http://127.0.0.1:1'}"} {
		path := filepath.Join(t.TempDir(), "config")
		text := "apiVersion: v1\nkind: Config\ncurrent-context: a\ncontexts: [{name: a, context: {cluster: a}}]\n" +
			"clusters: [{name: a, cluster: " + cluster + "}]"
		must.Succeed(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := AsAdministrator(t.Context(), path)
		must.Fail(t, err, "does not verify")
	}
}
