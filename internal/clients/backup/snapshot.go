// Package backup writes and reads backups. A backup is a plain etcd snapshot: the database, then its
// SHA-256. etcd's own tools open it. A copy of a member's database, which has no checksum, is read too.
package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
)

// ErrForeign is wrapped by the error for a snapshot that other keys wrote.
var ErrForeign = errors.New("is a snapshot of another cluster")

// Summary describes a snapshot that has been verified.
type Summary struct {
	// Bytes is the size of the file, and Used what etcd counts against its quota.
	Bytes, Used int64
	Revision    int64
	// Version is the one in kubeadm's configuration, if the snapshot has that.
	Version spec.Version
	// Etcd is the minor release that the members had agreed on, if the snapshot has that.
	Etcd spec.EtcdVersion
	// Raw says that the file is a copy of a member's database. It has no checksum, so only its structure was checked.
	Raw bool
	// Alarmed says that etcd had an alarm, which a restore clears.
	Alarmed bool
	// Survivor names the member that Save took it from, if that had no quorum.
	Survivor string
}

var (
	alarmBucket    = []byte("alarm")
	versionPattern = regexp.MustCompile(`(?s)/registry/configmaps/kube-system/kubeadm-config.*\nkubernetesVersion: (v[0-9A-Za-z.+-]+)`)
)

// Verify checks a snapshot's checksum, its database, and that it is this cluster's. Another's Secrets could
// not be decrypted, and none of its certificates would be trusted.
func Verify(path string, identity pki.Identity) (Summary, error) {
	summary, err := checkSum(path)
	if err != nil {
		return Summary{}, err
	}
	ours, err := summary.read(path, []byte(identity.Kubernetes.Certificate))
	switch {
	case err != nil:
		return Summary{}, fmt.Errorf("%s is not an etcd snapshot, or is damaged: %w", path, err)
	case !ours:
		return Summary{}, fmt.Errorf("%s %w", path, ErrForeign)
	}
	return summary, nil
}

// read goes through the whole database, and tells whether the authority is its cluster's.
func (s *Summary) read(path string, authority []byte) (ours bool, err error) {
	// bbolt trusts the file that it maps, and panics or faults on a damaged one.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a page cannot be read: %v", cause)
		}
	}()
	db, err := bbolt.Open(path, 0o400, &bbolt.Options{ReadOnly: true, Timeout: 10 * time.Second})
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	err = db.View(func(tx *bbolt.Tx) error {
		s.Used = tx.Size()
		if s.Used > s.Bytes {
			return fmt.Errorf("it is cut short, at %d of %d bytes", s.Bytes, s.Used)
		}
		if tx.Bucket([]byte("key")) == nil {
			return errors.New("it holds no keys")
		}
		return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			var last []byte
			return bucket.ForEach(func(key, value []byte) error {
				if bytes.Compare(key, last) <= 0 {
					return errors.New("its keys are out of order")
				}
				last = key
				s.note(string(name), key, value)
				// Every namespace has a ConfigMap with the cluster's CA.
				ours = ours || bytes.Contains(value, []byte("/kube-root-ca.crt")) && bytes.Contains(value, authority)
				return nil
			})
		})
	})
	return ours, err
}

// note adds what one entry says to the summary. A version that does not parse counts as none.
func (s *Summary) note(bucket string, key, value []byte) {
	switch {
	case bucket == string(alarmBucket):
		s.Alarmed = true
	case bucket == "cluster" && string(key) == "clusterVersion":
		s.Etcd, _ = spec.ParseEtcdVersion(string(value))
	case bucket == "key" && len(key) >= 8:
		s.Revision = int64(binary.BigEndian.Uint64(key))
		if match := versionPattern.FindSubmatch(value); match != nil {
			s.Version, _ = spec.ParseVersion(string(match[1]))
		}
	}
}

func checkSum(path string) (summary Summary, err error) {
	file, err := os.Open(path)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return summary, err
	}
	if !info.Mode().IsRegular() {
		return summary, fmt.Errorf("%s is not a file", path)
	}
	// A database is a whole number of pages, which is also how etcd tells that no checksum follows.
	const sector = 512
	summary.Bytes = info.Size()
	if summary.Bytes > 0 && summary.Bytes%sector == 0 {
		summary.Raw = true
		return summary, nil
	}
	hash := sha256.New()
	if _, err := io.CopyN(hash, file, max(0, summary.Bytes-sha256.Size)); err != nil {
		return summary, err
	}
	stated, err := io.ReadAll(file)
	if err == nil && (summary.Bytes <= sha256.Size || !bytes.Equal(stated, hash.Sum(nil))) {
		err = fmt.Errorf("%s is damaged, cut short or no etcd snapshot: its checksum is wrong", path)
	}
	return summary, err
}
