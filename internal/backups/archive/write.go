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

// Write writes a backup, and returns its manifest with the format and the snapshot's size and digest filled in. It reads
// the snapshot twice, from its start.
func Write(to io.Writer, recipients []age.Recipient, manifest Manifest, k kit.Kit, snapshot io.ReadSeeker) (Manifest, error) {
	manifest.Format = Format
	if err := manifest.Snapshot.measure(snapshot); err != nil {
		return Manifest{}, fmt.Errorf("reading the snapshot: %w", err)
	}
	manifestJSON, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return Manifest{}, err
	}
	kitJSON, err := k.Encode()
	if err != nil {
		return Manifest{}, err
	}
	encrypted, err := age.Encrypt(to, recipients...)
	if err != nil {
		return Manifest{}, err
	}
	files := tar.NewWriter(encrypted)
	for _, file := range []struct {
		name    string
		size    int64
		content io.Reader
	}{
		{manifestFile, int64(len(manifestJSON)), bytes.NewReader(manifestJSON)},
		{kitFile, int64(len(kitJSON)), bytes.NewReader(kitJSON)},
		{snapshotFile, manifest.Snapshot.Bytes, snapshot},
	} {
		if err := files.WriteHeader(&tar.Header{Name: file.name, Size: file.size, Mode: 0o600, ModTime: manifest.Taken}); err != nil {
			return Manifest{}, err
		}
		if _, err := io.Copy(files, file.content); err != nil {
			return Manifest{}, err
		}
	}
	if err := files.Close(); err != nil {
		return Manifest{}, err
	}
	return manifest, encrypted.Close()
}

func (s *Snapshot) measure(snapshot io.ReadSeeker) (err error) {
	if _, err := snapshot.Seek(0, io.SeekStart); err != nil {
		return err
	}
	hash := sha256.New()
	if s.Bytes, err = io.Copy(hash, snapshot); err != nil {
		return err
	}
	s.SHA256 = hex.EncodeToString(hash.Sum(nil))
	_, err = snapshot.Seek(0, io.SeekStart)
	return err
}
