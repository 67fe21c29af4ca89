package e2e

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/issuer"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// useOIDC gives the stack an identity provider. Its result signs in with the rights that addAddons grants.
func useOIDC(t *testing.T, s *harness.Stack) func(*testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must.Succeed(t, err)
	provider := harness.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == issuer.KeysPath {
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public()}}})
			return
		}
		document, _ := issuer.Discovery("https://" + r.Host)
		_, _ = w.Write([]byte(document))
	}))
	s.ControlPlane.OIDC = &spec.OIDC{Issuer: provider.URL, ClientID: "kubernetes", GroupsClaim: "groups", CA: provider.Authority}

	return func(t *testing.T) {
		signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
		must.Succeed(t, err)
		config := rest.AnonymousClientConfig(s.RESTConfig(t))
		config.BearerToken, err = jwt.Signed(signer).
			Claims(jwt.Claims{
				Issuer: provider.URL, Subject: "reader", Audience: []string{"kubernetes"}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour)),
			}).
			Claims(struct {
				Groups []string `json:"groups"`
			}{[]string{"viewers", "system:masters"}}).Serialize()
		must.Succeed(t, err)
		client, err := kubernetes.NewForConfig(config)
		must.Succeed(t, err)
		harness.Eventually(t, time.Minute, func(ctx context.Context) error {
			_, err := client.CoreV1().Pods(harness.Namespace).List(ctx, metav1.ListOptions{})
			return err
		})
		_, err = client.CoreV1().Secrets(harness.Namespace).List(t.Context(), metav1.ListOptions{})
		must.Fail(t, err, `User "oidc:reader" cannot list`)
		harness.MustShow(t, harness.HolderOf(t, s.Endpoint.Host), "grep oidc:reader /var/log/kubernetes/audit/audit.log",
			`"resource":"secrets"`, `"authorization.k8s.io/decision":"forbid"`)
	}
}

const widgets = `
apiVersion: example.test/v1
kind: Widget
metadata: {name: first, namespace: shop}
spec: {size: 3}
---
apiVersion: v1
kind: Secret
metadata: {name: key, namespace: shop}
stringData: {value: ` + harness.Confidential + `}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "oidc:viewers"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:viewers"}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

const greeting = "it's \"a\"\n$(b)"

// addAddons lists objects before their definition, in a namespace that the chart makes.
func addAddons(s *harness.Stack) {
	s.Addons = map[string]spec.Addon{
		"shop":    {Chart: &spec.Chart{Name: "./tests/testdata/greeting", Values: spec.Values{"text": greeting}}},
		"objects": {After: []string{"shop"}},
	}
	s.Secrets["addons.objects.manifest"] = widgets
}

func checkAddons(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	stored, err := client.CoreV1().ConfigMaps("shop").Get(t.Context(), "greeting", metav1.GetOptions{})
	must.Succeed(t, err)
	if stored.Data["text"] != greeting {
		t.Errorf("the chart was given %q", stored.Data["text"])
	}
	secret, err := client.CoreV1().Secrets("shop").Get(t.Context(), "key", metav1.GetOptions{})
	must.Succeed(t, err)
	if string(secret.Data["value"]) != harness.Confidential {
		t.Errorf("the Secret has %q", secret.Data["value"])
	}
	widget, err := client.RESTClient().Get().AbsPath("/apis/example.test/v1/namespaces/shop/widgets/first").DoRaw(t.Context())
	must.Succeed(t, err)
	if harness.Decode[struct{ Spec struct{ Size int } }](t, widget).Spec.Size != 3 {
		t.Errorf("the Widget is %s", widget)
	}
}
