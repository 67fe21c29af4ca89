package f5test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// The client's tests prove something only if its worst mistakes would do here what they do on a BIG-IP.
func TestIsNoKinderThanAS3(t *testing.T) {
	const adc = `{"class":"ADC","schemaVersion":"3.0.0",`
	for name, test := range map[string]struct {
		method, path, body string
		busy               bool
		status             int
		left               []string
	}{
		"bare delete":  {method: "DELETE", status: 200},
		"listed":       {method: "DELETE", path: "/a,b", status: 200},
		"one":          {method: "DELETE", path: "/a", status: 200, left: []string{"b"}},
		"complete":     {method: "POST", body: adc + `"updateMode":"complete"}`, status: 200},
		"invalid":      {method: "POST", body: adc + `"1":{"class":"Tenant"}}`, status: 422, left: []string{"a", "b"}},
		"busy":         {method: "DELETE", busy: true, status: 503, left: []string{"a", "b"}},
		"absent among": {method: "GET", path: "/c", status: 404, left: []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := Start(t)
			s.AddTenant("a")
			s.AddTenant("b")
			s.tokens["token"] = time.Now().Add(time.Hour)
			if test.busy {
				s.tasks = []*task{{due: time.Now().Add(time.Hour)}}
			}
			request := httptest.NewRequest(test.method, as3+"/declare"+test.path, strings.NewReader(test.body))
			request.Header = http.Header{"X-F5-Auth-Token": {"token"}}
			answer := httptest.NewRecorder()
			s.routes().ServeHTTP(answer, request)
			if answer.Code != test.status || !slices.Equal(s.Tenants(), test.left) {
				t.Errorf("got %d and %v, want %d and %v", answer.Code, s.Tenants(), test.status, test.left)
			}
		})
	}
}
