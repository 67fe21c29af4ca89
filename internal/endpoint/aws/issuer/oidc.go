// Package issuer renders the two documents with which others verify a cluster's service account tokens.
package issuer

import (
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/go-jose/go-jose/v4"
)

// Where the documents lie under the issuer's URL. kube-apiserver serves its own at the same paths.
const (
	DiscoveryPath = "/.well-known/openid-configuration"
	KeysPath      = "/openid/v1/jwks"
)

type discovery struct {
	Issuer string `json:"issuer"`
	Keys   string `json:"jwks_uri"`
	// Nobody signs in here, but OpenID Connect Discovery requires the field.
	Authorization string   `json:"authorization_endpoint"`
	ResponseTypes []string `json:"response_types_supported"`
	SubjectTypes  []string `json:"subject_types_supported"`
	Algorithms    []string `json:"id_token_signing_alg_values_supported"`
	Claims        []string `json:"claims_supported"`
}

// Discovery is the document at DiscoveryPath, for an issuer's URL that has no trailing slash.
func Discovery(issuer string) (string, error) {
	document, err := json.Marshal(discovery{
		Issuer:        issuer,
		Keys:          issuer + KeysPath,
		Authorization: "urn:kubernetes:programmatic_authorization",
		ResponseTypes: []string{"id_token"},
		SubjectTypes:  []string{"public"},
		Algorithms:    []string{string(jose.RS256)},
		Claims:        []string{"sub", "iss"},
	})
	return string(document), err
}

// Keys is the document at KeysPath, for an RSA public key in PKIX form and PEM.
func Keys(publicKey string) (string, error) {
	block, _ := pem.Decode([]byte(publicKey))
	if block == nil {
		return "", errors.New("the service account public key is not PEM")
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return "", fmt.Errorf("read the service account public key: %w", err)
	}
	if _, ok := key.(*rsa.PublicKey); !ok {
		return "", errors.New("the service account public key is not RSA")
	}
	// kube-apiserver puts this digest into each token's header, and verifiers choose the key by it.
	digest := sha256.Sum256(block.Bytes)
	document, err := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{
		Key: key, KeyID: base64.RawURLEncoding.EncodeToString(digest[:]), Algorithm: string(jose.RS256), Use: "sig",
	}}})
	return string(document), err
}
