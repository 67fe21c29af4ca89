// Package envelopetest opens envelopes as a guest does, with the real openssl.
package envelopetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"
)

// Key is a guest's key pair.
type Key struct {
	// Public is in PKIX DER form, and Private in PEM.
	Public, Private []byte
}

// NewKey makes a key pair.
func NewKey(bits int) Key {
	private, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		panic(err)
	}
	public, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	if err != nil {
		panic(err)
	}
	return Key{public, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})}
}

// SharedKey is of the agent's size. It is made once, since that takes a while.
var SharedKey = sync.OnceValue(func() Key { return NewKey(3072) })

// Lacking ends a test for want of a program. Only -short may skip it, so that CI cannot pass by omission.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs " + what)
	}
	t.Fatalf("this test needs %s; -short skips it", what)
}

// NeedOpenSSL calls Lacking unless openssl knows authenticated envelopes. The LibreSSL of macOS does not.
func NeedOpenSSL(t testing.TB) {
	t.Helper()
	if version, err := openssl(t, nil, "version"); err != nil || !regexp.MustCompile(`^OpenSSL [3-9]`).Match(version) {
		Lacking(t, "OpenSSL 3")
	}
}

// Open decrypts an envelope.
func (k Key) Open(t testing.TB, sealed []byte) ([]byte, error) {
	t.Helper()
	NeedOpenSSL(t)
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, k.Private, 0o600); err != nil {
		t.Fatal(err)
	}
	return openssl(t, sealed, "cms", "-decrypt", "-binary", "-inform", "DER", "-inkey", path)
}

func openssl(t testing.TB, input []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, "openssl", args...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &complaint)
	}
	return output, nil
}
