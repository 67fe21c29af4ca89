package maintenance

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"slices"
)

// This is the format of `openssl enc -aes-256-ctr -pbkdf2`, the one cipher command of OpenSSL that takes its key from a
// file. It has no authentication of its own, so both sides sign the ciphertext, and verify before they decrypt.
const (
	saltHeader = "Salted__"
	saltSize   = 8
	keySize    = 32
)

func encrypt(secret []byte, direction string, plain []byte) ([]byte, error) {
	salt := make([]byte, saltSize)
	if _, err := rand.Read(salt); err != nil {
		return nil, err
	}
	sealed, err := applyCipher(secret, direction, salt, plain)
	return slices.Concat([]byte(saltHeader), salt, sealed), err
}

func decrypt(secret []byte, direction string, sealed []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(sealed, []byte(saltHeader))
	if !ok || len(rest) < saltSize {
		return nil, errMalformed
	}
	return applyCipher(secret, direction, rest[:saltSize], rest[saltSize:])
}

func applyCipher(secret []byte, direction string, salt, data []byte) ([]byte, error) {
	password := "slipway-" + direction + "-1 " + base64.StdEncoding.EncodeToString(secret)
	derived, err := pbkdf2.Key(sha256.New, password, salt, 1, keySize+aes.BlockSize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, err
	}
	result := make([]byte, len(data))
	cipher.NewCTR(block, derived[keySize:]).XORKeyStream(result, data)
	return result, nil
}
