package operations

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/state"
)

// StoredBackup is what a store tells of a backup, without a key.
type StoredBackup struct {
	backups.Entry
	// Foreign says that it is not of the stack's cluster, though that may have the same name.
	Foreign bool `json:"foreign,omitempty"`
}

// BackupList is the backups in one store, oldest first for each cluster.
type BackupList struct {
	URL     string         `json:"url"`
	Backups []StoredBackup `json:"backups"`
}

var errNoStore = errors.New("the stack has no setting backups; set backups.url and backups.recipients, or name a backup or a store")

// backupContext is what a stack knows of a cluster's backups. Its zero value stands for no stack.
type backupContext struct {
	// cluster is nil if the state holds none, and settings if the stack has no store.
	cluster  *state.Cluster
	settings *spec.Backups
}

// withBackupContext takes the store from the last update, or from the stack's file if the state holds no cluster.
func (s *Stack) withBackupContext(ctx context.Context, cluster string, work func(backupContext) error) error {
	exported, records, err := s.records(ctx)
	if err != nil {
		return err
	}
	var known backupContext
	found, err := state.Find(exported, cluster)
	switch {
	case errors.Is(err, state.ErrNoCluster):
		known.settings = s.statedBackups(ctx)
	case err != nil:
		return err
	default:
		chosen, err := records.Choose(found.Name)
		if err != nil {
			return err
		}
		known.cluster, known.settings = &found, chosen[0].Settings().Backups
	}
	if known.settings == nil {
		return work(known)
	}
	return s.withStore(ctx, *known.settings, func(settings spec.Backups) error {
		known.settings = &settings
		return work(known)
	})
}

// statedBackups is nil for a stack file that cannot be read, since a backup that is named needs none.
func (s *Stack) statedBackups(ctx context.Context) (settings *spec.Backups) {
	_ = s.engine.WithCluster(ctx, func(config map[string]string, _ stackfile.Merged) error {
		cluster, _ := spec.Decode([]byte(config[stackfile.ClusterKey]))
		settings = cluster.Backups
		return nil
	})
	return settings
}

// Backups lists the cluster's store, or another if a path or URL is given. An empty cluster is the stack's only one.
func (s *Stack) Backups(ctx context.Context, cluster, pathOrURL string) (list BackupList, err error) {
	err = s.withBackupContext(ctx, cluster, func(known backupContext) (err error) {
		list, err = known.list(ctx, pathOrURL)
		return err
	})
	return list, err
}

// BackupsAt lists a store, with no stack.
func BackupsAt(ctx context.Context, pathOrURL string) (BackupList, error) {
	return backupContext{}.list(ctx, pathOrURL)
}

func (c backupContext) list(ctx context.Context, pathOrURL string) (BackupList, error) {
	in, err := c.open(ctx, pathOrURL)
	if err != nil {
		return BackupList{}, err
	}
	entries, err := backups.List(ctx, in)
	list := BackupList{URL: in.Location().String(), Backups: []StoredBackup{}}
	for _, e := range entries {
		foreign := c.cluster != nil && e.Fingerprint != backups.Fingerprint(c.cluster.Identity.ID)
		list.Backups = append(list.Backups, StoredBackup{Entry: e, Foreign: foreign})
	}
	return list, err
}

func (c backupContext) open(ctx context.Context, pathOrURL string) (*store.Store, error) {
	switch {
	case pathOrURL != "":
		return store.OpenAt(ctx, pathOrURL, c.settings)
	case c.settings == nil:
		return nil, errNoStore
	}
	return store.Open(ctx, *c.settings)
}

// Text is the list for a terminal or a log.
func (l BackupList) Text(now time.Time) string {
	if len(l.Backups) == 0 {
		return fmt.Sprintf("There is no backup in %s.\n", printable(l.URL))
	}
	rows := [][]string{{"Name", "Taken", "Size"}}
	for _, b := range l.Backups {
		row := []string{b.Name, ago(b.Taken, now), strconv.FormatFloat(float64(b.Bytes)/(1<<20), 'f', 1, 64) + " MiB"}
		if b.Foreign {
			row = append(row, "another cluster's")
		}
		rows = append(rows, row)
	}
	return fmt.Sprintf("Backups in %s\n\n%s", printable(l.URL), table(rows))
}

func ago(taken, now time.Time) string {
	if taken.Sub(now) > time.Minute {
		return "in the future, by this machine's clock"
	}
	return duration.HumanDuration(max(0, now.Sub(taken))) + " ago"
}

// BackupStatus is how a cluster's backups are doing.
type BackupStatus struct {
	URL string `json:"url"`
	// Newest is nil if the store has none of this cluster's, or cannot be read, which Problem then says.
	Newest  *backups.Entry `json:"newest"`
	Problem string         `json:"problem,omitempty"`
}

// backupStatus is nil for a cluster without a store.
func (s *Stack) backupStatus(ctx context.Context, record state.Record) *BackupStatus {
	settings := record.Settings().Backups
	if settings == nil {
		return nil
	}
	status := &BackupStatus{URL: settings.URL}
	err := s.withStore(ctx, *settings, func(settings spec.Backups) error {
		ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
		defer cancel()
		in, err := store.Open(ctx, settings)
		if err != nil {
			return err
		}
		entries, err := backups.List(ctx, in)
		if own := backups.Of(entries, record.Identity.ClusterID); len(own) > 0 {
			status.Newest = &own[len(own)-1]
		}
		return err
	})
	if err != nil {
		status.Problem = err.Error()
	}
	return status
}

func (b *BackupStatus) text(now time.Time) string {
	switch {
	case b == nil:
		return ""
	case b.Problem != "":
		return fmt.Sprintf("\nThe backups cannot be read: %s\n", printable(b.Problem))
	case b.Newest == nil:
		return fmt.Sprintf("\nThere is no backup of this cluster in %s. `slipway backup` takes one.\n", printable(b.URL))
	}
	return fmt.Sprintf("\nThe newest backup was taken %s: %s\n", ago(b.Newest.Taken, now), b.Newest.Name)
}
