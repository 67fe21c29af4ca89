package envelope

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
)

var secret = []byte("a secret\r\nwith both line ends\n\x00\xff")

func seal(t *testing.T, data []byte) []byte {
	t.Helper()
	sealed, err := Seal(envelopetest.SharedKey().Public, data)
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

func TestOpenSSLOpensWhatIsSealed(t *testing.T) {
	for _, data := range [][]byte{{0}, secret, bytes.Repeat(secret, 20_000)} {
		if got, err := envelopetest.SharedKey().Open(t, seal(t, data)); err != nil || !bytes.Equal(got, data) {
			t.Errorf("sealed %d bytes and got %d, %v", len(data), len(got), err)
		}
	}
}

func TestOpenSSLRefusesAChangedEnvelope(t *testing.T) {
	sealed := seal(t, secret)
	flip := func(i int) []byte {
		changed := slices.Clone(sealed)
		changed[i] ^= 1
		return changed
	}
	// The tag and its header are the last 18 bytes, and the content ends just before them.
	for name, changed := range map[string][]byte{
		"tag": flip(len(sealed) - 1), "content": flip(len(sealed) - 19), "wrapped key": flip(300), "length": sealed[:len(sealed)-1],
	} {
		if _, err := envelopetest.SharedKey().Open(t, changed); err == nil {
			t.Errorf("it was opened with a changed %s", name)
		}
	}
}

func TestAnotherKeyOpensNothing(t *testing.T) {
	if got, err := envelopetest.NewKey(2048).Open(t, seal(t, secret)); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestEachEnvelopeHasAKeyOfItsOwn(t *testing.T) {
	a, b := seal(t, secret), seal(t, secret)
	if bytes.Contains(a, secret[:8]) || bytes.HasSuffix(a, b[len(b)-16:]) {
		t.Error("the content is readable, or encrypted the same way twice")
	}
}

func TestAnUnfitPublicKeyIsRefused(t *testing.T) {
	edwards, err := x509.MarshalPKIXPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		key  []byte
		want string
	}{
		"none":    {nil, "reading the guest's public key"},
		"text":    {[]byte("ssh-rsa AAAA"), "reading the guest's public key"},
		"not RSA": {edwards, "not an RSA key of 2048 bits"},
		"short":   {envelopetest.NewKey(1024).Public, "not an RSA key of 2048 bits"},
	} {
		if _, err := Seal(test.key, secret); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
