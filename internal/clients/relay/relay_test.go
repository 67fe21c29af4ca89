package relay

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway/slipway/internal/testutil/must"
)

const lasting = "the-lasting-token"

// apiServer says who has asked for what, and keeps the answer open as a watch does.
func apiServer(t *testing.T) (server *httptest.Server, kubeconfig string) {
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, r.Header.Get("Authorization"), r.URL)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	text, err := clientcmd.Write(clientapi.Config{
		Clusters:       map[string]*clientapi.Cluster{"c": {Server: server.URL + "/prefix", CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientapi.AuthInfo{"c": {Token: lasting}},
		Contexts:       map[string]*clientapi.Context{"c": {Cluster: "c", AuthInfo: "c", Namespace: "shop"}},
		CurrentContext: "c",
	})
	must.Succeed(t, err)
	return server, string(text)
}

// open returns a relay, and what the plugin makes of its file.
func open(t *testing.T, kubeconfig string) (*Relay, *rest.Config) {
	r := New("test-" + rand.Text())
	must.Succeed(t, r.Serve("now", kubeconfig))
	t.Cleanup(func() { must.Succeed(t, r.Close()) })
	content, err := os.ReadFile(r.path)
	must.Succeed(t, err)
	if strings.Contains(string(content), lasting) || !strings.HasSuffix(r.path, strings.TrimPrefix(Reference(r.name), "~")) {
		t.Errorf("%s holds\n%s", r.path, content)
	}
	loaded, err := clientcmd.Load(content)
	must.Succeed(t, err)
	client := clientcmd.NewDefaultClientConfig(*loaded, &clientcmd.ConfigOverrides{CurrentContext: "now"})
	if namespace, _, _ := client.Namespace(); namespace != "shop" {
		t.Errorf("the default namespace is %q", namespace)
	}
	config, err := client.ClientConfig()
	must.Succeed(t, err)
	return r, config
}

func firstLine(t *testing.T, config *rest.Config) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	api, err := kubernetes.NewForConfig(config)
	must.Succeed(t, err)
	stream, err := api.CoreV1().RESTClient().Get().Resource("pods").Param("watch", "true").Stream(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = stream.Close() }()
	return bufio.NewReader(stream).ReadString('\n')
}

func TestTheFileWorksOnlyWhileTheRelayRuns(t *testing.T) {
	_, kubeconfig := apiServer(t)
	r, config := open(t, kubeconfig)
	if line, err := firstLine(t, config); line != "Bearer "+lasting+" /prefix/api/v1/pods?watch=true\n" {
		t.Errorf("got %q, %v", line, err)
	}
	must.Succeed(t, r.Close())
	if line, err := firstLine(t, config); err == nil {
		t.Errorf("got %q after the end", line)
	}
}

func TestAnotherTokenIsNotPassedOn(t *testing.T) {
	_, kubeconfig := apiServer(t)
	_, config := open(t, kubeconfig)
	for _, token := range []string{"", lasting, config.BearerToken + "x"} {
		other := rest.CopyConfig(config)
		other.BearerToken = token
		if line, err := firstLine(t, other); err == nil || !strings.Contains(err.Error(), "not the token") {
			t.Errorf("%q: got %q, %v", token, line, err)
		}
	}
}

func TestAClusterThatIsAwayIsNamed(t *testing.T) {
	server, kubeconfig := apiServer(t)
	_, config := open(t, kubeconfig)
	server.Close()
	if _, err := firstLine(t, config); err == nil || !strings.Contains(err.Error(), server.Listener.Addr().String()+" does not answer") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnreadableKubeconfigIsNotQuoted(t *testing.T) {
	for _, kubeconfig := range []string{"", "users: " + lasting} {
		if err := New("unused").Serve("now", kubeconfig); err == nil || strings.Contains(err.Error(), lasting) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOnlyAnotherClusterIsAnotherDestination(t *testing.T) {
	_, kubeconfig := apiServer(t)
	_, other := apiServer(t)
	digest := func(kubeconfig string) string {
		_, digest := Destination(kubeconfig)
		return digest
	}
	if digest(kubeconfig) != digest(strings.ReplaceAll(kubeconfig, lasting, "renewed")) || digest(kubeconfig) == digest(other) {
		t.Error("the digest follows something else than the server and its authority")
	}
}
