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
	// Survivor names the member that it was taken from, if that had no quorum.
	Survivor string
}

var versionPattern = regexp.MustCompile(`(?s)/registry/configmaps/kube-system/kubeadm-config.*\nkubernetesVersion: (v[0-9A-Za-z.+-]+)`)

// Verify checks a snapshot's checksum, its database, and that it is this cluster's. Another's Secrets could
// not be decrypted, and none of its certificates would be trusted.
func Verify(path string, identity pki.Identity) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	d := &database{file: file}
	summary, _, err := verify(d, path, identity)
	return summary, errors.Join(err, d.close())
}

// verify opens the database for reading. It also returns the checksum that follows it, if one does.
func verify(d *database, name string, identity pki.Identity) (Summary, []byte, error) {
	summary, checksum, err := checkSum(d.file, name)
	if err != nil {
		return Summary{}, nil, err
	}
	ours := false
	err = catchFaults(func() (err error) {
		ours, err = summary.read(d, []byte(identity.Kubernetes.Certificate))
		return err
	})
	switch {
	case err != nil:
		return Summary{}, nil, fmt.Errorf("%s is not an etcd snapshot, or is damaged: %w", name, err)
	case !ours:
		return Summary{}, nil, fmt.Errorf("%s %w", name, ErrForeign)
	}
	return summary, checksum, nil
}

// read goes through the whole database, and tells whether the authority is its cluster's.
func (s *Summary) read(d *database, authority []byte) (ours bool, err error) {
	if err := d.open(bbolt.Options{ReadOnly: true}); err != nil {
		return false, err
	}
	err = d.bolt.View(func(tx *bbolt.Tx) error {
		s.Used = tx.Size()
		if s.Used > s.Bytes {
			return fmt.Errorf("it is cut short, at %d of %d bytes", s.Bytes, s.Used)
		}
		if tx.Bucket([]byte("key")) == nil {
			return errors.New("it holds no keys")
		}
		return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			var last []byte
			return forEach(bucket, func(key, value []byte) error {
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

func checkSum(file *os.File, name string) (Summary, []byte, error) {
	info, err := file.Stat()
	if err != nil {
		return Summary{}, nil, err
	}
	if !info.Mode().IsRegular() {
		return Summary{}, nil, fmt.Errorf("%s is not a file", name)
	}
	// A database is a whole number of pages, which is also how etcd tells that no checksum follows.
	const sector = 512
	summary := Summary{Bytes: info.Size()}
	if summary.Bytes > 0 && summary.Bytes%sector == 0 {
		summary.Raw = true
		return summary, nil, nil
	}
	end := max(0, summary.Bytes-sha256.Size)
	checksum, err := sum(io.NewSectionReader(file, 0, end))
	if err != nil {
		return Summary{}, nil, err
	}
	stated, err := io.ReadAll(io.NewSectionReader(file, end, sha256.Size))
	if err == nil && (end == 0 || !bytes.Equal(stated, checksum)) {
		err = fmt.Errorf("%s is damaged, cut short or no etcd snapshot: its checksum is wrong", name)
	}
	return summary, checksum, err
}
