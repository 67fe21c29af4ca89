package kube

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

const namespace = "shop"

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

// evictingAPI adds to the fake what a drain needs and it lacks: eviction, and selecting pods by node. It
// uses no socket, so it runs on synctest's clock.
type evictingAPI struct {
	*fake.Clientset
	t         *testing.T
	evictions rest.Interface
	// held names the pods that a budget keeps, and stuck those that never finish stopping.
	held, stuck []string
}

type policyAPI struct {
	policyclient.PolicyV1Interface
	evictions rest.Interface
}

func (p policyAPI) RESTClient() rest.Interface { return p.evictions }

func (a *evictingAPI) PolicyV1() policyclient.PolicyV1Interface {
	return policyAPI{a.Clientset.PolicyV1(), a.evictions}
}

func newEvictingAPI(t *testing.T, objects ...runtime.Object) *evictingAPI {
	t.Helper()
	a := &evictingAPI{t: t}
	_, a.Clientset = newClient(objects...)
	policy, err := policyclient.NewForConfigAndClient(&rest.Config{Host: "https://127.0.0.1", QPS: -1}, &http.Client{Transport: a})
	must.Succeed(t, err)
	a.evictions = policy.RESTClient()
	a.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		selector := action.(clienttesting.ListAction).GetListRestrictions().Fields
		return true, &corev1.PodList{Items: slices.DeleteFunc(a.pods(), func(pod corev1.Pod) bool {
			return !selector.Matches(fields.Set{"spec.nodeName": pod.Spec.NodeName})
		})}, nil
	})
	return a
}

func (a *evictingAPI) pods() []corev1.Pod {
	list, err := a.Tracker().List(podResource, corev1.SchemeGroupVersion.WithKind("Pod"), "")
	must.Succeed(a.t, err)
	return list.(*corev1.PodList).Items
}

func (a *evictingAPI) RoundTrip(request *http.Request) (*http.Response, error) {
	name := path.Base(path.Dir(request.URL.Path))
	namespace := path.Base(path.Dir(path.Dir(path.Dir(request.URL.Path))))
	if want := "/api/v1/namespaces/" + namespace + "/pods/" + name + "/eviction"; request.Method != http.MethodPost ||
		request.URL.Path != want {
		a.t.Errorf("got %s %s, want POST %s", request.Method, request.URL.Path, want)
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	status := metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}
	switch {
	case slices.Contains(a.held, name):
		status = apierrors.NewTooManyRequests("a budget says no", 10).Status()
		response.Header().Set("Retry-After", "10")
	case !slices.Contains(a.stuck, name):
		must.Succeed(a.t, a.Tracker().Delete(podResource, namespace, name))
	}
	status.APIVersion, status.Kind = "v1", "Status"
	response.WriteHeader(int(status.Code))
	err := json.NewEncoder(response).Encode(status)
	return response.Result(), err
}
