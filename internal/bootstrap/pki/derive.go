package pki

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
)

// SigningKey derives a key for one purpose, so that the state need not hold it.
func (id Identity) SigningKey(purpose string) (ed25519.PrivateKey, error) {
	if len(id.SecretsKey) == 0 {
		return nil, errors.New("the cluster's keys are not known")
	}
	seed, err := hkdf.Key(sha256.New, id.SecretsKey, []byte(id.ID), purpose, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	return ed25519.NewKeyFromSeed(seed), nil
}
