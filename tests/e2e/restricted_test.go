package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const awkwardPassword = `it's "` + harness.Confidential + `" $(touch /ran) \ @#`

// restrict gives the stack a mirror and a proxy that note who asks for what, and have nothing. Its result
// checks their notes.
func restrict(t *testing.T, s *harness.Stack) func(*testing.T) {
	var seen sync.Map
	note := func(server, header string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			credentials, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get(header), "Basic "))
			from, _, _ := strings.Cut(r.RemoteAddr, ":")
			path, _, _ := strings.Cut(r.RequestURI, "?")
			seen.Store(fmt.Sprint(server, " ", from, " ", path, " ", string(credentials)), true)
			http.NotFound(w, r)
		})
	}
	mirror, proxy := harness.ServeTLS(t, note("mirror", "Authorization")), harness.Listen(t, note("proxy", "Proxy-Authorization"))
	proxy.Start()
	s.Registries = map[string]spec.Registry{"docker.io": {Mirror: mirror.URL + "/v2/hub", Username: "robot$pull", CA: mirror.Authority}}
	s.Proxy = &spec.Proxy{NoProxy: []string{".corp.example.test"}}
	// A URL may hold these as they are, and a shell or systemd would act on them.
	const proxyUser = "a'$(id)"
	s.Secrets = map[string]spec.Text{
		`registries["docker.io"].password`: awkwardPassword,
		"proxy.http": spec.Text("http://" + proxyUser + ":" + strings.TrimPrefix(url.UserPassword("",
			awkwardPassword).String(), ":") + "@" + proxy.Listener.Addr().String()),
	}

	return func(t *testing.T) {
		pods := s.Client(t).CoreV1().Pods(harness.Namespace)
		var want []string
		for _, node := range s.Outputs(t).Nodes {
			for _, image := range []string{"nginx:1", "far.example.test/app:1"} {
				_, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pull-"}, Spec: corev1.PodSpec{
					NodeName: node.Name, Containers: []corev1.Container{{Name: "app", Image: image}},
				}}, metav1.CreateOptions{})
				must.Succeed(t, err)
			}
			want = append(want,
				"mirror "+node.Address+" /v2/hub/library/nginx/manifests/1 robot$pull:"+awkwardPassword,
				"proxy "+node.Address+" far.example.test:443 "+proxyUser+":"+awkwardPassword)
			harness.MustShow(t, node.Name, "[ -e /ran ] || echo untouched; grep -rqi _proxy /etc/kubernetes || echo direct", "untouched",
				"direct")
		}
		harness.Eventually(t, time.Minute, func(context.Context) error {
			var have []string
			for request := range seen.Range {
				have = append(have, request.(string))
			}
			for _, request := range want {
				if _, ok := seen.Load(request); !ok {
					return fmt.Errorf("%q is not among %q", request, have)
				}
			}
			return nil
		})
		for request := range seen.Range {
			if text := request.(string); strings.HasPrefix(text, "proxy") && !strings.Contains(text, "far.example.test") {
				t.Errorf("this should not have gone to the proxy: %s", text)
			}
		}
	}
}
