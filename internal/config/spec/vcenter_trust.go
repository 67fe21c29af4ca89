package spec

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"strings"
)

// Trust recognises vCenter where the system's trust store does not. A change replaces no machine.
type Trust struct {
	// CA has PEM certificates, in place of the system's. They outlast a renewal of vCenter's certificate.
	CA Text `json:"ca,omitempty" change:"inPlace"`
	// Thumbprint is the SHA-256 or SHA-1 digest of vCenter's own certificate. It excludes `ca`.
	Thumbprint string `json:"thumbprint,omitempty" secret:"true" change:"inPlace"`
}

// Digest is the thumbprint as bytes, or nil if it is none.
func (t Trust) Digest() []byte {
	digest, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "").Replace(strings.TrimSpace(t.Thumbprint)))
	if err != nil || len(digest) != sha256.Size && len(digest) != sha1.Size {
		return nil
	}
	return digest
}

func (k *checker) trust(t Trust) {
	if t.Thumbprint != "" && t.Digest() == nil {
		k.fail("vcenter.thumbprint", "is neither a SHA-256 nor a SHA-1 thumbprint", "give the pairs of digits that `openssl x509 -noout -fingerprint -sha256` prints")
	}
	switch {
	case t.CA == "":
	case strings.Contains(string(t.CA), "PRIVATE KEY"):
		k.fail("vcenter.ca", "holds a private key", "give certificates only, and replace the key if this file was shared")
	case !x509.NewCertPool().AppendCertsFromPEM([]byte(t.CA)):
		k.fail("vcenter.ca", "holds no PEM certificate", "paste the text from BEGIN CERTIFICATE to END CERTIFICATE, indented under |")
	case t.Thumbprint != "":
		k.conflict("vcenter.thumbprint", "is set, and so is vcenter.ca", "keep the CA, which outlasts a renewal of the certificate")
	}
}
