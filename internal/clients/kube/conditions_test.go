package kube

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// checkAgainst checks a condition on an API that serves one kind, with these objects. It returns the URL of the list.
func checkAgainst(t *testing.T, condition spec.GateCondition, objects ...string) (listed string, err error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/apis/longhorn.io/v1beta2" || r.URL.Path == "/api/v1":
			_, _ = io.WriteString(w, `{"kind": "APIResourceList", "apiVersion": "v1", "resources": [
				{"name": "volumes/status", "kind": "Volume", "namespaced": true}, {"name": "volumes", "kind": "Volume", "namespaced": true},
				{"name": "secrets", "kind": "Secret", "namespaced": true}, {"name": "nodes", "kind": "Node"}]}`)
		case strings.Contains(r.URL.Path, "/namespaces/forbidden/"):
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "it is forbidden", "code": 403}`)
		case strings.HasSuffix(r.URL.Path, "s"):
			listed = r.URL.String()
			_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "`+condition.Kind+`List", "items": [`+strings.Join(objects, ",")+`]}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	c, err := connect(spec.Endpoint{}, "", &rest.Config{Host: server.URL})
	must.Succeed(t, err)
	err = c.CheckCondition(t.Context(), condition)
	return listed, err
}

func withStatus(status string) string {
	return `{"metadata": {"namespace": "store", "name": "a", "generation": 2}, "status": {` + status + `}}`
}

func TestAConditionOnAField(t *testing.T) {
	volumes := spec.GateCondition{
		APIVersion: "longhorn.io/v1beta2", Kind: "Volume", Namespace: "store", Selector: "tier=db",
		JSONPath: ".status.robustness", Values: []string{"healthy", "unknown"},
	}
	healthy := withStatus(`"robustness": "healthy"`)
	listed, err := checkAgainst(t, volumes, healthy, withStatus(`"robustness": "unknown"`))
	must.Succeed(t, err)
	if !strings.HasPrefix(listed, "/apis/longhorn.io/v1beta2/namespaces/store/volumes?labelSelector=tier%3Ddb") {
		t.Errorf("listed %s", listed)
	}
	for want, objects := range map[string][]string{
		`the Volume store/a has "degraded" at .status.robustness, not healthy or unknown`: {healthy, withStatus(`"robustness": "degraded"`)},

		"has nothing at":    {withStatus("")},
		`has "<nil>"`:       {withStatus(`"robustness": null`)},
		"no Volume matches": nil,
	} {
		_, err := checkAgainst(t, volumes, objects...)
		must.Fail(t, err, want)
	}
	for want, edit := range map[string]func(*spec.GateCondition){
		"no kind Volume in longhorn.io/v9": func(c *spec.GateCondition) { c.APIVersion = "longhorn.io/v9" },
		"no kind Disk":                     func(c *spec.GateCondition) { c.Kind = "Disk" },
		"it is forbidden":                  func(c *spec.GateCondition) { c.Namespace = "forbidden" },
		"has another value":                func(c *spec.GateCondition) { c.APIVersion, c.Kind, c.Values = "v1", "Secret", []string{"x"} },
	} {
		condition := volumes
		edit(&condition)
		_, err := checkAgainst(t, condition, healthy)
		must.Fail(t, err, want)
	}
}

func TestAConditionOnAStatus(t *testing.T) {
	ready := spec.GateCondition{APIVersion: "v1", Kind: "Node", Namespace: "none", Name: "a", Condition: "Ready"}
	listed, err := checkAgainst(t, ready, withStatus(`"conditions": [{"type": "Other"}, {"type": "Ready", "status": "True"}]`))
	must.Succeed(t, err)
	if !strings.HasPrefix(listed, "/api/v1/nodes?fieldSelector=metadata.name%3Da") {
		t.Errorf("listed %s", listed)
	}
	for status, want := range map[string]string{
		`"conditions": [{"type": "Ready", "status": "False"}]`:                         `the condition Ready at "False", not True`,
		`"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]`: "has changed since",
		`"conditions": [{"type": "Ready", "status": "True"}], "observedGeneration": 1`: "has changed since",
		`"conditions": ["Ready"]`: "has no condition Ready",
	} {
		_, err := checkAgainst(t, ready, withStatus(status))
		must.Fail(t, err, want)
	}
}
