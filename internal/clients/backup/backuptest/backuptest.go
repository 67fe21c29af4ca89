// Package backuptest makes snapshots for tests.
package backuptest

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/bootstrap/pki"
)

// Revision is the etcd revision of every snapshot made here.
const Revision = 42

// Snapshot writes the least that passes for a snapshot of the cluster, with any more values, and returns its path.
func Snapshot(t testing.TB, identity pki.Identity, more ...string) string {
	t.Helper()
	return FromEtcd(t, "", identity, more...)
}

// FromEtcd is a Snapshot that states its members' version.
func FromEtcd(t testing.TB, version string, identity pki.Identity, more ...string) string {
	t.Helper()
	return summed(t, Database(t, version, identity, more...))
}

// Alarmed is a Snapshot of an etcd that is full.
func Alarmed(t testing.TB, identity pki.Identity, more ...string) string {
	t.Helper()
	path := Database(t, "", identity, more...)
	edit(t, path, func(tx *bbolt.Tx) error {
		alarms, err := tx.CreateBucket([]byte("alarm"))
		if err != nil {
			return err
		}
		// The member 7 and the alarm NOSPACE, in protobuf.
		return alarms.Put([]byte{0x08, 7, 0x10, 1}, nil)
	})
	return summed(t, path)
}

func edit(t testing.TB, path string, change func(*bbolt.Tx) error) {
	t.Helper()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoFreelistSync: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.Update(change), db.Close()); err != nil {
		t.Fatal(err)
	}
}

// Database is what a member has on its disk.
func Database(t testing.TB, version string, identity pki.Identity, more ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot.db")
	edit(t, path, func(tx *bbolt.Tx) error {
		cluster, err := tx.CreateBucket([]byte("cluster"))
		if err != nil {
			return err
		}
		if err := cluster.Put([]byte("clusterVersion"), []byte(version)); err != nil {
			return err
		}
		keys, err := tx.CreateBucket([]byte("key"))
		if err != nil {
			return err
		}
		for i, value := range more {
			if err := keys.Put(binary.BigEndian.AppendUint64(nil, uint64(i)), []byte(value)); err != nil {
				return err
			}
		}
		return keys.Put(binary.BigEndian.AppendUint64(nil, Revision),
			[]byte("/registry/configmaps/default/kube-root-ca.crt "+identity.Kubernetes.Certificate))
	})
	return path
}

func summed(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(data)
	if err := os.WriteFile(path, append(data, sum[:]...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
