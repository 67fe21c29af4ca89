package restore

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	stagingFolder = "restore"
	// urlLife has to cover only the start of each request.
	urlLife = time.Hour
)

// Staging is the place in a bucket where a cluster's snapshot waits for the guest, under a key that is used once.
type Staging struct {
	// CA is the private authority of the bucket's endpoint, if it has one.
	CA string

	folder *store.Store
	// prefix keeps apart the clusters that share a bucket.
	prefix string
	name   string
}

// FindStaging picks the bucket of backups.url, or else the one that the backup is in. With neither it returns nil.
func FindStaging(ctx context.Context, cluster spec.Cluster, clusterID string) (*Staging, error) {
	s := &Staging{prefix: clusterID + "-", name: clusterID + "-" + rand.Text()}
	var bucket *store.Store
	var err error
	switch {
	case cluster.Backups != nil && isBucket(cluster.Backups.URL):
		s.CA = cluster.Backups.CA
		bucket, err = store.Open(ctx, *cluster.Backups)
	case cluster.Restore != nil && isBucket(cluster.Restore.Snapshot):
		bucket, _, err = store.Locate(ctx, cluster.Restore.Snapshot, cluster.Backups)
	}
	if bucket == nil || err != nil {
		return nil, err
	}
	s.folder = bucket.Folder(stagingFolder)
	return s, nil
}

func isBucket(pathOrURL string) bool {
	location, err := spec.ParseBackupURL(pathOrURL)
	return err == nil && location.IsBucket()
}

// Upload stores what is already encrypted.
func (s *Staging) Upload(ctx context.Context, encrypted io.Reader) error {
	return s.folder.Write(ctx, s.name, func(to io.Writer) error {
		_, err := io.Copy(to, encrypted)
		return err
	})
}

// URL lets a guest download the upload for a while, with no credential.
func (s *Staging) URL(ctx context.Context) (string, error) {
	return s.folder.SignedURL(ctx, s.name, urlLife)
}

// Clear deletes the upload, and those of the cluster's updates that were killed.
func (s *Staging) Clear(ctx context.Context) error {
	objects, err := s.folder.List(ctx)
	for _, object := range objects {
		if strings.HasPrefix(object.Name, s.prefix) {
			err = errors.Join(err, s.folder.Delete(ctx, object.Name))
		}
	}
	return err
}
