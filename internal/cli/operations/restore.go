package operations

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/slipway/slipway/internal/backups/restore"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/state"
)

// restoreSettings has absolute paths, since a program of one's own may run in another directory.
func (r Request) restoreSettings() (*spec.Restore, error) {
	settings := &spec.Restore{Snapshot: r.Restore, SetAside: r.SetAside}
	location, err := spec.ParseBackupURL(r.Restore)
	if err == nil && !location.IsBucket() {
		settings.Snapshot, err = filepath.Abs(location.Path)
	}
	if err == nil && r.IdentityFile != "" {
		settings.IdentityFile, err = filepath.Abs(r.IdentityFile)
	}
	return settings, err
}

// findRestorable returns the cluster that a restore is meant for.
func (s *Stack) findRestorable(ctx context.Context, cluster string) (state.Cluster, error) {
	found, err := s.find(ctx, cluster)
	if errors.Is(err, state.ErrNoCluster) {
		err = withoutField(backup.NoKeys)
	}
	return found, err
}

// checkRestorable refuses a wrong file before a plan is begun. The plan reads all of an encrypted backup, and has the
// stack's credentials for a bucket, so both are left to it.
func (s *Stack) checkRestorable(ctx context.Context, cluster string, settings *spec.Restore) error {
	if settings == nil || !filepath.IsAbs(settings.Snapshot) {
		return nil
	}
	found, err := s.findRestorable(ctx, cluster)
	if err != nil {
		return err
	}
	if err := restore.Check(ctx, *settings, found.Identity); err != nil {
		return withoutField(restore.Problem(err))
	}
	return nil
}
