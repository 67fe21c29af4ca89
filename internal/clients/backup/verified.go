package backup

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/bootstrap/pki"
)

// Snapshot is an open snapshot that has been verified, and holds no alarm.
type Snapshot struct {
	// Summary's Bytes is how much Reader gives. Its Alarmed says that there was an alarm to clear.
	Summary  Summary
	database *database
	checksum []byte
}

// Open verifies a snapshot or a member's database. It leaves the file as it is, and clears alarms in a temporary copy.
func Open(path string, identity pki.Identity) (*Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return prepare(&database{file: file}, path, identity)
}

// prepare takes over the database, and closes it if it fails.
func prepare(d *database, name string, identity pki.Identity) (*Snapshot, error) {
	summary, checksum, err := verify(d, name, identity)
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	s := &Snapshot{Summary: summary, database: d, checksum: checksum}
	if summary.Alarmed {
		err = s.clearAlarms()
	}
	if err == nil && s.Summary.Bytes != s.Summary.Used+sha256.Size {
		s.checksum, err = sum(io.NewSectionReader(s.database.file, 0, s.Summary.Used))
		s.Summary.Bytes = s.Summary.Used + sha256.Size
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("copying %s: %w", name, err), s.Close())
	}
	return s, nil
}

func (s *Snapshot) clearAlarms() error {
	cleared, err := withoutAlarms(s.database)
	if err != nil {
		return err
	}
	alarmed := s.database
	s.database = cleared
	err = cleared.bolt.View(func(tx *bbolt.Tx) error {
		// The copy has no checksum yet.
		s.Summary.Used, s.Summary.Bytes = tx.Size(), tx.Size()
		return nil
	})
	return errors.Join(err, alarmed.close())
}

// Reader gives the snapshot from its start, as etcd's tools want it: the database, then its SHA-256.
func (s *Snapshot) Reader() io.Reader {
	return io.MultiReader(io.NewSectionReader(s.database.file, 0, s.Summary.Used), bytes.NewReader(s.checksum))
}

// Close frees the disk space of a temporary file.
func (s *Snapshot) Close() error { return s.database.close() }

func sum(r io.Reader) ([]byte, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hash.Sum(nil), err
}
