package helm

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slipway/slipway/internal/addons/helm/helmtest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestARecordMatchesTheChartThatMadeIt(t *testing.T) {
	stored := spec.Values{"port": 8223.0, "pools": []any{map[string]any{"cidr": "a"}}, "off": false}
	record, err := helmtest.Record(3, spec.Chart{Version: "v1.2.3+build", Values: stored})
	must.Succeed(t, err)
	installed, err := Decode(record)
	must.Succeed(t, err)
	if installed.Revision != 3 {
		t.Errorf("got %+v", installed)
	}
	given := spec.Values{
		"port": 8223, "pools": []spec.Values{{"cidr": "a", "name": nil}}, "off": false, "none": []string{}, "empty": spec.Values{},
	}
	for version, want := range map[string]bool{"v1.2.3": true, "1.2.3": true, "": true, "1.x": true, "1.2.4": false, "1.2.3-rc.1": false} {
		if got := installed.Matches(spec.Chart{Version: version, Values: given}); got != want {
			t.Errorf("%q: got %t", version, got)
		}
	}
	delete(given, "off")
	if installed.Matches(spec.Chart{Values: given}) {
		t.Error("the loss of one value is a change that Helm sees")
	}
}

func FuzzDecode(f *testing.F) {
	record, _ := helmtest.Record(1, spec.Chart{Version: "1.0.0", Values: spec.Values{"a": []any{1, nil}}})
	f.Add(record)
	f.Add([]byte("H4sI"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if installed, err := Decode(data); err == nil &&
			!installed.Matches(spec.Chart{Version: installed.Version, Values: installed.Values}) {
			t.Errorf("%+v does not match itself", installed)
		}
	})
}

func TestARepositoryIsAwayOnlyIfHelmCouldNotUseIt(t *testing.T) {
	for name, test := range map[string]struct {
		answers []int
		away    bool
	}{
		"it answers":          {[]int{http.StatusOK}, false},
		"it wants a password": {[]int{http.StatusUnauthorized}, false},
		"it fails once":       {[]int{http.StatusBadGateway, http.StatusOK}, false},
		"it keeps failing":    {[]int{http.StatusServiceUnavailable}, true},
		"it has no index":     {[]int{http.StatusNotFound}, true},
		"it does not listen":  {nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); r.URL.Path != "/token/index.yaml" || password != "hunter2" {
					t.Errorf("got %s with the password %q", r.URL, password)
				}
				w.WriteHeader(test.answers[min(int(asked.Add(1)), len(test.answers))-1])
			}))
			defer server.Close()
			if test.answers == nil {
				server.Close()
			}
			err := CheckRepository(t.Context(), spec.Chart{
				Name: "net", Repository: strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/token",
			})
			if (err != nil) != test.away ||
				err != nil && (strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "token")) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhereAChartComesFrom(t *testing.T) {
	for name, want := range map[string]string{
		"./charts/net": "", "stable/net": "", "oci://registry.test:5000/charts/net": "https://registry.test:5000/v2/",
		"oci://docker.io/charts/net":       "https://registry-1.docker.io/v2/",
		"https://files.test/net-1.0.0.tgz": "https://files.test/net-1.0.0.tgz",
	} {
		if got := source(spec.Chart{Name: name}); (got == nil) != (want == "") || got != nil && got.String() != want {
			t.Errorf("%s: got %v, want %q", name, got, want)
		}
	}
}
