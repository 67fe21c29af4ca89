package backup

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/bootstrap/pki"
)

// Packed is a snapshot that is ready to be sent through guestinfo.
type Packed struct {
	Gzipped []byte
	// SHA256 is the checksum of the uncompressed bytes, in hex.
	SHA256 string
}

// Pack verifies a snapshot and compresses it, with a checksum and with no alarm. It leaves the file as it is.
func Pack(path string, identity pki.Identity) (_ *Packed, err error) {
	summary, err := Verify(path, identity)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	database := io.LimitReader(file, summary.Used)
	if summary.Alarmed {
		return packWithoutAlarms(database)
	}
	return pack(func(to io.Writer) (int64, error) { return io.Copy(to, database) })
}

// packWithoutAlarms clears the alarms in a copy of the database. An alarm is stored with the data, and would stop the
// new etcd whatever its quota.
func packWithoutAlarms(database io.Reader) (packed *Packed, err error) {
	dir, err := os.MkdirTemp("", "slipway-restore-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	draft, err := os.Create(filepath.Join(dir, "db"))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(draft, database)
	if err := errors.Join(err, draft.Close()); err != nil {
		return nil, err
	}
	// etcd stores no list of free pages either.
	db, err := bbolt.Open(draft.Name(), 0o600, &bbolt.Options{NoFreelistSync: true, NoSync: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	// Removing the open file means that a kill leaves no copy. Windows refuses, and the deferred call removes it there.
	_ = os.RemoveAll(dir)
	err = db.Update(func(tx *bbolt.Tx) error {
		if err := tx.DeleteBucket(alarmBucket); err != nil {
			return err
		}
		_, err := tx.CreateBucket(alarmBucket)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = db.View(func(tx *bbolt.Tx) (err error) {
		packed, err = pack(tx.WriteTo)
		return err
	})
	return packed, err
}

func pack(writeDatabase func(io.Writer) (int64, error)) (*Packed, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	hash := sha256.New()
	both := io.MultiWriter(zipper, hash)
	if _, err := writeDatabase(both); err != nil {
		return nil, err
	}
	if _, err := both.Write(hash.Sum(nil)); err != nil {
		return nil, err
	}
	if err := zipper.Close(); err != nil {
		return nil, err
	}
	return &Packed{Gzipped: packed.Bytes(), SHA256: hex.EncodeToString(hash.Sum(nil))}, nil
}
