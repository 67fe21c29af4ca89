// Package envelope seals data for one RSA key as CMS AuthEnvelopedData (RFC 5083), with RSAES-OAEP
// (RFC 3560) and AES-256-GCM (RFC 5084). `openssl cms -decrypt` opens it from OpenSSL 3.0 on.
//
// The structures are spelled out here because Go's CMS libraries write only EnvelopedData, which is not
// authenticated.
package envelope

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
)

const minKeyBits = 2048

var (
	oidData          = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	oidAuthEnveloped = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 1, 23}
	oidOAEP          = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 7}
	oidMGF1          = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 8}
	oidSHA256        = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}
	oidAES256GCM     = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 1, 46}
)

type contentInfo struct {
	Type    asn1.ObjectIdentifier
	Content authEnvelopedData `asn1:"explicit,tag:0"`
}

type authEnvelopedData struct {
	Version    int
	Recipients []recipient `asn1:"set"`
	Content    encryptedContent
	MAC        []byte
}

type recipient struct {
	// Version is 2 for a recipient named by a key identifier: the guest has no certificate.
	Version   int
	KeyID     []byte `asn1:"tag:0"`
	Algorithm algorithm[oaepParameters]
	Key       []byte
}

type encryptedContent struct {
	Type      asn1.ObjectIdentifier
	Algorithm algorithm[gcmParameters]
	Data      []byte `asn1:"tag:0"`
}

type algorithm[P oaepParameters | gcmParameters] struct {
	ID         asn1.ObjectIdentifier
	Parameters P
}

type oaepParameters struct {
	Hash pkix.AlgorithmIdentifier `asn1:"explicit,tag:0"`
	Mask maskFunction             `asn1:"explicit,tag:1"`
}

type maskFunction struct {
	ID   asn1.ObjectIdentifier
	Hash pkix.AlgorithmIdentifier
}

type gcmParameters struct {
	Nonce   []byte
	TagSize int
}

// Seal encrypts data for a public key in PKIX DER form, and returns DER.
func Seal(publicKey, data []byte) ([]byte, error) {
	parsed, err := x509.ParsePKIXPublicKey(publicKey)
	if err != nil {
		return nil, fmt.Errorf("reading the guest's public key: %w", err)
	}
	public, ok := parsed.(*rsa.PublicKey)
	if !ok || public.N.BitLen() < minKeyBits {
		return nil, errors.New("the guest's public key is not an RSA key of 2048 bits or more")
	}

	random := make([]byte, 32+12)
	if _, err := rand.Read(random); err != nil {
		return nil, err
	}
	key, nonce := random[:32], random[32:]
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	sealed := gcm.Seal(nil, nonce, data, nil)
	wrapped, err := rsa.EncryptOAEP(sha256.New(), rand.Reader, public, key, nil)
	if err != nil {
		return nil, err
	}

	keyID := sha256.Sum256(publicKey)
	hash := pkix.AlgorithmIdentifier{Algorithm: oidSHA256}
	return asn1.Marshal(contentInfo{Type: oidAuthEnveloped, Content: authEnvelopedData{
		Recipients: []recipient{{
			Version:   2,
			KeyID:     keyID[:20],
			Algorithm: algorithm[oaepParameters]{oidOAEP, oaepParameters{hash, maskFunction{oidMGF1, hash}}},
			Key:       wrapped,
		}},
		Content: encryptedContent{
			Type:      oidData,
			Algorithm: algorithm[gcmParameters]{oidAES256GCM, gcmParameters{nonce, gcm.Overhead()}},
			Data:      sealed[:len(data)],
		},
		MAC: sealed[len(data):],
	}})
}
