package archive

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups/kit"
)

// Write writes a backup. It fills in the manifest's format, and the snapshot's size and digest, for which it reads the
// snapshot twice.
func Write(to io.Writer, recipients []age.Recipient, manifest Manifest, k kit.Kit, snapshot func() io.Reader) error {
	manifest.Format = Format
	if err := manifest.Snapshot.measure(snapshot()); err != nil {
		return fmt.Errorf("reading the snapshot: %w", err)
	}
	manifestJSON, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	kitJSON, err := k.Encode()
	if err != nil {
		return err
	}
	encrypted, err := age.Encrypt(to, recipients...)
	if err != nil {
		return err
	}
	files := tar.NewWriter(encrypted)
	for _, file := range []struct {
		name    string
		size    int64
		content io.Reader
	}{
		{manifestFile, int64(len(manifestJSON)), bytes.NewReader(manifestJSON)},
		{kitFile, int64(len(kitJSON)), bytes.NewReader(kitJSON)},
		{snapshotFile, manifest.Snapshot.Bytes, snapshot()},
	} {
		if err := files.WriteHeader(&tar.Header{Name: file.name, Size: file.size, Mode: 0o600, ModTime: manifest.Taken}); err != nil {
			return err
		}
		if _, err := io.Copy(files, file.content); err != nil {
			return err
		}
	}
	if err := files.Close(); err != nil {
		return err
	}
	return encrypted.Close()
}

func (s *Snapshot) measure(snapshot io.Reader) (err error) {
	hash := sha256.New()
	s.Bytes, err = io.Copy(hash, snapshot)
	s.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return err
}
