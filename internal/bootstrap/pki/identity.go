// Package pki makes a cluster's certificate authorities and the certificates that they sign.
package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	keyBits       = 2048
)

// Identity is everything that makes a cluster itself, whichever machines it runs on. All of it is secret.
type Identity struct {
	// ID marks the cluster's VMs.
	ID             string `json:"id"`
	Kubernetes     Pair   `json:"kubernetes"`
	FrontProxy     Pair   `json:"frontProxy"`
	Etcd           Pair   `json:"etcd"`
	ServiceAccount Signer `json:"serviceAccount"`
	// SecretsKey encrypts Secrets in etcd, and so in backups.
	SecretsKey []byte `json:"secretsKey"`
	// Owner tells apart the states that have had these keys, as in machine.Ownership. It is empty until a recovery.
	Owner string `json:"owner,omitempty"`
}

// Signer is the PEM key pair that signs service account tokens.
type Signer struct {
	Public string `json:"public"`
	Key    string `json:"key"`
}

// NewIdentity makes the identity of a new cluster.
func NewIdentity(now time.Time) (Identity, error) {
	id := Identity{ID: strings.ToLower(rand.Text()), SecretsKey: make([]byte, 32)}
	if _, err := rand.Read(id.SecretsKey); err != nil {
		return Identity{}, err
	}
	for name, pair := range map[string]*Pair{"kubernetes": &id.Kubernetes, "front-proxy-ca": &id.FrontProxy, "etcd-ca": &id.Etcd} {
		key, err := rsa.GenerateKey(rand.Reader, keyBits)
		if err != nil {
			return Identity{}, err
		}
		*pair, err = sign(key, &x509.Certificate{
			Subject:               pkix.Name{CommonName: name},
			NotBefore:             now.Add(-clockSkew),
			NotAfter:              now.Add(authorityLife),
			KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
			IsCA:                  true,
			BasicConstraintsValid: true,
		}, nil)
		if err != nil {
			return Identity{}, fmt.Errorf("making the authority %s: %w", name, err)
		}
	}
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return Identity{}, err
	}
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		return Identity{}, err
	}
	id.ServiceAccount.Public = encodePEM("PUBLIC KEY", public)
	id.ServiceAccount.Key, err = encodeKey(key)
	return id, err
}

// DigestKey hides secret settings in the marks on VMs. It is derived, so that no key has two uses.
func (id Identity) DigestKey() []byte {
	sum := sha256.Sum256(append([]byte("slipway shape "), id.SecretsKey...))
	return sum[:]
}

// Encode returns the form that is kept in state.
func (id Identity) Encode() (string, error) {
	data, err := json.Marshal(id)
	return string(data), err
}

// DecodeIdentity reverses Encode.
func DecodeIdentity(text string) (Identity, error) {
	var id Identity
	// The decoder's error could quote a key.
	if err := json.Unmarshal([]byte(text), &id); err != nil || id.ID == "" {
		return Identity{}, errors.New("the cluster's identity in the stack state is damaged; restore the state from its backup")
	}
	return id, nil
}

func encodeKey(key crypto.Signer) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return encodePEM("PRIVATE KEY", der), err
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
