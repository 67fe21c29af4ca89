package pki

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

const server = "https://10.20.0.10:6443"

var (
	now      = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	identity = sync.OnceValue(func() Identity { return must(NewIdentity(now)) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAClientIsTrustedByItsOwnAuthorityAlone(t *testing.T) {
	id := identity()
	authorities := map[string]Pair{"kubernetes": id.Kubernetes, "front-proxy-ca": id.FrontProxy, "etcd-ca": id.Etcd}
	for issuer, authority := range authorities {
		leaf := must(must(authority.IssueClient("ada", "admins", now, time.Hour)).TLS()).Leaf
		if leaf.Issuer.CommonName != issuer || leaf.Subject.String() != "CN=ada,O=admins" || leaf.IsCA {
			t.Errorf("%s issued %s as %s, CA %t", issuer, leaf.Subject, leaf.Issuer, leaf.IsCA)
		}
		if !slices.Equal(leaf.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}) {
			t.Errorf("%s issued a certificate for %v", issuer, leaf.ExtKeyUsage)
		}
		for verifier, other := range authorities {
			// The verifier's clock is behind, as a guest's may be at first boot.
			_, err := leaf.Verify(x509.VerifyOptions{
				Roots: other.Pool(), CurrentTime: now.Add(-30 * time.Minute), KeyUsages: leaf.ExtKeyUsage,
			})
			if (err == nil) != (verifier == issuer) {
				t.Errorf("%s verifying a client of %s: %v", verifier, issuer, err)
			}
		}
	}
}

func TestExpiryIsReadFromTheCertificate(t *testing.T) {
	authority := identity().Kubernetes
	if got := must(authority.Expiry()); !got.Equal(now.AddDate(0, 0, 3650)) {
		t.Errorf("the authority expires on %s", got)
	}
	if got := must(must(authority.IssueClient("ada", "admins", now, 48*time.Hour)).Expiry()); !got.Equal(now.AddDate(0, 0, 2)) {
		t.Errorf("the client expires on %s", got)
	}
}

func TestAnAuthorityWithAnothersKeyIssuesNothing(t *testing.T) {
	mixed := Pair{Certificate: identity().Kubernetes.Certificate, Key: identity().Etcd.Key}
	if _, err := mixed.IssueClient("ada", "admins", now, time.Hour); err == nil {
		t.Error("it issued a certificate")
	}
}

func TestTheServiceAccountKeysArePaired(t *testing.T) {
	der := func(text string) []byte {
		block, _ := pem.Decode([]byte(text))
		if block == nil {
			t.Fatal("a key is not PEM")
		}
		return block.Bytes
	}
	signer := identity().ServiceAccount
	private, ok := must(x509.ParsePKCS8PrivateKey(der(signer.Key))).(*rsa.PrivateKey)
	if !ok || !private.PublicKey.Equal(must(x509.ParsePKIXPublicKey(der(signer.Public)))) {
		t.Error("the public key is not that of the private key")
	}
}

func TestTwoClustersShareNothing(t *testing.T) {
	a, b := identity(), must(NewIdentity(now))
	if a.ID == b.ID || a.Kubernetes.Key == b.Kubernetes.Key || bytes.Equal(a.SecretsKey, b.SecretsKey) {
		t.Error("an ID or a key is repeated")
	}
	if len(a.SecretsKey) != 32 {
		t.Errorf("secretbox takes 32 bytes, and the key has %d", len(a.SecretsKey))
	}
}

func TestKubeconfigIsReadByClientGo(t *testing.T) {
	id := identity()
	user := must(id.Kubernetes.IssueClient("ada", "admins", now, time.Hour))
	config := must(clientcmd.RESTConfigFromKubeConfig(must(id.Kubeconfig("prod", server, user))))
	got := []string{config.Host, string(config.CAData), string(config.CertData), string(config.KeyData)}
	if want := []string{server, id.Kubernetes.Certificate, user.Certificate, user.Key}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReaddressChangesOnlyTheServer(t *testing.T) {
	const other = "https://api.example.test:443"
	id := identity()
	user := must(id.Kubernetes.IssueClient("ada", "admins", now, time.Hour))
	// The stack's kubeconfig has no server where a balancer chooses the name.
	for _, from := range []string{server, ""} {
		if got := must(WithServer(string(must(id.Kubeconfig("prod", from, user))), other)); got != string(must(id.Kubeconfig("prod", other,
			user))) {
			t.Errorf("from %q: got\n%s", from, got)
		}
	}
}

func TestReaddressRefusesADamagedKubeconfigWithoutQuotingIt(t *testing.T) {
	for _, damaged := range []string{"", "hunter2", "clusters: [hunter2", "clusters: [{name: hunter2}, {name: b}]"} {
		if got, err := WithServer(damaged, server); err == nil || got != "" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %q, %v", damaged, got, err)
		}
	}
}

func TestTheDigestKeyIsEachClustersOwnAndAFormat(t *testing.T) {
	// Another derivation would replace every machine that has files, commands or arguments.
	if got := hex.EncodeToString(Identity{
		SecretsKey: []byte("j"),
	}.DigestKey()); got != "1b0df8465b52e5efc7c1313e409aa81489b4e9cadc78c554f77b0edee50e4362" {
		t.Errorf("got %s", got)
	}
	if bytes.Equal(identity().DigestKey(), Identity{ID: identity().ID}.DigestKey()) {
		t.Error("the key does not depend on a secret")
	}
}

func TestDiscoveryHasOneUnnamedClusterAndNoUser(t *testing.T) {
	config := must(clientcmd.Load(must(identity().Discovery(server))))
	cluster := config.Clusters[""]
	if len(config.AuthInfos) != 0 || cluster == nil || cluster.Server != server ||
		string(cluster.CertificateAuthorityData) != identity().Kubernetes.Certificate {
		t.Errorf("got %+v", config)
	}
}

// Every stack's state holds these keys.
const stored = `{"id":"a","kubernetes":{"certificate":"b","key":"c"},"frontProxy":{"certificate":"d","key":"e"},` +
	`"etcd":{"certificate":"f","key":"g"},"serviceAccount":{"public":"h","key":"i"},"secretsKey":"ag=="}`

func TestTheStoredFormIsKept(t *testing.T) {
	want := Identity{"a", Pair{"b", "c"}, Pair{"d", "e"}, Pair{"f", "g"}, Signer{"h", "i"}, []byte("j"), ""}
	if got := must(DecodeIdentity(stored)); !reflect.DeepEqual(got, want) {
		t.Errorf("decoded %+v", got)
	}
	if got := must(want.Encode()); got != stored {
		t.Errorf("encoded %s", got)
	}
}

func TestADamagedIdentityIsRefused(t *testing.T) {
	for _, text := range []string{"", "null", "{}", stored[:40], `{"id":"a","secretsKey":"?"}`} {
		if _, err := DecodeIdentity(text); err == nil || !strings.Contains(err.Error(), "restore the state") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzDecodeIdentity(f *testing.F) {
	for _, seed := range []string{stored, stored[:40], "", "null", `{"id":7}`, `{"id":"\ud800"}`} {
		f.Add(seed)
	}
	_, damaged := DecodeIdentity("")
	f.Fuzz(func(t *testing.T, text string) {
		id, err := DecodeIdentity(text)
		if err != nil {
			if err.Error() != damaged.Error() {
				t.Fatalf("the error depends on the secret text: %v", err)
			}
			return
		}
		if again := must(DecodeIdentity(must(id.Encode()))); id.ID == "" || !reflect.DeepEqual(id, again) {
			t.Fatalf("%+v came back as %+v", id, again)
		}
	})
}
