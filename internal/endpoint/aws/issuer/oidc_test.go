package issuer_test

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/slipway/slipway/internal/endpoint/aws/issuer"
	"github.com/slipway/slipway/internal/testutil/must"
)

func newKey(t *testing.T) *rsa.PrivateKey {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must.Succeed(t, err)
	return key
}

func pkix(t *testing.T, key crypto.PublicKey) []byte {
	t.Helper()
	der, err := x509.MarshalPKIXPublicKey(key)
	must.Succeed(t, err)
	return der
}

func armored(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// token is signed and labelled as kube-apiserver does it.
func token(t *testing.T, key *rsa.PrivateKey, claims string) *jose.JSONWebSignature {
	t.Helper()
	encode := base64.RawURLEncoding.EncodeToString
	kid := sha256.Sum256(pkix(t, key.Public()))
	signed := encode([]byte(`{"alg":"RS256","kid":"`+encode(kid[:])+`"}`)) + "." + encode([]byte(claims))
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	must.Succeed(t, err)
	parsed, err := jose.ParseSigned(signed+"."+encode(signature), []jose.SignatureAlgorithm{jose.RS256})
	must.Succeed(t, err)
	return parsed
}

func TestPublishedKeysVerifyOnlyTheClustersTokens(t *testing.T) {
	key := newKey(t)
	document, err := issuer.Keys(armored(pkix(t, key.Public())))
	must.Succeed(t, err)
	var set jose.JSONWebKeySet
	must.Succeed(t, json.Unmarshal([]byte(document), &set))

	const claims = `{"sub":"system:serviceaccount:apps:web"}`
	own := token(t, key, claims)
	keys := set.Key(own.Signatures[0].Header.KeyID)
	if len(keys) != 1 || keys[0].Use != "sig" || keys[0].Algorithm != "RS256" || !keys[0].IsPublic() {
		t.Fatalf("got %s, want one public signing key with the token's kid", document)
	}
	if payload, err := own.Verify(keys[0]); err != nil || string(payload) != claims {
		t.Errorf("got %q, %v", payload, err)
	}
	if _, err := token(t, newKey(t), claims).Verify(keys[0]); err == nil {
		t.Error("another cluster's token was verified")
	}
}

func TestKeysRefusesWhatIsNoPublicRSAKey(t *testing.T) {
	edwards, _, err := ed25519.GenerateKey(nil)
	must.Succeed(t, err)
	for want, text := range map[string]string{
		"not PEM":  "",
		"not RSA":  armored(pkix(t, edwards)),
		"read the": armored(x509.MarshalPKCS1PrivateKey(newKey(t))),
	} {
		_, err := issuer.Keys(text)
		must.Fail(t, err, want)
	}
}

func TestDiscovery(t *testing.T) {
	got, err := issuer.Discovery("https://id.example.test")
	must.Succeed(t, err)
	const want = `{"issuer":"https://id.example.test","jwks_uri":"https://id.example.test/openid/v1/jwks",` +
		`"authorization_endpoint":"urn:kubernetes:programmatic_authorization","response_types_supported":["id_token"],` +
		`"subject_types_supported":["public"],"id_token_signing_alg_values_supported":["RS256"],"claims_supported":["sub","iss"]}`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
