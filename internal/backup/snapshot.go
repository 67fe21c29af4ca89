// Package backup writes and reads backups. A backup is a plain etcd snapshot: the database, then its
// SHA-256. etcd's own tools open it.
package backup

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/spec"
)

// Summary describes a snapshot that has been verified.
type Summary struct {
	Bytes    int64
	Revision int64
	// Version is the one in kubeadm's configuration, if the snapshot has that.
	Version spec.Version
	// Etcd is the minor release that the members had agreed on, if the snapshot has that.
	Etcd spec.EtcdVersion
}

var versionPattern = regexp.MustCompile(`(?s)/registry/configmaps/kube-system/kubeadm-config.*\nkubernetesVersion: (v[0-9A-Za-z.+-]+)`)

// Verify checks a snapshot's checksum, its database, and that it is this cluster's. Another's Secrets could
// not be decrypted, and none of its certificates would be trusted.
func Verify(path string, identity pki.Identity) (Summary, error) {
	size, err := checkSum(path)
	if err != nil {
		return Summary{}, err
	}
	db, err := bbolt.Open(path, 0o400, &bbolt.Options{ReadOnly: true, Timeout: 10 * time.Second})
	if err != nil {
		return Summary{}, fmt.Errorf("%s is not an etcd snapshot: %w", path, err)
	}
	summary, ours := Summary{Bytes: size}, false
	err = db.View(func(tx *bbolt.Tx) error {
		keys := tx.Bucket([]byte("key"))
		if keys == nil {
			return errors.New("it holds no keys")
		}
		if cluster := tx.Bucket([]byte("cluster")); cluster != nil {
			summary.Etcd, _ = spec.ParseEtcdVersion(string(cluster.Get([]byte("clusterVersion"))))
		}
		// Every namespace has a ConfigMap with the cluster's CA.
		authority := []byte(identity.Kubernetes.Certificate)
		return keys.ForEach(func(revision, value []byte) error {
			if len(revision) >= 8 {
				summary.Revision = int64(binary.BigEndian.Uint64(revision))
			}
			if match := versionPattern.FindSubmatch(value); match != nil {
				// One that does not parse counts as none.
				summary.Version, _ = spec.ParseVersion(string(match[1]))
			}
			ours = ours || bytes.Contains(value, []byte("/kube-root-ca.crt")) && bytes.Contains(value, authority)
			return nil
		})
	})
	if err = errors.Join(err, db.Close()); err != nil {
		return Summary{}, fmt.Errorf("%s is not an etcd snapshot: %w", path, err)
	}
	if !ours {
		return Summary{}, fmt.Errorf("%s is a snapshot of another cluster", path)
	}
	return summary, nil
}

func checkSum(path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	hash := sha256.New()
	if _, err := io.CopyN(hash, file, max(0, info.Size()-sha256.Size)); err != nil {
		return 0, err
	}
	stated, err := io.ReadAll(file)
	if err != nil {
		return 0, err
	}
	if info.Size() <= sha256.Size || !bytes.Equal(stated, hash.Sum(nil)) {
		return 0, fmt.Errorf("%s is damaged, cut short or no etcd snapshot: its checksum is wrong", path)
	}
	return info.Size(), nil
}

// Packed is a snapshot made ready for its way through guestinfo.
type Packed struct {
	Gzipped []byte
	// SHA256 is that of the whole file, in hex.
	SHA256 string
}

// Pack verifies and compresses a snapshot.
func Pack(path string, identity pki.Identity) (_ *Packed, err error) {
	if _, err := Verify(path, identity); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var packed bytes.Buffer
	zipper, hash := gzip.NewWriter(&packed), sha256.New()
	if _, err := io.Copy(io.MultiWriter(zipper, hash), file); err != nil {
		return nil, err
	}
	if err := zipper.Close(); err != nil {
		return nil, err
	}
	return &Packed{Gzipped: packed.Bytes(), SHA256: hex.EncodeToString(hash.Sum(nil))}, nil
}
