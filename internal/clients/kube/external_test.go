package kube

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

// kubeconfigFor has a context before the current one.
func kubeconfigFor(server, authority, settings string) string {
	return fmt.Sprintf(`
current-context: b
contexts: [{name: a, context: {cluster: a, user: b}}, {name: b, context: {cluster: b, user: b}}]
users: [{name: b, user: {token: hunter2}}]
clusters:
- {name: a, cluster: {server: "https://wrong.example.test"}}
- {name: b, cluster: {server: %q, certificate-authority-data: %q, %s}}
`, server, base64.StdEncoding.EncodeToString([]byte(authority)), settings)
}

func TestAnExternalAPIAddressIsItsServerAndItsAuthoritysKey(t *testing.T) {
	const host = "api.example.test"
	authority := spectest.Authority(t)
	digests := map[string]bool{}
	for _, test := range []struct {
		server, authority, settings string
		port, digests               int
	}{
		{"https://" + host, authority, "", 443, 1},
		{"https://" + host + ":6443/", authority + spectest.Authority(t), "tls-server-name: " + host, 6443, 1},
		{"https://" + host, spectest.Authority(t), "", 443, 2},
	} {
		got, err := ParseExternal(kubeconfigFor(test.server, test.authority, test.settings))
		must.Succeed(t, err)
		digests[got.APIAddress.Authority] = true
		if got.APIAddress.Host != host || got.APIAddress.PublicHost != host ||
			got.APIAddress.Port != test.port || got.Authority != test.authority || len(digests) != test.digests {
			t.Errorf("%s: got %+v", test.server, got.APIAddress)
		}
	}
}

func TestAKubeconfigThatNodesCouldNotUseIsRefusedUnquoted(t *testing.T) {
	const server, indirect = "https://api.example.test", "does not lead straight"
	authority := spectest.Authority(t)
	for kubeconfig, want := range map[string]string{
		"/home/hunter2/config":        "cannot be read",
		"users: [{token: hunter2":     "cannot be read",
		kubeconfigFor(server, "", ""): "no certificate-authority-data",
		kubeconfigFor(server, authority, "insecure-skip-tls-verify: true"): "no certificate-authority-data",
		kubeconfigFor(server+"/clusters/a", authority, ""):                 indirect,
		kubeconfigFor("https://a:hunter2@api.example.test", authority, ""): indirect,
		kubeconfigFor(server, authority, "tls-server-name: other.test"):    indirect,
		kubeconfigFor(server+":65536", authority, ""):                      "port out of range",
	} {
		_, err := ParseExternal(kubeconfig)
		if problem, ok := errors.AsType[spec.Problem](err); !ok || problem.Field != spec.ExternalField ||
			!strings.Contains(problem.Message, want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnExternalClientSignsInAndReadsAVendorsVersion(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2" || r.URL.Path != "/version" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = w.Write([]byte(`{"gitVersion": "v1.33.4-vendor.2+abc"}`))
	}))
	defer server.Close()
	external, err := ParseExternal(kubeconfigFor(server.URL,
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), ""))
	must.Succeed(t, err)
	client, err := external.Client("id")
	must.Succeed(t, err)
	if got, err := client.Version(t.Context()); err != nil || got != spec.MustVersion("v1.33.4") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAControlPlaneIsJoinableOnceItHasBothConfigMaps(t *testing.T) {
	kubeadm := &corev1.ConfigMap{ObjectMeta: inSystem("kubeadm-config")}
	kubelet := &corev1.ConfigMap{ObjectMeta: inSystem("kubelet-config")}
	for missing, present := range map[string]*corev1.ConfigMap{kubeadm.Name: kubelet, kubelet.Name: kubeadm} {
		c, _ := newClient(present)
		must.Fail(t, c.CheckJoinable(t.Context()), "kube-system/"+missing)
	}
	c, _ := newClient(kubeadm, kubelet)
	must.Succeed(t, c.CheckJoinable(t.Context()))
}
