package operations

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
)

// StoreBackup writes an encrypted backup to the cluster's store, with the settings that were last applied, and deletes the
// backups that are no longer kept. An empty cluster is the stack's only one.
func (s *Stack) StoreBackup(ctx context.Context, cluster string) (_ Snapshot, err error) {
	exported, records, err := s.records(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	found, err := state.Find(exported, cluster)
	if err != nil {
		return Snapshot{}, err
	}
	k := kit.Kit{Cluster: found.Name, Identity: found.Identity}
	var record state.Record
	for _, r := range records {
		if r.Name() == found.Name {
			record, k.Generation = r, r.Generation
		} else {
			k.Siblings = append(k.Siblings, r.Name())
		}
	}
	settings := record.Settings().Backups
	if settings == nil || record.Applied == nil {
		return Snapshot{}, fmt.Errorf("no update of %s has applied the setting backups; set backups.url and backups.recipients and run "+
			"`slipway up`, or name a file for a plain snapshot, as in `slipway backup %[1]s.db`", found.Name)
	}
	if err := s.refuseIfFenced(ctx, record, found.Identity); err != nil {
		return Snapshot{}, err
	}

	snapshot, err := takeSnapshot(ctx, exported, found.Name)
	if err != nil {
		return Snapshot{}, err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	k, err = record.Applied.AppliedAt(snapshot.Summary.Version).Complete(k, s.engine.Project.Root)
	if err != nil {
		return Snapshot{}, err
	}
	var saved backups.Saved
	err = s.withStore(ctx, *settings, func(settings spec.Backups) (err error) {
		saved, err = backups.Save(ctx, settings, backups.Content{Kit: k, Snapshot: snapshot, Taken: time.Now()})
		return err
	})
	if err != nil {
		return Snapshot{}, err
	}
	if saved.NotDeleted != nil {
		s.engine.Report(Event{Warning: true, Message: "Older backups stay: " + saved.NotDeleted.Error()})
	}
	for _, chart := range k.Missing {
		s.engine.Report(Event{Warning: true, Message: "The backup lacks the chart " + chart + ", which is not in the project's directory."})
	}
	result := snapshotOf(saved.URL, found.Name, snapshot.Summary)
	result.Name, result.Taken, result.Deleted = saved.Name, saved.Taken, saved.Deleted
	return result, nil
}

// refuseIfFenced keeps a state from which a recovery has taken the cluster from storing its stale settings as the newest.
// A backup must not depend on vCenter, so only a clear answer stops it.
func (s *Stack) refuseIfFenced(ctx context.Context, record state.Record, identity pki.Identity) error {
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	err := s.withVCenter(ctx, record, func(client *vcenter.Client) error {
		return client.ClusterVMs(record.Name(), identity.ID).CheckOwner(ctx, identity.Owner)
	})
	if _, fenced := errors.AsType[machine.Fenced](err); fenced {
		return err
	}
	return nil
}

// optionalTimeout is how long to wait for a system whose silence stops nothing.
const optionalTimeout = 15 * time.Second

// withStore gives work a store's settings as an update would see them: a directory starts at the project's, and a bucket
// may have its credentials from the stack's ESC environments.
func (s *Stack) withStore(ctx context.Context, settings spec.Backups, work func(spec.Backups) error) error {
	location, err := spec.ParseBackupURL(settings.URL)
	switch {
	case err != nil:
		return fmt.Errorf("backups.url: %w", err)
	case location.IsBucket():
		return s.engine.WithSettings(ctx, func(map[string]string) error { return work(settings) })
	case !filepath.IsAbs(location.Path):
		settings.URL = filepath.Join(s.engine.Project.Root, location.Path)
	}
	return work(settings)
}
