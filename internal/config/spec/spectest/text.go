package spectest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"
)

// Awkward is text that a shell, YAML, TOML or systemd would take for something else. If it is ever expanded, it
// calls the program "step".
var Awkward = []string{
	`it's`, `say "hi"`, `back\slash\`, "$(step)", "`step`", "${HOME}", "$$", "a;step", "#a", "a #b", "a: b", "%h", "a b", "é",
	"a\nstep", "a\r\nstep", "a\n[Service]\nExecStart=step",
}

// Authority returns a new self-signed certificate as PEM.
func Authority(t testing.TB) string {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
