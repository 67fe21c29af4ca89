// Package transfer streams a snapshot to the guest that restores it: encrypted for a download, or compressed and in
// batches for guestinfo. payload/restore.sh is the other end.
package transfer

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"io"
	"slices"
)

// Opener gives the same bytes, from their start, at each call.
type Opener func() (io.ReadCloser, error)

// Key encrypts one snapshot for `openssl enc -aes-256-ctr -pbkdf2`, which streams and reads its password from a file.
// That mode proves nothing, so the guest checks the result against the SHA-256 in its sealed payload.
type Key struct {
	Password string
	salt     [8]byte
}

const (
	saltPrefix = "Salted__"
	// Overhead is how many bytes the encryption adds.
	Overhead = 16
	// iterations is also in the guest's script.
	iterations = 10000
	keyBytes   = 32
)

// NewKey makes a random one.
func NewKey() Key {
	key := Key{Password: rand.Text() + rand.Text()}
	_, _ = rand.Read(key.salt[:]) // It never fails.
	return key
}

// Encrypted gives the same ciphertext each time, so that a download can resume, even from another server.
func (k Key) Encrypted(plain Opener) Opener {
	return func() (io.ReadCloser, error) {
		derived, err := pbkdf2.Key(sha256.New, k.Password, k.salt[:], iterations, keyBytes+aes.BlockSize)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(derived[:keyBytes])
		if err != nil {
			return nil, err
		}
		from, err := plain()
		if err != nil {
			return nil, err
		}
		header := bytes.NewReader(slices.Concat([]byte(saltPrefix), k.salt[:]))
		body := cipher.StreamReader{S: cipher.NewCTR(block, derived[keyBytes:]), R: from}
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(header, body), from}, nil
	}
}
