package state

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
)

const caKey = "the-authority's-key"

func quoted(t testing.TB, text string) string {
	t.Helper()
	data, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// exportedIdentity is a ClusterIdentity as `pulumi stack export --show-secrets` writes it.
func exportedIdentity(t testing.TB, name string) string {
	t.Helper()
	identity := fmt.Sprintf(`{"id":"id-of-%s","kubernetes":{"key":%q}}`, name, caKey)
	return fmt.Sprintf(`{"type":%q,"outputs":{"name":%q,"server":"https://api.example.test:8443","fixed":{"endpoint.host":"api.example.test","endpoint.port":"8443"},
		"identity":{"4dabf18193072939515e22adb298388d":"1b47061264138c4ac30d75fd1eb44270","plaintext":%s}}}`,
		wire.IdentityType, name, quoted(t, quoted(t, identity)))
}

func export(resources ...string) []byte {
	resources = append(resources, `{"type":"pulumi:pulumi:Stack"}`, `{"type":"other:index:Thing","outputs":{"name":7}}`)
	return []byte(`{"resources":[` + strings.Join(resources, ",") + "]}")
}

func TestFind(t *testing.T) {
	prod, dev := exportedIdentity(t, "prod"), exportedIdentity(t, "dev")
	for name, exported := range map[string][]byte{"": export(prod), "prod": export(dev, prod)} {
		got, err := Find(exported, name)
		if err != nil {
			t.Fatal(err)
		}
		if got.Name != "prod" || got.Endpoint.URL() != "https://api.example.test:8443" || got.Identity.ID != "id-of-prod" || got.Identity.Kubernetes.Key != caKey {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}

type refusal struct {
	exported      []byte
	cluster, want string
}

func refusals(t testing.TB) map[string]refusal {
	prod, dev := exportedIdentity(t, "prod"), exportedIdentity(t, "dev")
	return map[string]refusal{
		"no cluster":       {export(), "", "holds no cluster; run `slipway up`"},
		"two clusters":     {export(prod, dev), "", "holds prod and dev; name one with --cluster"},
		"a wrong name":     {export(prod), "dev", "holds prod; name one with --cluster"},
		"cut short":        {export(prod)[:200], "", "reading the stack's state"},
		"still encrypted":  {export(strings.Replace(prod, "plaintext", "ciphertext", 1)), "", "identity in the stack state is damaged"},
		"damaged identity": {export(strings.Replace(prod, "id-of-prod", "", 1)), "", "identity in the stack state is damaged"},
	}
}

func TestFindRefusesWithoutQuotingAKey(t *testing.T) {
	for name, test := range refusals(t) {
		if _, err := Find(test.exported, test.cluster); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), caKey) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(export(exportedIdentity(f, "prod")), "prod")
	for _, seed := range refusals(f) {
		f.Add(seed.exported, seed.cluster)
	}
	f.Fuzz(func(t *testing.T, exported []byte, name string) {
		if got, err := Find(exported, name); err == nil && (got.Identity.ID == "" || name != "" && got.Name != name) {
			t.Fatalf("asked for %q, got %+v", name, got)
		}
	})
}
