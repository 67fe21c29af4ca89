// Package restore opens what a cluster is restored from, and stages it in a bucket for the guest to download.
package restore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
)

// stallTimeout is how long a bucket may send nothing.
const stallTimeout = 2 * time.Minute

// Source is a plain snapshot, a member's database or an encrypted backup that is known to be the cluster's.
type Source struct {
	// Summary's Bytes is how much Read gives.
	Summary backup.Summary

	// plain is nil for an encrypted backup, which has the other fields.
	plain      *backup.Snapshot
	path       string
	backups    *spec.Backups
	identities []age.Identity
	digest     string
}

// Verify reads all of what settings.Snapshot names, once. backupSettings may be nil. Problem gives its error a remedy.
func Verify(ctx context.Context, settings spec.Restore, backupSettings *spec.Backups, identity pki.Identity) (backup.Summary, error) {
	s, opened, err := openEncrypted(ctx, settings, backupSettings, identity)
	if errors.Is(err, errPlain) {
		return backup.Verify(s.path, identity)
	} else if err != nil {
		return backup.Summary{}, err
	}
	_, err = io.Copy(io.Discard, opened)
	return s.Summary, errors.Join(err, opened.Close())
}

// Check is the quick part of Verify: it reads only the start of an encrypted backup.
func Check(ctx context.Context, settings spec.Restore, identity pki.Identity) error {
	s, opened, err := openEncrypted(ctx, settings, nil, identity)
	if errors.Is(err, errPlain) {
		_, err = backup.Verify(s.path, identity)
	} else if err == nil {
		err = opened.Close()
	}
	return err
}

// Open verifies a plain snapshot. Of an encrypted backup it reads only the start, since each Read verifies the rest.
func Open(ctx context.Context, settings spec.Restore, backupSettings *spec.Backups, identity pki.Identity) (*Source, error) {
	s, opened, err := openEncrypted(ctx, settings, backupSettings, identity)
	if err == nil {
		return s, opened.Close()
	} else if !errors.Is(err, errPlain) {
		return nil, err
	}
	s.plain, err = backup.Open(s.path, identity)
	if err != nil {
		return nil, err
	}
	s.Summary = s.plain.Summary
	return s, nil
}

var errPlain = errors.New("it is not encrypted")

// openEncrypted returns errPlain, with the path, for a local file that is for package backup to judge.
func openEncrypted(
	ctx context.Context, settings spec.Restore, backupSettings *spec.Backups, identity pki.Identity,
) (*Source, *reading, error) {
	location, err := spec.ParseBackupURL(settings.Snapshot)
	if err != nil {
		return nil, nil, err
	}
	s := &Source{path: settings.Snapshot, backups: backupSettings}
	if !location.IsBucket() {
		s.path = location.Path
		if info, err := os.Stat(s.path); err != nil || !info.Mode().IsRegular() {
			return s, nil, errPlain
		}
	}
	if settings.IdentityFile != "" {
		s.identities, err = archive.ReadIdentities(settings.IdentityFile)
		if err != nil {
			return nil, nil, keyError{err}
		}
	}
	opened, err := s.startReading(ctx)
	if errors.Is(err, archive.ErrNotBackup) && !location.IsBucket() {
		return s, nil, errPlain
	} else if err != nil {
		return nil, nil, err
	}
	manifest := opened.backup.Manifest
	if manifest.ClusterID != identity.ID || opened.backup.Kit.Identity.Kubernetes.Certificate != identity.Kubernetes.Certificate {
		return nil, nil, errors.Join(foreignBackup{settings.Snapshot, manifest.Cluster}, opened.Close())
	}
	s.Summary, s.digest = manifest.Snapshot.Summary(), manifest.Snapshot.SHA256
	return s, opened, nil
}

// SHA256 is that of all that Read gives, in hex.
func (s *Source) SHA256() (string, error) {
	if s.plain == nil {
		return s.digest, nil
	}
	hash := sha256.New()
	_, err := io.Copy(hash, s.plain.Reader())
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Read gives the snapshot from its start, with its checksum and with no alarm.
func (s *Source) Read(ctx context.Context) (io.ReadCloser, error) {
	if s.plain != nil {
		return io.NopCloser(s.plain.Reader()), nil
	}
	opened, err := s.startReading(ctx)
	if err != nil {
		return nil, err
	}
	if opened.backup.Manifest.Snapshot.SHA256 != s.digest {
		return nil, errors.Join(fmt.Errorf("%s %w", s.path, errChanged), opened.Close())
	}
	return opened, nil
}

var errChanged = errors.New("was replaced by another backup during the restore")

// Close frees a temporary copy.
func (s *Source) Close() error {
	if s.plain == nil {
		return nil
	}
	return s.plain.Close()
}

// reading is the snapshot in an encrypted backup. A read that stalls fails.
type reading struct {
	backup *backups.Opened
	cancel context.CancelFunc
}

func (s *Source) startReading(ctx context.Context) (*reading, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer time.AfterFunc(stallTimeout, cancel).Stop()
	opened, err := backups.Open(ctx, s.path, s.backups, s.identities)
	if err != nil {
		cancel()
		return nil, err
	}
	return &reading{backup: opened, cancel: cancel}, nil
}

func (r *reading) Read(p []byte) (int, error) {
	stalled := time.AfterFunc(stallTimeout, r.cancel)
	n, err := r.backup.Snapshot.Read(p)
	if !stalled.Stop() {
		return n, fmt.Errorf("nothing has come of %s for %s", r.backup.Store.URL(r.backup.Name), stallTimeout)
	}
	return n, err
}

func (r *reading) Close() error {
	defer r.cancel()
	return r.backup.Close()
}
