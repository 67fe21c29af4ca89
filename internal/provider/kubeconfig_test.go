package provider_test

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// accessWorld is a running cluster whose API has only ClusterRoleBindings, and no node.
type accessWorld struct {
	*world
	api      *httptest.Server
	mu       sync.Mutex
	bindings map[string]*rbacv1.ClusterRoleBinding
	state    wire.IdentityState
}

// newAccessWorld is as the first release leaves it.
func newAccessWorld(t *testing.T) *accessWorld {
	w := &accessWorld{world: newWorld(t), bindings: map[string]*rbacv1.ClusterRoleBinding{}}
	identity, err := pki.DecodeIdentity(w.identity)
	must.Succeed(t, err)
	serving, err := identity.Kubernetes.IssueKubelet("api", []netip.Addr{netip.MustParseAddr("127.0.0.1")}, time.Now())
	must.Succeed(t, err)
	certificate, err := serving.TLS()
	must.Succeed(t, err)
	w.api = httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	w.api.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	w.api.StartTLS()
	t.Cleanup(w.api.Close)
	w.cluster.Endpoint.Port = w.api.Listener.Addr().(*net.TCPAddr).Port
	w.addMachine("prod-cp-0-g1", machine.Joined)
	w.state = w.identityState()
	w.state.Endpoint = w.cluster.Endpoint
	w.bindKubeadmsGroup()
	return w
}

func (w *accessWorld) bindKubeadmsGroup() {
	w.bindings[kube.KubeadmGroup] = &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: kube.KubeadmGroup}, Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: kube.KubeadmGroup}},
	}
}

func (w *accessWorld) serve(answer http.ResponseWriter, request *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	answer.Header().Set("Content-Type", "application/json")
	name, reply := path.Base(request.URL.Path), json.NewEncoder(answer)
	switch {
	case request.Method == http.MethodPost || request.Method == http.MethodPut:
		body, err := io.ReadAll(request.Body)
		must.Succeed(w.t, err)
		binding := &rbacv1.ClusterRoleBinding{}
		_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, binding)
		w.bindings[binding.Name] = binding
		must.Succeed(w.t, err)
		must.Succeed(w.t, reply.Encode(binding))
	case name == "nodes":
		must.Succeed(w.t, reply.Encode(map[string]any{"items": nil}))
	case name == "clusterrolebindings":
		must.Succeed(w.t, reply.Encode(map[string]any{"items": slices.Collect(maps.Values(w.bindings))}))
	case w.bindings[name] == nil || !strings.Contains(request.URL.Path, "clusterrolebindings"):
		http.NotFound(answer, request)
	default:
		must.Succeed(w.t, reply.Encode(w.bindings[name]))
		if request.Method == http.MethodDelete {
			delete(w.bindings, name)
		}
	}
}

// hasRights looks a kubeconfig up as RBAC would. One with no grant is in kubeadm's group.
func (w *accessWorld) hasRights(kubeconfig string) bool {
	name := kube.KubeadmGroup
	if grant, ok := pki.StackGrant(kubeconfig); ok {
		name = grant.Subject()
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(w.bindings)), func(binding *rbacv1.ClusterRoleBinding) bool {
		return slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return subject.Name == name })
	})
}

// up returns the kubeconfig from before.
func (w *accessWorld) up(wantNew bool) (former string) {
	w.t.Helper()
	former = w.state.Kubeconfig
	diff, err := w.diffIdentity(w.state.IdentityInputs, w.state)
	must.Succeed(w.t, err)
	w.state = w.updateIdentity(w.state.IdentityInputs, w.state)
	if isNew := w.state.Kubeconfig != former; diff.HasChanges != wantNew || isNew != wantNew {
		w.t.Fatalf("there is a diff: %t, and a new kubeconfig: %t, want %t", diff.HasChanges, isNew, wantNew)
	}
	return former
}

func TestARevokedKubeconfigIsReplacedAndNeverBoundAgain(t *testing.T) {
	w := newAccessWorld(t)
	w.up(false)
	for range 2 {
		clear(w.bindings)
		_, err := w.planner().Update(w.ctx, p.UpdateRequest{
			Urn: urn(wire.IdentityType), Inputs: properties(t, w.state.IdentityInputs), State: properties(t, w.state), DryRun: true,
		})
		must.Succeed(t, err)
		if len(w.bindings) > 0 {
			t.Fatal("a preview has made a binding")
		}
		if leaked := w.up(true); w.hasRights(leaked) || !w.hasRights(w.state.Kubeconfig) {
			t.Errorf("the bindings are %v", w.bindings)
		}
		wantFreshKubeconfig(t, w.state)
		w.up(false)
	}
}

func TestARenewalLeavesCopiesWorkingAndWaitsForTheAPI(t *testing.T) {
	w := newAccessWorld(t)
	w.state.KubeconfigExpiry = time.Now()
	if former := w.up(true); !w.hasRights(former) || !w.hasRights(w.state.Kubeconfig) {
		t.Errorf("the bindings are %v", w.bindings)
	}
	w.api.Close()
	w.state.KubeconfigExpiry = time.Now()
	w.up(false)
}

func TestARestoreVoidsEveryKubeconfigThatItsSnapshotKnows(t *testing.T) {
	w := newAccessWorld(t)
	w.state.KubeconfigExpiry = time.Now()
	oldest := w.up(true)
	w.state.Restoring = true
	w.up(false)

	w.setPhase("prod-cp-0-g1", machine.Cloned)
	old := w.up(true)
	// The first control plane has restored the snapshot, and no node has followed yet.
	w.setPhase("prod-cp-0-g1", machine.Joined)
	grant, _ := pki.StackGrant(w.state.Kubeconfig)
	_, err := w.lifecycle(true).Update(w.ctx, p.UpdateRequest{
		Urn: urn(wire.ClusterInitType), Inputs: properties(t, wire.ClusterInitInputs{Name: "prod-cp-0-g1", Grant: &grant}), State: named("prod-cp-0-g1"),
	})
	must.Succeed(t, err)
	if w.hasRights(oldest) || w.hasRights(old) || !w.hasRights(w.state.Kubeconfig) {
		t.Errorf("the bindings are %v", w.bindings)
	}
}

func TestAKubeconfigIsIssuedForAClusterThatIsAboutToBeRenewed(t *testing.T) {
	w := newAccessWorld(t)
	w.api.Close()
	w.up(false)
	w.editStatus("prod-cp-0-g1", func(status *machine.Status) { status.CertificateExpiry = time.Now().Add(-time.Hour) })
	w.up(false)
	w.editStatus("prod-cp-0-g1", func(status *machine.Status) { status.Channel = "open" })
	w.up(true)
	wantFreshKubeconfig(t, w.state)
}
